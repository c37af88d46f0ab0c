"""Exact binomial bounds and tails, for weighted rows that may share ids."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincinv

from covermap.core.arrays import Bools, Floats, Ints

CONFIDENCE = 0.95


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
    share = _ratio(np.bincount(group, weight * hit, groups), total, np.nan).clip(0, 1)
    size = _ratio(total**2, squares, 0)
    if clusters is not None and len(hit):
        errors, alike = weight * (hit - share[group]), likeness(hit - hit.mean(), clusters)
        size /= _design_effect(errors, weight, group, clusters, squares, alike)
    return Proportions(share, size)


def likeness(errors: Floats, clusters: Ints) -> float:
    """The correlation of two rows that share an id."""
    sizes = np.bincount(clusters)
    totals, squares = (np.bincount(clusters, values)[sizes > 1] for values in (errors, errors**2))
    shared = np.sum((totals**2 - squares) / (sizes[sizes > 1] - 1))
    return float(np.clip(shared / (squares.sum() or 1), 0, 1))


def _design_effect(
    error: Floats, weight: Floats, group: Ints, clusters: Ints, squares: np.ndarray, alike: float
) -> Floats:
    """The clustered variance over the plain one. With few clusters, assume that each is one row."""
    groups = len(squares)
    cell, keys = pd.factorize(clusters.astype(np.int64) * groups + group)
    owner, cell_weight = keys % groups, np.bincount(cell, weight)
    worst = _ratio(np.bincount(owner, cell_weight**2, groups), squares, 1)
    count = _ratio(np.bincount(owner, cell_weight, groups) ** 2, worst * squares, 1)
    plain = np.bincount(group, error**2, groups)
    seen = _ratio(np.bincount(owner, np.bincount(cell, error) ** 2, groups), plain, np.inf)
    seen = np.clip(seen * count / np.maximum(count - 1, 1), 1, np.maximum(worst, 1))
    seen = np.where(plain > 1e-12 * squares, seen, worst)
    # A large cluster that happens to have no miss hides its variance, so trust the likeness too.
    return np.maximum(seen + (worst - seen) / count**2, 1 + alike * (worst - 1))


def _ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float) -> Floats:
    return np.divide(top, bottom, out=np.full(len(top), float(otherwise)), where=bottom > 0)
