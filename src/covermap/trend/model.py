"""A trend, and what it does to each policy.

Claims grow more frequent by F = exp(f t) and larger by S = exp(s t), where t is in years from the
middle of the book. The methods work on *levelled* rows, as if all were written then: they see the
outcome divided by `Index.outcome` and the prediction times `Index.point`, and their bounds are
multiplied back.
"""

import datetime
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from covermap.features.encoding import EPOCH
from covermap.stats.binomial import Z_95
from covermap.utils.arrays import Floats, Ints
from covermap.utils.state import storable

DAYS_IN_A_YEAR = 365.25
AHEAD = 0.5  # years past the book's last date: the middle of next year, for a policy with no date
MAX_DOUBT = 0.05  # a year. Where the book says little, ordinary inflation is as far as doubt goes
FAR_AHEAD = 2.0  # years past it, beyond which a straight line is a guess


def as_years(dates: pd.Series) -> Floats:
    """Years since 1970, or NaN."""
    return ((dates - EPOCH) / pd.Timedelta(days=DAYS_IN_A_YEAR)).to_numpy(float, na_value=np.nan)


def year_of(day: datetime.date | str) -> float:
    return float(as_years(pd.Series([pd.Timestamp(day)]))[0])


def month_of(years: Floats) -> Ints:
    """From 0 for January."""
    days = np.round(years * DAYS_IN_A_YEAR).astype(int).astype("datetime64[D]")
    return days.astype("datetime64[M]").astype(int) % 12


def as_date(years: float) -> str:
    return str((EPOCH + pd.Timedelta(days=round(years * DAYS_IN_A_YEAR))).date())


@storable("trend-rate")
@dataclass(frozen=True)
class Rate:
    """Growth a year, in logs: the `estimate` with its standard `error`, and what is `applied`."""

    estimate: float = np.nan
    error: float = np.nan
    applied: float = 0.0

    def describe(self) -> dict[str, float]:
        """As yearly growth, such as 0.08."""
        margin = Z_95 * self.error
        logs = self.estimate, self.estimate - margin, self.estimate + margin, self.applied
        return dict(zip(("estimate", "low", "high", "applied"), np.expm1(logs), strict=True))


@dataclass(frozen=True, eq=False)
class Index:
    """Each policy's factors. `error` is the standard error of the log of their product."""

    frequency: Floats
    severity: Floats
    point: Floats
    error: Floats

    @property
    def total(self) -> Floats:
        return self.frequency * self.severity

    @property
    def outcome(self) -> Floats:
        return self.severity * (self.frequency / self.point)

    def carried(self, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """Levelled bounds at each policy's own date, each moved out by one standard error."""
        allowance = np.exp(self.error)
        return lower * self.outcome / allowance ** np.sign(lower), upper * self.outcome * allowance


@storable("trend")
@dataclass(frozen=True)
class Trend:
    """Dates are in years since 1970, and NaN for a book without any.

    Attributes:
        source: `estimated`, `given`, or `none` where none was sought.
        middle, last: The book's mean date, and its last, excluded rows included.
        immature_from: From here on the outcomes are so low that they may still be coming in.
        elasticity: b, in claim rate ∝ prediction^b. A method reads a prediction F^(1/b) times as
            high as F times the claims, and the rest as larger ones, which `Index.outcome` takes
            back.
        periods: How many different dates the estimate rests on.
        stalled: Growth that the predictions hold within the book, by a feature such as the year,
            and cannot extend. They stay at the level of `stalled_from`, so later quotes get it.
    """

    source: str = "none"
    frequency: Rate = Rate()
    severity: Rate = Rate()
    middle: float = np.nan
    last: float = np.nan
    immature_from: float = np.inf
    elasticity: float = 1.0
    periods: int = 0
    stalled: Rate = Rate()
    stalled_from: float = np.inf

    @property
    def is_applied(self) -> bool:
        return bool(self.frequency.applied or self.severity.applied or self.stalled.applied)

    @property
    def last_mature(self) -> float:
        return min(self.last, self.immature_from)

    @property
    def next_year(self) -> float:
        return self.last + AHEAD

    def at(self, years: Floats) -> Index:
        """A row with no date is left as it is."""
        t = np.nan_to_num(years - self.middle)
        rates = [rate for rate in (self.frequency, self.severity) if rate.applied]
        error = np.sqrt(sum(rate.error**2 for rate in rates)) if self.source == "estimated" else 0
        f, s = self.frequency.applied * t, self.severity.applied * t
        s = s + self.stalled.applied * np.where(
            years > self.last, years - self.stalled_from, 0
        ).clip(0)
        return Index(np.exp(f), np.exp(s), np.exp(f / self.elasticity), error * np.abs(t))

    def doubt(self, years: Floats) -> Floats:
        """The standard error of a log total that is owed to the trend, applied or not.

        A rise that is not confirmed may still be real, so it counts as error.
        """
        rates = [rate for rate in (self.frequency, self.severity) if np.isfinite(rate.error)]
        unapplied = max(sum(rate.estimate - rate.applied for rate in rates), 0)
        yearly = math.hypot(unapplied, *(rate.error for rate in rates))
        yearly = min(yearly, MAX_DOUBT) if self.source == "estimated" else 0
        return np.maximum(yearly * np.abs(np.nan_to_num(years - self.middle)), self.at(years).error)

    def describe(self) -> dict[str, Any]:
        rates = self.frequency, self.severity, self.stalled
        is_dated = bool(np.isfinite(self.last))
        return {
            "source": self.source,
            "applied": float(np.expm1(sum(rate.applied for rate in rates))),
            "periods": self.periods,
            "frequency": self.frequency.describe(),
            "severity": self.severity.describe(),
            "middle": as_date(self.middle) if is_dated else None,
            "as_at": as_date(self.next_year) if is_dated else None,
            "immature_from": as_date(self.immature_from) if self.immature_from < np.inf else None,
        }
