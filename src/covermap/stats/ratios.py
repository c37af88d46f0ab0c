"""Actual over expected for groups of rows, with bounds that allow for skewed claims.

A group's total A is taken for φ times a Poisson count with mean E / φ, which has the right mean and
variance, and leans as claims do. Its bounds are Garwood's. The dispersion φ is the larger of the
group's own and that of all policies with like predictions, since a group that happens to hold no
large claim understates its own. A total that is signed gets normal bounds.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammainc, gammaincc, gammaincinv, ndtr

from covermap.features.bands import quantile_edges
from covermap.stats.binomial import Z_95
from covermap.stats.clustered import overdispersion, safe_ratio, variances_by_group
from covermap.stats.mean_bounds import TWO_SIDED_95
from covermap.stats.shape import rebased
from covermap.stats.target import TWEEDIE_POWER, TargetKind
from covermap.utils.arrays import Bools, Floats, Ints

MAX_BANDS, CLAIMS_IN_A_BAND = 10, 100  # a capped variance from 100 claims is good to a quarter
MIN_MEAN = 0.01  # of the average. A prediction of zero or less still gets some variance


def pooled_variance(y: Floats, mean: Floats, kind: TargetKind, clusters: Ints | None) -> Floats:
    """Each row's variance, as c × mean^p with Tweedie's p and one c for each band of the mean."""
    count = int(np.clip(np.count_nonzero(y) // CLAIMS_IN_A_BAND, 1, MAX_BANDS))
    band = quantile_edges(mean, count).searchsorted(mean)
    shape = np.maximum(mean, MIN_MEAN * np.abs(mean).mean()) ** TWEEDIE_POWER[kind]
    squares = (y - mean) ** 2
    variance = shape * safe_ratio(np.bincount(band, squares), np.bincount(band, shape), 0)[band]
    return np.asarray(variance * overdispersion(y - mean, float(squares.sum()), clusters))


@dataclass(frozen=True, eq=False)
class Experience:
    """Outcomes against predictions. `clusters` is None where no id repeats."""

    y: Floats
    expected: Floats
    variance: Floats  # pooled
    clusters: Ints | None
    kind: TargetKind

    @classmethod
    def of(cls, y: Floats, expected: Floats, kind: TargetKind, clusters: Ints | None) -> Experience:
        variance = pooled_variance(y, rebased(expected, y, kind), kind, clusters)
        return cls(y, expected, variance, clusters, kind)

    def by(self, group: Ints, groups: int) -> Ratios:
        actual, expected, size, pooled = (
            np.bincount(group, values, groups).astype(float)
            for values in (self.y, self.expected, np.abs(self.expected), self.variance)
        )
        skewed = (actual >= 0) & (expected > 0) & (self.kind != "real")
        weight = np.ones(len(group)) if self.kind == "real" else np.abs(self.expected)
        weight = safe_ratio(weight, np.bincount(group, weight, groups)[group], 0)
        residuals = self.y - self.expected - (actual - expected)[group] * weight
        own = variances_by_group(residuals, group, self.clusters, groups)
        level = abs(self.y.sum()) / (size.sum() or 1)
        dispersion = np.maximum(safe_ratio(own, actual, 0), safe_ratio(pooled, level * size, 0))
        variance = np.where(skewed, dispersion * expected, np.maximum(own, pooled))
        return Ratios(actual, expected, variance, skewed, expected > 0.5 * size)


@dataclass(frozen=True, eq=False)
class Ratios:
    """Each group's totals, and the variance that `actual` has if `expected` is right."""

    actual: Floats
    expected: Floats
    variance: Floats
    is_skewed: Bools
    has_ratio: Bools  # a total near zero, of predictions of both signs, is nothing to divide by

    def against_the_rest(self) -> Ratios:
        """For rebased predictions, whose total follows the outcomes of all the groups.

        A group with a share s of the book then has the variance (1 − s)² V + s² (V of the rest).
        """
        base = self.expected if (self.is_skewed | (self.expected == 0)).all() else self.variance
        share = base / (base.sum() or 1)
        rest = np.maximum(self.variance.sum() - self.variance, 0)
        return replace(self, variance=(1 - share) ** 2 * self.variance + share**2 * rest)

    @property
    def ratio(self) -> Floats:
        return self._over_expected(self.actual)

    def _over_expected(self, totals: Floats) -> Floats:
        return totals / np.where(self.has_ratio, self.expected, np.nan)

    @property
    def _dispersion(self) -> Floats:
        """φ, or NaN where the normal law is used."""
        usable = self.is_skewed & (self.variance > 0)
        return self.variance / np.where(usable, self.expected, np.nan)

    def total_bounds(self) -> tuple[Floats, Floats]:
        """95% bounds on each group's true total."""
        phi, margin = self._dispersion, Z_95 * np.sqrt(self.variance)
        low = np.nan_to_num(phi * gammaincinv(self.actual / phi, TWO_SIDED_95))
        high = phi * gammaincinv(self.actual / phi + 1, 1 - TWO_SIDED_95)
        is_normal = np.isnan(phi)
        return (
            np.where(is_normal, self.actual - margin, low),
            np.where(is_normal, self.actual + margin, high),
        )

    def columns(self, ratio: str, bounds: str) -> dict[str, Floats]:
        """The ratio under one name, and its bounds as BOUNDS_low and BOUNDS_high."""
        low, high = map(self._over_expected, self.total_bounds())
        return {ratio: self.ratio, f"{bounds}_low": low, f"{bounds}_high": high}

    def p_values(self, sign: int) -> Floats:
        """The chance of a total as far above (sign 1) or below (−1) the expected one."""
        phi = self._dispersion
        count, mean = self.actual / phi, self.expected / phi
        skewed = gammainc(count, mean) if sign > 0 else gammaincc(count + 1, mean)
        z = safe_ratio(self.actual - self.expected, np.sqrt(self.variance), 0)
        return np.where(np.isnan(phi), ndtr(-sign * z), skewed)
