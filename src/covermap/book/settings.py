"""The settings `book` and `split`."""

from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from covermap.models.simulator import SIMULATED_FEATURES
from covermap.reading.limits import MAX_FEATURES, MAX_ROWS
from covermap.reading.settings import ReadingSettings
from covermap.stats.target import TargetKind
from covermap.utils.settings import Fraction, Names, OrEmpty, Section

DEFAULT_SHARES = {"training": 0.4, "calibration": 0.3, "test": 0.3}


class IntervalColumns(Section):
    """The two columns of an interval made elsewhere, on the scale of the target."""

    lower: str
    upper: str


class BookSettings(Section):
    """The role of each column. Without a target, the book is the simulated one."""

    target: str | None = None
    features: Annotated[Names, Field(max_length=MAX_FEATURES)] = []
    target_basis: Literal["total", "rate"] | None = None
    exposure: str | None = None
    premium: str | None = None
    id: str | None = None
    date: str | None = None
    predictions: Annotated[dict[str, str], OrEmpty] = {}
    prediction_basis: Literal["total", "rate"] | None = None
    intervals: Annotated[dict[str, IntervalColumns], OrEmpty] = {}
    categories: Names = []
    groups: Names = []
    trained_on: str | None = None
    vouched_for: Names = []
    kind: TargetKind | None = None
    most_excluded: Annotated[float, Field(ge=0, le=1)] = 0.2
    simulated_policies: Annotated[int, Field(ge=100, le=MAX_ROWS)] = 50_000
    reading: Annotated[ReadingSettings, OrEmpty] = ReadingSettings()

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.target is None:
            return self
        if not self.features:
            raise ValueError("book.features is empty. List the rating factors.")
        for basis in ("target_basis", "prediction_basis"):
            if getattr(self, basis) == "rate" and not self.exposure:
                raise ValueError(f"book.{basis} is rate, so name book.exposure too.")
        if self.trained_on and not (self.predictions or self.intervals):
            raise ValueError(
                "book.trained_on marks the rows that your own model saw, so name its column in "
                "book.predictions. To choose the training rows, use split.column."
            )
        return self

    @property
    def names_columns(self) -> bool:
        """Is any column given a role?"""
        roles: list[Any] = [
            self.target,
            self.features,
            self.exposure,
            self.premium,
            self.id,
            self.date,
        ]
        return any([*roles, self.predictions, self.intervals, self.trained_on])


class SplitSettings(Section):
    """How rows are dealt to training, calibration and test."""

    method: Literal["random", "out_of_time", "column"] | None = None
    column: str | None = None
    training: Fraction | None = None
    calibration: Fraction | None = None
    test: Fraction | None = None
    calibration_from: date | None = None
    test_from: date | None = None
    immature_from: date | None = None
    cross_fit: bool | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.how == "column") != (self.column is not None):
            raise ValueError("split.column and the method 'column' go together.")
        if (self.calibration_from or self.test_from) and self.how != "out_of_time":
            raise ValueError("calibration_from and test_from need the method 'out_of_time'.")
        if self.calibration_from and not self.calibration_from < (self.test_from or date.min):
            raise ValueError("calibration_from needs a later test_from.")
        if self.cross_fit and (self.how != "random" or self.has_shares):
            raise ValueError("cross_fit gives every row every part, so it takes no other split.")
        if min(self.shares) < 1e-9 or abs(sum(self.shares) - 1) > 0.011:
            raise ValueError("training, calibration and test must add up to 1.")
        return self

    @property
    def how(self) -> str:
        """The method that is named, or else the one that the other settings imply."""
        implied = "column" if self.column else "out_of_time" if self.test_from else "random"
        return self.method or implied

    @property
    def has_shares(self) -> bool:
        return any(getattr(self, part) for part in DEFAULT_SHARES)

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


def demo_settings(book: BookSettings) -> BookSettings:
    """These settings with the simulated book's columns."""
    roles = {
        "target": "claim_cost",
        "exposure": "exposure",
        "id": "policy_id",
        "date": "start_date",
        "premium": "premium",
        "predictions": {"current": "current_tariff", "proposed": "proposed_tariff"},
    }
    return book.model_copy(update={**roles, "features": SIMULATED_FEATURES})
