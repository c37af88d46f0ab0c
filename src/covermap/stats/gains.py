"""The paired test of two models: the loss that ours saves over theirs, row by row.

Each row's gain is step × residual (see `Loss.factors`). The variance of a sum of gains is the
larger of the rows' own, and that of all policies with like predictions. The first is too small
where the rows happen to hold few claims, and the second where they hold many.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from covermap.features.bands import quantile_edges
from covermap.stats.clustered import count_clusters, overdispersion, variance_of_sum
from covermap.stats.large_losses import LargeLosses
from covermap.stats.losses import Loss
from covermap.stats.mean_bounds import TWO_SIDED_95, Estimate
from covermap.utils.arrays import Bools, Floats, Ints

BANDS = 8  # of prediction, within which the variance is pooled
BOOK_SHARE = 0.2  # of a band's variance comes from the whole book, so that none has none
TINY = 1e-300  # a floor on squares, so that models that agree give 0 and not 0/0


@dataclass(frozen=True, eq=False)
class Gains:
    """Each row's gain and its pooled variance. `clusters` is None where no id repeats."""

    gain: Floats
    variance: Floats
    clusters: Ints | None

    @classmethod
    def of(
        cls,
        loss: Loss,
        y: Floats,
        ours: Floats,
        theirs: Floats,
        weights: Floats,
        clusters: Ints | None,
    ) -> Gains:
        step, residual = loss.factors(y, ours, theirs)
        residual = residual * weights
        middle = ours + theirs
        band = 2 * quantile_edges(middle, BANDS).searchsorted(middle) + (step > 0)
        size = step**2 + TINY
        squares = np.bincount(band, size * residual**2) / np.bincount(band, size).clip(TINY)
        overall = np.average(residual**2, weights=size)
        variance = step**2 * ((1 - BOOK_SHARE) * squares[band] + BOOK_SHARE * overall)
        gain = -step * residual
        if clusters is not None and (noise := float(np.var(gain)) * len(gain)):
            variance *= overdispersion(gain - gain.mean(), noise, clusters)
        return cls(gain, variance, clusters)

    def __neg__(self) -> Gains:
        return replace(self, gain=-self.gain)

    def take(self, rows: Bools | Ints) -> Gains:
        clusters = None if self.clusters is None else self.clusters[rows]
        return Gains(self.gain[rows], self.variance[rows], clusters)

    @property
    def standard_error(self) -> float:
        """Of the total gain."""
        own = variance_of_sum(self.gain, self.clusters) if len(self.gain) else 0.0
        return float(np.sqrt(max(float(self.variance.sum()), own)))

    @property
    def z(self) -> float:
        """The total gain over its standard error, and 0 where the models agree on every row."""
        return float(self.gain.sum() / max(self.standard_error, TINY**0.5))

    @property
    def freedom(self) -> int:
        """The independent rows on which the models differ, less one."""
        differ = self.gain != 0
        count = differ.sum() if self.clusters is None else count_clusters(self.clusters[differ])
        return max(int(count) - 1, 1)

    @property
    def p_value(self) -> float:
        """One-sided, against the hypothesis that ours gains nothing."""
        return float(stdtr(self.freedom, -self.z))

    def gap(self, weight: float) -> Estimate:
        """Our mean loss minus theirs, over rows of this total weight, with 95% bounds."""
        margin = -stdtrit(self.freedom, TWO_SIDED_95) * self.standard_error / weight
        mean = float(-self.gain.sum() / weight)
        return Estimate(mean, mean - margin, mean + margin)


def outcomes_to_test(
    loss: Loss, large: LargeLosses, ours: Floats, theirs: Floats, inside: Bools | None = None
) -> Floats:
    """The loaded outcomes, unless the load itself would flatter ours on these rows.

    The gain rises with y at the rate 2 ∫ μ^−p dμ, from their prediction to ours.
    """
    rate = (ours - theirs) / ((ours + theirs) / 2) ** loss.power
    return large.y if large.contradict(rate if inside is None else rate * inside) else large.loaded
