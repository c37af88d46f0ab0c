"""Large losses as actuaries treat them: capped, with the excess spread back as a load.

    loaded = min(y, cap) × Σy / Σ min(y, cap)

The total is kept, and the luck of a few claims no longer decides where it falls. That is fair only
where large losses come in proportion to the others, which `contradict` tests.
"""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from covermap.stats.binomial import Z_95
from covermap.stats.clustered import cluster_totals
from covermap.stats.mean_bounds import count_claims, estimate_mean, shocks
from covermap.stats.target import TargetKind
from covermap.utils.arrays import Bools, Floats, Ints
from covermap.utils.errors import InputError

AMOUNTS = ("cost", "severity")  # the kinds of target that have large losses
CAPPED_SHARE = 0.01  # of the claims: the customary 99th percentile
MIN_CAPPED = 3  # claims, so that a small book's cap is not just its largest claim
# The default cap of a policy is at least this many times its prediction. Otherwise, where sizes
# differ widely, it would take the ordinary outcomes of the large policies for bad luck.
MIN_MULTIPLE = 5


@dataclass(frozen=True, eq=False)
class LargeLosses:
    """Outcomes with and without the cap, which is infinite where there is none."""

    y: Floats
    capped: Floats
    cap: float

    @classmethod
    def of(
        cls, y: Floats, expected: Floats, kind: TargetKind, cap: float | None = None
    ) -> LargeLosses:
        """A given cap holds for every policy. By default, only amounts are capped."""
        if cap is not None:
            capped = np.minimum(y, cap)
        elif kind in AMOUNTS and np.sum(y > 0) > 2 * MIN_CAPPED:
            claims = y[y > 0]
            share = max(CAPPED_SHARE, MIN_CAPPED / len(claims))
            cap = float(f"{np.quantile(claims, 1 - share):.2g}")  # round, and nobody's own claim
            capped = np.minimum(y, np.maximum(cap, MIN_MULTIPLE * expected))
        else:
            return cls(y, y, np.inf)
        return cls(y, capped, cap) if capped.sum() > 0 else cls(y, y, np.inf)

    @cached_property
    def is_large(self) -> Bools:
        return self.y > self.capped

    @cached_property
    def load(self) -> float:
        """The excess, as a share of the capped total."""
        return float(self.y.sum() / self.capped.sum() - 1) if self.is_large.any() else 0.0

    @cached_property
    def loaded(self) -> Floats:
        return self.capped * (1 + self.load)

    def contradict(self, weight: Floats) -> bool:
        """Whether large losses are clearly rarer where the weight is high than the load assumes.

        If so, a finding that Σ weight × y is high may be owed to the load, and must be tested
        without it. Their count is taken for Poisson, with a mean in proportion to capped claims.
        """
        if not self.is_large.any():
            return False
        due = np.maximum(self.capped, 0)
        due = due * self.is_large.sum() / due.sum()
        centred = weight - np.average(weight, weights=due)
        return bool(centred[self.is_large].sum() < -Z_95 * np.sqrt(due @ centred**2))

    def level_bounds(self, clusters: Ints) -> tuple[float, float]:
        """How far the luck of large losses may have moved the total: 95% bounds on a factor."""
        if not self.is_large.any():
            return 1.0, 1.0
        excess = self.y - self.capped
        _, shock = shocks(cluster_totals(excess, clusters), count_claims(excess, clusters))
        bounds = estimate_mean(excess, clusters, 0, shock)
        low, high = (self.capped.mean() + np.array([bounds.low, bounds.high])) / self.y.mean()
        return float(low), float(high)


def check_cap(cap: float | None) -> None:
    if cap is not None and not (isinstance(cap, Real) and cap > 0):
        raise InputError(f"cap is an amount above zero, or infinity for no cap; got {cap!r}.")
