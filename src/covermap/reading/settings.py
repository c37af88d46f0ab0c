"""The settings `book.reading`."""

import codecs
import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from covermap.utils.settings import Section

SPREADSHEET_DAY_ZERO = datetime.date(1899, 12, 30)
_DAY_ZEROS = {
    "spreadsheet": SPREADSHEET_DAY_ZERO,
    "excel": SPREADSHEET_DAY_ZERO,
    "sas": datetime.date(1960, 1, 1),
    "stata": datetime.date(1960, 1, 1),
    "r": datetime.date(1970, 1, 1),
}


def _day_zero(given: Any) -> Any:
    return _DAY_ZEROS.get(str(given).lower(), given)


class ReadingSettings(Section):
    """What settles a file that can be read in two ways. Most files need none of these."""

    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    day_zero: Annotated[datetime.date | None, BeforeValidator(_day_zero)] = None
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
