"""The settings `book` and `split`."""

import codecs
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from covermap.book.limits import MOST_FEATURES, MOST_ROWS
from covermap.core.target import TargetKind

# YAML makes a single name a scalar, and a key with nothing after it null.
Names = Annotated[
    list[str], BeforeValidator(lambda names: [names] if isinstance(names, str) else names or [])
]
_OrEmpty = BeforeValidator(lambda mapping: mapping or {})
Share = Annotated[float, Field(gt=0, lt=1)]
DEFAULT_SHARES = {"training": 0.4, "calibration": 0.3, "test": 0.3}


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class ReadingSettings(_Settings):
    """What settles a file that can be read in two ways. Most files need none of these."""

    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    sheet: str | None = None
    encoding: str | None = None
    separator: Annotated[str, Field(pattern=r"^[\t -~]$")] | None = None

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str | None) -> str | None:
        try:
            return encoding and codecs.lookup(encoding).name
        except LookupError:
            raise ValueError(f"{encoding!r} is no encoding. Try utf-8 or cp1250.") from None


class IntervalColumns(_Settings):
    """The two columns of an interval made elsewhere, on the scale of the target."""

    lower: str
    upper: str


class BookSettings(_Settings):
    """The role of each column. Without a target, the book is the simulated one."""

    target: str | None = None
    features: Annotated[Names, Field(max_length=MOST_FEATURES)] = []
    exposure: str | None = None
    id: str | None = None
    date: str | None = None
    predictions: Annotated[dict[str, str], _OrEmpty] = {}
    prediction_basis: Literal["total", "rate"] | None = None
    intervals: Annotated[dict[str, IntervalColumns], _OrEmpty] = {}
    categories: Names = []
    groups: Names = []
    trained_on: str | None = None
    vouched_for: Names = []
    kind: TargetKind | None = None
    most_excluded: Annotated[float, Field(ge=0, le=1)] = 0.2
    simulated_policies: Annotated[int, Field(ge=100, le=MOST_ROWS)] = 50_000
    reading: Annotated[ReadingSettings, _OrEmpty] = ReadingSettings()

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.target is None:
            return self
        if not self.features:
            raise ValueError("book.features is empty. List the rating factors.")
        if self.prediction_basis == "rate" and not self.exposure:
            raise ValueError("book.prediction_basis is rate, so name book.exposure too.")
        if self.trained_on and not (self.predictions or self.intervals):
            raise ValueError(
                "book.trained_on marks the rows that your own model saw, so name its column in "
                "book.predictions. To choose the training rows, use split.column."
            )
        return self

    @property
    def names_columns(self) -> bool:
        """Is any column given a role?"""
        roles: list[Any] = [self.target, self.features, self.exposure, self.id, self.date]
        return any([*roles, self.predictions, self.intervals, self.trained_on])


class SplitSettings(_Settings):
    """How rows are dealt to training, calibration and test. Rows of one id stay together."""

    method: Literal["random", "out_of_time", "column"] | None = None
    column: str | None = None
    training: Share | None = None
    calibration: Share | None = None
    test: Share | None = None
    calibration_from: date | None = None
    test_from: date | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.how == "column") != (self.column is not None):
            raise ValueError("split.column and the method 'column' go together.")
        if (self.calibration_from or self.test_from) and self.how != "out_of_time":
            raise ValueError("calibration_from and test_from need the method 'out_of_time'.")
        if self.calibration_from and not self.calibration_from < (self.test_from or date.min):
            raise ValueError("calibration_from needs a later test_from.")
        if min(self.shares) < 1e-9 or abs(sum(self.shares) - 1) > 0.011:
            raise ValueError("training, calibration and test must add up to 1.")
        return self

    @property
    def how(self) -> str:
        """The method that is named, or else the one that the other settings imply."""
        implied = "column" if self.column else "out_of_time" if self.test_from else "random"
        return self.method or implied

    @property
    def shares(self) -> list[float]:
        """Training, calibration and test. Parts without a share divide what is left.

        >>> [round(share, 2) for share in SplitSettings(test=0.65).shares]
        [0.2, 0.15, 0.65]
        """
        given = {part: share for part in DEFAULT_SHARES if (share := getattr(self, part))}
        left = 1 - sum(given.values())
        rest = sum(share for part, share in DEFAULT_SHARES.items() if part not in given)
        return [given.get(part) or left * share / rest for part, share in DEFAULT_SHARES.items()]
