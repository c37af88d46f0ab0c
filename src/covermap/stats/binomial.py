"""Exact binomial bounds and tails, for weighted rows that may share ids."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaincinv, ndtri

from covermap.stats.clustered import design_effects, intraclass_correlation, safe_ratio
from covermap.utils.arrays import Bools, Floats, Ints

CONFIDENCE = 0.95  # of every pair of bounds, unless stated
Z_95 = float(ndtri((1 + CONFIDENCE) / 2))


@dataclass(frozen=True)
class Proportions:
    """Each group's share of hits, and the number of independent rows that it is worth."""

    share: Floats
    size: Floats
    discrete: bool = True  # unevenly weighted hits need no correction for continuity

    def bounds(self) -> tuple[Floats, Floats]:
        """Clopper and Pearson's."""
        hits, misses, tail = self.share * self.size, (1 - self.share) * self.size, 1 - CONFIDENCE
        low = np.where(hits > 0, betaincinv(np.maximum(hits, 1e-9), misses + 1, tail / 2), 0)
        high = betaincinv(hits + 1, np.maximum(misses, 1e-9), 1 - tail / 2)
        return low, np.where(misses > 0, high, 1)

    def p_below(self, target: float) -> Floats:
        """The chance of so few hits, were the true share the target."""
        hits, misses = self.share * self.size, (1 - self.share) * self.size
        half = 0.0 if self.discrete else 0.5
        tail = betainc(np.maximum(misses, 1e-9) + half, hits + 1 - half, 1 - target)
        return np.where(misses > 0, tail, 1)


def proportions(
    hit: Bools,
    clusters: Ints | None,
    *,
    group: Ints | None = None,
    weight: Floats | None = None,
    groups: int = 1,
) -> Proportions:
    """The weighted share of hits in each group, numbered from 0; NaN in an empty one."""
    group = np.zeros(len(hit), np.intp) if group is None else group
    weight = np.ones(len(hit)) if weight is None else weight
    total, squares = (np.bincount(group, w, groups) for w in (weight, weight**2))
    share = safe_ratio(np.bincount(group, weight * hit, groups), total, np.nan).clip(0, 1)
    size = safe_ratio(total**2, squares, 0)
    if clusters is not None and len(hit):
        errors = weight * (hit - share[group])
        alike = intraclass_correlation(hit - hit.mean(), clusters)
        size /= design_effects(errors, weight, group, clusters, squares, alike)
    return Proportions(share, size)
