"""Cells as people type them, read as numbers, dates or labels.

A cell's meaning never depends on its neighbours. One that has two meanings, such as 1.234 or
01/02/2024, is read in both ways, and `columns` chooses.
"""

import datetime
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from covermap.core.arrays import Bools, Floats, Ints
from covermap.core.features import EPOCH, label

TEXT = pd.StringDtype("pyarrow")
# Only where a number or a date belongs: as a category, NA and None are levels like any other.
NO_VALUE = r"|na|n/a|n\.a\.|nan|nat|null|none|unknown|missing|\\n|[-–.?]+|#[a-z/0]+[!?]?"
_PLAIN = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_CURRENCY = (
    r"(?:US|AU?|NZ|CA?|HK|R)?\$|[£€¥₹]|kr\.?|zł|"
    r"GBP|EUR|USD|CHF|AUD|CAD|NZD|JPY|INR|SEK|NOK|DKK|PLN|ZAR"
)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = f"(?P<month>{'|'.join(_MONTHS)})[a-z]*"
_YEAR_AND_TIME = r"(?P<year>\d{4}|\d\d)(?:[ t:,]+(?P<time>\d\d?:[\d:.]+) ?(?P<half>[ap]m)?)?$"
_DATE_LAYOUTS = (
    r"^(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.]" + _YEAR_AND_TIME,
    rf"^(?P<day>\d\d?)(?:st|nd|rd|th)?[-/. ]*{_MONTH}[-/., ]*{_YEAR_AND_TIME}",
    rf"^{_MONTH}[. ]+(?P<day>\d\d?)(?:st|nd|rd|th)?[, ]+{_YEAR_AND_TIME}",
)
FIRST_TWO_DIGIT_YEAR = 1940
_SPREADSHEET_DAY_OF_EPOCH = 25_569


@dataclass(frozen=True, eq=False)
class Cells:
    """A column's distinct cells. The last is the empty one, so that code -1 finds it."""

    codes: Ints
    text: pd.Series
    native: pd.Series  # by place in `text`: cells that the file holds as numbers or dates

    @classmethod
    def of(cls, column: pd.Series) -> "Cells":
        codes, found = pd.factorize(column)
        distinct, native = pd.Series(found), pd.Series([], dtype=object)
        if not isinstance(distinct.dtype, pd.StringDtype):
            distinct = distinct.astype(object)
            native = distinct[[not isinstance(cell, str) for cell in distinct]]
            distinct = distinct.map(label)
        text = pd.concat([distinct.astype(TEXT), pd.Series([""], dtype=TEXT)], ignore_index=True)
        return cls(codes, text.str.strip(), native)

    def natives(self, *types: Any) -> pd.Series:
        return self.native[np.array([isinstance(cell, types) for cell in self.native], bool)]


@dataclass(frozen=True, eq=False)
class Readings:
    """Each distinct cell under both conventions, with NaN where one does not fit it.

    `plain` is the decimal point, or month first; `swapped` is the decimal comma, or day first.
    Dates are seconds from 1970.
    """

    cells: Cells
    plain: Floats
    swapped: Floats

    @cached_property
    def unreadable(self) -> Bools:
        neither = np.isnan(self.plain) & np.isnan(self.swapped)
        neither[neither] = ~_matches(self.cells.text[neither], f"(?i:{NO_VALUE})")
        return np.asarray(neither)

    @cached_property
    def ambiguous(self) -> Bools:
        return np.asarray((self.plain < self.swapped) | (self.plain > self.swapped))

    @cached_property
    def evidence(self) -> set[bool]:
        """The values of `swap` that some cell demands."""
        fits = {False: ~np.isnan(self.plain), True: ~np.isnan(self.swapped)}
        return {swap for swap in fits if (fits[swap] & ~fits[not swap]).any()}

    def values(self, swap: bool) -> Floats:
        chosen, other = (self.swapped, self.plain) if swap else (self.plain, self.swapped)
        return np.where(np.isnan(chosen), other, chosen)[self.cells.codes]


def are_words(cells: Cells) -> bool:
    """A quick sign that a column holds no number and no date."""
    start = rf"(?i)^(?:[^a-z]|(?:{_CURRENCY}|{'|'.join(_MONTHS)}).*[0-9])"
    return len(cells.text) > 1 and not cells.text.str.contains(start).any()


def is_blank(column: pd.Series) -> Bools:
    if column.dtype.kind in "fiubM":
        return column.isna().to_numpy()
    return (column.astype(TEXT).str.strip().fillna("") == "").to_numpy(bool)


def read_labels(cells: Cells) -> pd.Categorical:
    """Levels that are spelt the same whichever program saved the file.

    >>> list(read_labels(Cells.of(pd.Series([" NA", "007", 7.0, "7,0", "TRUE", ""]))))
    ['NA', '007', '7', '7', 'True', nan]
    """
    text = cells.text.str.replace(r"^(-?[0-9]+)[.,]00?$", r"\1", regex=True)
    text = text.str.replace("(?i)^true$", "True", regex=True)
    text = text.str.replace("(?i)^false$", "False", regex=True)
    text = _normalised(text, "NFC")
    codes, levels = pd.factorize(text.mask(text == ""), sort=True)
    return pd.Categorical.from_codes(codes[cells.codes], levels.astype(str), validate=False)


def read_numbers(cells: Cells) -> Readings:
    """Numbers with either decimal mark, thousands, a currency, a percent sign or brackets.

    >>> found = read_numbers(Cells.of(pd.Series(["£1,234.50", "(1 234,5)", "12%", "1.234"])))
    >>> found.values(swap=False).tolist(), found.values(swap=True).tolist()
    ([1234.5, -1234.5, 0.12, 1.234], [1234.5, -1234.5, 0.12, 1234.0])
    """
    plain = _cast(cells.text)
    has_point = cells.text.str.contains(".", regex=False).to_numpy(bool)
    swapped = np.where(has_point, np.nan, plain)
    # Most cells are plain, and need none of the slower steps.
    rest = np.isnan(plain) | _matches(cells.text, r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")
    rest &= (cells.text != "").to_numpy(bool)
    if rest.any():
        plain[rest], swapped[rest] = _dressed_numbers(cells.text[rest])
    native = cells.natives(Real, Decimal, np.bool_)
    plain[native.index] = swapped[native.index] = native.to_numpy(float)
    return Readings(cells, plain, swapped)


def currencies(readings: Readings) -> list[str]:
    """The different currency signs on a column's numbers."""
    text = readings.cells.text
    marked = text[text.str.contains(_CURRENCY).to_numpy(bool) & ~readings.unreadable]
    return sorted(marked.str.replace(f"^.*?({_CURRENCY}).*$", r"\1", regex=True).unique())


def _dressed_numbers(text: pd.Series) -> tuple[Floats, Floats]:
    text = _normalised(text, "NFKC")
    for pattern, replacement in (
        (f"^(?:{_CURRENCY}) *- *$|^- *(?:{_CURRENCY})$", "0"),  # an accountant's zero
        (f" *(?:{_CURRENCY}) *", ""),
        ("[−–]", "-"),
        ("(?i)^true$", "1"),
        ("(?i)^false$", "0"),
        (r"^\((.+)\)$", r"-\1"),
        (r"^([0-9.,]+)-$", r"-\1"),
        (" *%$", "e-2"),
        (r"(?i)^([-+]?)inf(?:inity)?$", r"\1.1e999"),
    ):
        text = text.str.replace(pattern, replacement, regex=True)

    def read(point: str, thousands: str) -> Floats:
        gap = f"[{thousands} '\u2019]"
        whole = f"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
        fits = _matches(text, f"[-+]?(?:{whole}|[0-9]*)(?:[{point}][0-9]*)?(?:[eE][-+]?[0-9]+)?")
        bare = text.str.replace(gap, "", regex=True).str.replace(point, ".", regex=False)
        return np.where(fits, _cast(bare), np.nan)

    plain, swapped = read(".", ","), read(",", ".")
    return plain, np.where(np.isinf(plain), plain, swapped)


def _cast(text: pd.Series) -> Floats:
    numbers = text.where(_matches(text, _PLAIN)).astype("float64[pyarrow]")
    return numbers.to_numpy(float, na_value=np.nan, copy=True)


def read_dates(cells: Cells, *, from_numbers: bool) -> Readings:
    """Dates in the usual layouts; `from_numbers` adds 2024, 202401, 20240131 and day serials.

    >>> found = read_dates(Cells.of(pd.Series(["2 Jan 1970", "01/02/70"])), from_numbers=False)
    >>> (found.values(swap=True) / 86400).tolist()
    [1.0, 31.0]
    """
    text = cells.text
    is_iso = _matches(text, r"[0-9]{4}[-/.][0-9]{1,2}(?:[-/.][0-9]{1,2}(?:[ T].+)?)?")
    plain = _seconds(text.where(is_iso & ~_matches(text, _PLAIN)))
    if from_numbers:
        plain = np.where(np.isnan(plain), _numbered_dates(_cast(text)), plain)
    native = cells.natives(datetime.date)
    plain[native.index] = _seconds(native)
    swapped = plain.copy()
    for layout in _DATE_LAYOUTS:
        fits = np.isnan(plain) & np.isnan(swapped) & _matches(text.str.lower(), layout)
        if fits.any():
            parts = text[fits].str.lower().str.extract(layout)
            plain[fits] = swapped[fits] = _assemble(parts)
            if layout == _DATE_LAYOUTS[0]:
                swapped[fits] = _assemble(parts.rename(columns={"day": "month", "month": "day"}))
    return Readings(cells, plain, swapped)


def _assemble(parts: pd.DataFrame) -> Floats:
    year = parts["year"].astype(int)
    year = year.where(year > 99, FIRST_TWO_DIGIT_YEAR + (year - FIRST_TWO_DIGIT_YEAR) % 100)
    month = parts["month"].replace({name: str(n) for n, name in enumerate(_MONTHS, start=1)})
    time = parts["time"].fillna("0:00")
    seconds = _seconds(year.astype(TEXT) + "-" + month + "-" + parts["day"] + " " + time)
    half, is_twelve = parts["half"].fillna(""), time.str.startswith("12:")
    halves = (half == "pm").to_numpy(int) - ((half != "") & is_twelve).to_numpy(int)
    return np.asarray(seconds + 43_200 * halves)


def _numbered_dates(numbers: Floats) -> Floats:
    is_serial = (numbers >= 10_000) & (numbers < 80_000)
    is_year, is_month = (numbers >= 1900) & (numbers < 2200), (numbers > 1e5) & (numbers < 1e6)
    digits = np.select([is_year, is_month], [numbers * 1e4 + 101, numbers * 100 + 1], numbers)
    fits = (digits > 1.9e7) & (digits < 2.2e7) & (np.floor(numbers) == numbers)
    spelt = pd.Series(np.where(fits, digits, 0).astype(int)).astype(TEXT).where(fits)
    serial = np.round((numbers - _SPREADSHEET_DAY_OF_EPOCH) * 86_400)
    return np.where(is_serial, serial, _seconds(spelt))


def _seconds(dates: pd.Series) -> Floats:
    moments = pd.to_datetime(dates, format="ISO8601", utc=True, errors="coerce")
    since = moments.dt.tz_localize(None).dt.as_unit("s") - EPOCH.as_unit("s")
    return since.dt.total_seconds().to_numpy(float, na_value=np.nan, copy=True)


def _matches(text: pd.Series, pattern: str) -> Bools:
    return text.str.fullmatch(f"(?:{pattern})").to_numpy(bool, copy=True)


def _normalised(text: pd.Series, form: Any) -> pd.Series:
    foreign = text.str.contains(r"[^\x00-\x7f]").to_numpy(bool)
    if not foreign.any():
        return text
    return text.mask(foreign, text[foreign].map(lambda cell: unicodedata.normalize(form, cell)))
