"""Cells as dates, in seconds from 1970 on the local clock. A period is its first day."""

import datetime

import numpy as np
import pandas as pd

from covermap.features.encoding import EPOCH
from covermap.reading.cells import (
    MONTHS,
    PLAIN_NUMBER,
    TEXT,
    Cells,
    Readings,
    cast_numbers,
    matches,
)
from covermap.utils.arrays import Bools, Floats

_MONTH = f"(?P<month>{'|'.join(MONTHS)})[a-z]*"
_YEAR_AND_TIME = r"(?P<year>\d{4}|\d\d)(?:[ t:,]+(?P<time>\d\d?:[\d:.]+) ?(?P<half>[ap]m)?)?$"
_DATE_LAYOUTS = (
    r"^(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.]" + _YEAR_AND_TIME,
    rf"^(?P<day>\d\d?)(?:st|nd|rd|th)?[-/. ]*{_MONTH}[-/., ]*{_YEAR_AND_TIME}",
    rf"^{_MONTH}[. ]+(?P<day>\d\d?)(?:st|nd|rd|th)?[, ]+{_YEAR_AND_TIME}",
)
FIRST_TWO_DIGIT_YEAR = 1940

_PERIOD_LAYOUTS = (
    r"^(?P<year>\d{4})[-/. ]?(?P<unit>[qhm])(?P<number>\d\d?)$",
    r"^(?P<unit>[qh])(?P<number>\d)[-/. ']*(?P<year>\d{4}|\d\d)$",
    r"^(?P<number>\d)(?P<unit>[qh])[-/. ']*(?P<year>\d{4}|\d\d)$",
    rf"^{_MONTH}[-/., ']*(?P<year>\d{{4}}|\d\d)$",
    rf"^(?P<year>\d{{4}})[-/. ]*{_MONTH}$",
    r"^(?P<month>\d\d?)[-/](?P<year>\d{4})$",
)
_MONTHS_IN = {"m": 1, "q": 3, "h": 6}
_ZONE = r"(:[0-9.]+) ?(?:Z|UTC|[-+][0-9]{2}(?::?[0-9]{2})?)$"
DAY = 86_400
# 1990 in a spreadsheet and 2050 in SAS. No book is older than the one, or newer than the other.
FIRST_SURE_SERIAL = 32_874
DAY_NUMBERS = (2_200, 80_000)  # above any year, and below any year and month


def read_dates(cells: Cells) -> Readings:
    """Dates in the usual layouts.

    >>> found = read_dates(Cells.of(pd.Series(["2 Jan 1970", "01/02/70"])))
    >>> (found.values(swap=True) / DAY).tolist()
    [1.0, 31.0]
    """
    text = cells.text.str.replace(_ZONE, r"\1", regex=True)
    is_iso = matches(text, r"[0-9]{4}[-/.][0-9]{1,2}(?:[-/.][0-9]{1,2}(?:[ T].+)?)?")
    plain = _seconds(text.where(is_iso & ~matches(text, PLAIN_NUMBER)))
    swapped = plain.copy()
    for layout in _DATE_LAYOUTS:
        fits = np.isnan(plain) & np.isnan(swapped) & matches(text.str.lower(), layout)
        if fits.any():
            parts = text[fits].str.lower().str.extract(layout)
            plain[fits] = swapped[fits] = _assemble(parts)
            if layout == _DATE_LAYOUTS[0]:
                swapped[fits] = _assemble(parts.rename(columns={"day": "month", "month": "day"}))
    return Readings(cells, plain, swapped)


def read_periods_and_dates(cells: Cells, day_zero: datetime.date) -> Readings:
    """A column that is known to hold dates, which may then be periods or numbers too.

    >>> cells = Cells.of(pd.Series(["1970Q2", "Feb-70", "19700103", "1971", "25570"]))
    >>> (read_periods_and_dates(cells, datetime.date(1899, 12, 30)).plain[:5] / DAY).tolist()
    [90.0, 31.0, 2.0, 365.0, 1.0]
    """
    days = day_numbers(cells) + (day_zero - EPOCH.date()).days
    other = np.where(
        np.isnan(days), _spelt_in_digits(cast_numbers(cells.text)), np.round(days * DAY)
    )
    text = cells.text.str.lower()
    for layout in _PERIOD_LAYOUTS:
        if (fits := matches(text, layout)).any():
            parts = text[fits].str.extract(layout)
            if "unit" in parts:
                length = parts["unit"].map(_MONTHS_IN).astype(int)
                parts["month"] = (length * (parts["number"].astype(int) - 1) + 1).astype(TEXT)
            other[fits] = _assemble(parts.assign(day="1", time="0:00", half=""))
    other = np.where(np.isnan(other), _financial_years(text), other)
    dates = read_dates(cells)
    unsure = np.where(_may_begin_with_the_year(text), np.nan, 0)
    plain, swapped = (
        np.where(np.isnan(other), own + unsure, other) for own in (dates.plain, dates.swapped)
    )
    return Readings(cells, plain, swapped)


def _financial_years(text: pd.Series) -> Floats:
    """2009/10 is the year 2009 if every such cell names two years running, as no months do."""
    years = text.str.extract(r"^(\d{4})[-/](\d\d|\d{4})$").astype(float).to_numpy()
    first, second = years[~np.isnan(years[:, 0])].T
    are_years = np.all((first + 1 - second) % 100 == 0) and (len(first) > 1 or np.any(second > 12))
    return _spelt_in_digits(years[:, 0]) if are_years else np.full(len(text), np.nan)


def _may_begin_with_the_year(text: pd.Series) -> Bools:
    """21/03/28, in a column whose first numbers look like years and whose last look like days."""
    numbers = text.str.extract(r"^(\d\d)[-/.]\d\d[-/.](\d\d)$").astype(float).to_numpy()
    fits = ~np.isnan(numbers[:, 0])
    first, last = numbers[fits].T
    if fits.any() and first.min() >= 10 and first.max() < 28 and last.max() <= 31:
        return np.asarray(fits & (np.ptp(last) > 14))
    return np.zeros(len(text), bool)


def day_numbers(cells: Cells) -> Floats:
    """The cells that count days, and NaN for the others."""
    numbers = cast_numbers(cells.text)
    return np.where((numbers >= DAY_NUMBERS[0]) & (numbers < DAY_NUMBERS[1]), numbers, np.nan)


def _spelt_in_digits(numbers: Floats) -> Floats:
    """2024, 202401 and 20240131."""
    is_year, is_month = (numbers >= 1900) & (numbers < 2200), (numbers > 1e5) & (numbers < 1e6)
    digits = np.select([is_year, is_month], [numbers * 1e4 + 101, numbers * 100 + 1], numbers)
    fits = (digits > 1.9e7) & (digits < 2.2e7) & (np.floor(numbers) == numbers)
    return _seconds(pd.Series(np.where(fits, digits, 0).astype(int)).astype(TEXT).where(fits))


def _assemble(parts: pd.DataFrame) -> Floats:
    year = parts["year"].astype(int)
    year = year.where(year > 99, FIRST_TWO_DIGIT_YEAR + (year - FIRST_TWO_DIGIT_YEAR) % 100)
    month = parts["month"].replace({name: str(n) for n, name in enumerate(MONTHS, start=1)})
    time = parts["time"].fillna("0:00")
    seconds = _seconds(year.astype(TEXT) + "-" + month + "-" + parts["day"] + " " + time)
    half = parts["half"].fillna("")
    is_twelve = time.str.startswith("12:")
    halves = (half == "pm").to_numpy(int) - ((half != "") & is_twelve).to_numpy(int)
    return np.asarray(seconds + 43_200 * halves)


def _seconds(dates: pd.Series) -> Floats:
    # Zones have been cut off, so UTC stands for the local clock.
    moments = pd.to_datetime(dates, format="ISO8601", utc=True, errors="coerce")
    since = moments.dt.tz_localize(None).dt.as_unit("s") - EPOCH.as_unit("s")
    return since.dt.total_seconds().to_numpy(float, na_value=np.nan, copy=True)
