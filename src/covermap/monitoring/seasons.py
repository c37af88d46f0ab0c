"""The book's seasons, so that an ordinary winter is not taken for a change."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from covermap.book.levelling import is_mature, years_of
from covermap.book.table import Rows
from covermap.stats.clustered import safe_ratio
from covermap.stats.target import TargetKind
from covermap.trend.model import Trend, month_of
from covermap.utils.arrays import Floats, Ints

MONTHS = 12
SIGNIFICANCE = 0.01  # so that a book without seasons is seldom given any
MIN_CLAIMS = 120  # ten a month


@dataclass(frozen=True, eq=False)
class Seasons:
    """For each month, the factors on the chance of a claim and on its size."""

    frequency: Floats
    size: Floats

    @classmethod
    def of(cls, book: Rows, trend: Trend, kind: TargetKind) -> Seasons:
        book = book.take(is_mature(book, trend) & np.isfinite(years_of(book)) & (book.point > 0))
        claims, years = book.y > 0, years_of(book)
        if kind == "real" or claims.sum() < MIN_CLAIMS:
            return cls(np.ones(MONTHS), np.ones(MONTHS))
        month, index = month_of(years), trend.at(years)
        due = np.bincount(month, book.point * index.frequency, MONTHS).astype(float)
        seen = np.bincount(month[claims], minlength=MONTHS)
        due = due * seen.sum() / due.sum()
        frequency = 1 + _credible(safe_ratio(seen - due, due, 0), due)
        logs = np.log(book.y[claims] / (book.point * index.outcome)[claims])
        size = np.exp(_effects(logs, month[claims]))
        return cls(
            frequency if kind != "severity" else np.ones(MONTHS),
            size if kind != "count" else np.ones(MONTHS),
        )

    def at(self, years: Floats) -> tuple[Floats, Floats]:
        """A row with no date has no season."""
        month, is_dated = month_of(np.nan_to_num(years)), np.isfinite(years)
        return np.where(is_dated, self.frequency[month], 1), np.where(is_dated, self.size[month], 1)


def _effects(values: Floats, month: Ints) -> Floats:
    counts = np.bincount(month, minlength=MONTHS)
    means = safe_ratio(np.bincount(month, values - values.mean(), MONTHS), counts, 0)
    return _credible(means, counts / (values.var() or np.inf))


def _credible(effects: Floats, precisions: Floats) -> Floats:
    """None, unless the months clearly differ; then shrunk as James and Stein would."""
    freedom, chi_squared = np.count_nonzero(precisions) - 1, precisions @ effects**2
    if freedom < 1 or chdtrc(freedom, chi_squared) > SIGNIFICANCE:
        return np.zeros(MONTHS)
    return np.asarray(effects * (1 - freedom / chi_squared))
