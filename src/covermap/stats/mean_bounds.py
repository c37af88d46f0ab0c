"""Confidence bounds on a mean that the luck of the large claims does not fool.

A t-test trusts the rows to show their own tail. These bounds are Owen's empirical likelihood with
one more value allowed: a shock c, as bad as the tails make plausible. For cluster totals v₁ … vₙ,

    upper = max Σ pᵢ vᵢ + p₀ c    subject to    Σ pᵢ + p₀ = 1,  −2 Σ log(n pᵢ) ≤ t²,

where t is Student's quantile at the level. On normal values this is the t bound.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from covermap.stats.clustered import cluster_totals
from covermap.utils.arrays import Floats, Ints

MIN_CLAIMS = 20  # with fewer, no tail can be fitted, and the bounds are infinite
TAIL_ROWS = 30  # the largest values, which give Hill's index within a fifth
# A shock is met once in this many samples of the same size. Half the true price then beats twice it
# in under 5% of simulated books; see docs/benchmarks.md.
RETURN_PERIOD = 15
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
    rank = 1 / (RETURN_PERIOD * share)
    k = min(TAIL_ROWS, len(excess) // 3, claims // 3)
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
    centred = (values - mean) / reach
    r = stdtrit(n - 1, level) ** 2 / (2 * n)

    def bound(log_nu: float) -> float:
        nu = math.exp(log_nu)
        return -nu * math.expm1(np.log1p(-centred / nu).mean() - r)

    far = math.log(2 + 2 * centred.std() / math.sqrt(r))
    best = minimize_scalar(bound, bounds=(1e-9, far), options={"xatol": 1e-3})
    return mean + reach * float(best.fun)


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
    low = -upper_bound(-totals, -floor, level)
    high = upper_bound(totals, ceiling, level)
    per_row = len(totals) / len(values)
    return Estimate(float(values.mean()), low * per_row, high * per_row)
