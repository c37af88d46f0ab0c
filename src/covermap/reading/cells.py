"""Cells as people type them, read as numbers, dates or labels.

A cell's meaning never depends on its neighbours. One that has two meanings, such as 1.234 or
01/02/2024, is read in both ways, and `columns` chooses.
"""

import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from covermap.features.encoding import label
from covermap.utils.arrays import Bools, Floats, Ints

TEXT = pd.StringDtype("pyarrow")
# Only where a number or a date belongs: as a category, NA and None are levels like any other.
NO_VALUE = r"|na|n/a|n\.a\.|nan|nat|null|none|unknown|missing|\\n|[-–.?]+|#[a-z/0]+[!?]?"
PLAIN_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_CURRENCY = (
    r"(?:US|AU?|NZ|CA?|HK|R)?\$|[£€¥₹]|kr\.?|zł|"
    r"GBP|EUR|USD|CHF|AUD|CAD|NZD|JPY|INR|SEK|NOK|DKK|PLN|ZAR"
)
# Where these signs go before the number, a comma marks thousands.
_DOLLARS_IN_THOUSANDS = r"[-(]?(?:US|AU?|NZ|CA?|HK)?[$£¥₹] *-?[1-9][0-9]{0,2},[0-9]{3}\)?"
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


@dataclass(frozen=True, eq=False)
class Cells:
    """A column's distinct cells. The last is the empty one, so that code -1 finds it."""

    codes: Ints
    text: pd.Series
    native: pd.Series  # by place in `text`: cells that the file holds as numbers or dates

    @classmethod
    def of(cls, column: pd.Series) -> Cells:
        codes, found = pd.factorize(column)
        distinct = pd.Series(found)
        native = pd.Series([], dtype=object)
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
        neither[neither] = ~matches(self.cells.text[neither], f"(?i:{NO_VALUE})")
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
    start = rf"(?i)^(?:[^a-z]|(?:{_CURRENCY}|{'|'.join(MONTHS)}).*[0-9])"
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
    plain = cast_numbers(cells.text)
    has_point = cells.text.str.contains(".", regex=False).to_numpy(bool)
    swapped = np.where(has_point, np.nan, plain)
    # Most cells are plain, and need none of the slower steps.
    rest = np.isnan(plain) | matches(cells.text, r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")
    rest &= (cells.text != "").to_numpy(bool)
    if rest.any():
        plain[rest], swapped[rest] = _dressed_numbers(cells.text[rest])
        swapped[matches(cells.text, _DOLLARS_IN_THOUSANDS)] = np.nan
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
        fits = matches(text, f"[-+]?(?:{whole}|[0-9]*)(?:[{point}][0-9]*)?(?:[eE][-+]?[0-9]+)?")
        bare = text.str.replace(gap, "", regex=True).str.replace(point, ".", regex=False)
        return np.where(fits, cast_numbers(bare), np.nan)

    plain, swapped = read(".", ","), read(",", ".")
    return plain, np.where(np.isinf(plain), plain, swapped)


def cast_numbers(text: pd.Series) -> Floats:
    numbers = text.where(matches(text, PLAIN_NUMBER)).astype("float64[pyarrow]")
    return numbers.to_numpy(float, na_value=np.nan, copy=True)


def matches(text: pd.Series, pattern: str) -> Bools:
    return text.str.fullmatch(f"(?:{pattern})").to_numpy(bool, copy=True)


def _normalised(text: pd.Series, form: Any) -> pd.Series:
    foreign = text.str.contains(r"[^\x00-\x7f]").to_numpy(bool)
    if not foreign.any():
        return text
    return text.mask(foreign, text[foreign].map(lambda cell: unicodedata.normalize(form, cell)))
