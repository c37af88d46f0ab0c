"""Confidence bounds on a mean loss gap that the luck of the large claims does not fool.

A t-test trusts the rows to show their own tail. These bounds are empirical likelihood with one
more value allowed: a shock, as bad as the tails of the rows and of the whole book make plausible.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from covermap.comparison.losses import Loss
from covermap.core.arrays import Bools, Floats, Ints

FEWEST_CLAIMS = 20
TAIL_ROWS = 30
RETURN_PERIOD = 15  # a shock is met once in this many samples of the same size
TWO_SIDED_95 = 0.025


@dataclass(frozen=True)
class Estimate:
    """A mean per row, and its confidence bounds."""

    mean: float
    low: float
    high: float


def shocks(values: Floats, claims: int, share: float = 1.0) -> tuple[float, float]:
    """The lowest and the highest value that are plausible in such a share of these."""
    return -_shock(-values, claims, share), _shock(values, claims, share)


def _shock(values: Floats, claims: int, share: float) -> float:
    """The value that such a share of these would exceed once in RETURN_PERIOD samples.

    A Pareto tail (Hill's index, Weissman's quantile) carries the largest values onward. It is
    fitted to a third of the `claims` at most, so that it never mistakes zeros for a tail.
    """
    middle = float(np.median(values))
    excess = np.sort(values[values > middle] - middle)[::-1]
    if not len(excess):
        return middle
    rank, k = 1 / (RETURN_PERIOD * share), min(TAIL_ROWS, len(excess) // 3, claims // 3)
    seen = excess[min(max(int(rank) - 1, 0), len(excess) - 1)]
    if k <= rank:
        return middle + float(seen)
    index = min(np.log(excess[:k] / excess[k]).mean(), 1.0)
    return middle + float(max(seen, excess[k] * (k / rank) ** index))


def upper_bound(values: Floats, ceiling: float, level: float) -> float:
    """The largest mean of any law, with no mass above the ceiling, that the values do not reject.

    By duality it is the least, over u above the ceiling, of u − exp(−r) × the geometric mean of
    (u − values), where 2nr is the critical value of the likelihood ratio.
    """
    from scipy.optimize import minimize_scalar  # slow to import, and quoting does not need it

    n, mean = len(values), float(values.mean())
    if n < 2:
        return math.inf
    reach = max(ceiling, float(values.max())) - mean
    if reach <= 0:
        return mean
    centred, r = (values - mean) / reach, stdtrit(n - 1, level) ** 2 / (2 * n)

    def bound(log_nu: float) -> float:
        nu = math.exp(log_nu)
        return -nu * math.expm1(np.log1p(-centred / nu).mean() - r)

    far = math.log(2 + 2 * centred.std() / math.sqrt(r))
    best = minimize_scalar(bound, bounds=(1e-9, far), options={"xatol": 1e-3})
    return mean + reach * float(best.fun)


def cluster_totals(values: Floats, clusters: Ints) -> Floats:
    """The sum of the values in each cluster that has any."""
    return np.asarray(np.bincount(clusters, values)[np.bincount(clusters) > 0], float)


def count_claims(y: Floats, clusters: Ints) -> int:
    """How many clusters have an outcome other than zero."""
    return int(np.count_nonzero(np.bincount(clusters[y != 0])))


def estimate_mean(
    values: Floats, clusters: Ints, floor: float, ceiling: float, level: float = TWO_SIDED_95
) -> Estimate:
    """The mean, with bounds that each fail with chance `level`. Clusters count as one draw.

    `floor` and `ceiling` are the shocks that a cluster's total could suffer.
    """
    totals = cluster_totals(values, clusters)
    low, high = -upper_bound(-totals, -floor, level), upper_bound(totals, ceiling, level)
    per_row = len(totals) / len(values)
    return Estimate(float(values.mean()), low * per_row, high * per_row)


@dataclass(frozen=True, eq=False)
class Duel:
    """Two models' predictions over a book, whose tails every part of it borrows."""

    loss: Loss
    y: Floats
    ours: Floats
    theirs: Floats
    clusters: Ints

    @cached_property
    def factors(self) -> tuple[Floats, Floats]:
        return self.loss.factors(self.y, self.ours, self.theirs)

    def gap(self, rows: Bools | None = None, level: float = TWO_SIDED_95) -> Estimate:
        """Our mean loss minus theirs on these rows, or on all."""
        step, luck = self.factors
        rows = np.ones(len(step), bool) if rows is None else rows
        differ, gaps = rows & (step != 0), (step * luck)[rows]
        if not differ.any():
            return Estimate(0.0, 0.0, 0.0)
        claims = count_claims(self.y, self.clusters)
        if claims < FEWEST_CLAIMS:
            return Estimate(float(gaps.mean()), -math.inf, math.inf)

        lucks, where = cluster_totals(luck, self.clusters), self.clusters[differ]
        steps = cluster_totals(step[differ], where) / cluster_totals(np.ones(len(where)), where)

        def borrowed(share: float) -> Floats:
            effects = np.outer(shocks(lucks, claims, share), steps)
            return np.array([_typical(-effects.min(axis=0)), _typical(effects.max(axis=0))])

        # The rows' own tail may be worse than their share of the book's, but not than all of it.
        clusters = self.clusters[rows]
        low, high = shocks(cluster_totals(gaps, clusters), count_claims(self.y[differ], where))
        own = np.minimum([-low, high], borrowed(1.0))
        down, up = np.maximum(own, borrowed(len(steps) / len(lucks)))
        return estimate_mean(gaps, clusters, -down, up, level)


def _typical(values: Floats) -> float:
    """The mean shock, weighted by size: rows where it could hardly matter do not dilute it."""
    sizes = values[values > 0]
    return float(sizes @ sizes / sizes.sum()) if len(sizes) else -math.inf
