"""Intervals read off an estimated law of y given x, and then conformalised."""

import numpy as np

from covermap.core.arrays import Floats, Ints
from covermap.core.conformal import conformal_quantile, rows_needed
from covermap.core.law import ZERO
from covermap.core.law_fitting import fit_law
from covermap.intervals.method import Method, Pair, Policies, register_method

BELOW, ABOVE, STEP, LAW = 0, 1, 2, slice(3, None)
MOST_STEP = 0.4  # of α: the shortfall accepted so as not to overshoot by a whole count
TINY = 1e-300


@register_method("distributional")
class Distributional(Method):
    """Each tail has a budget of misses; the score is the budget over the tail's chance at y.

    So q = 1 gives the law's own interval. The budget is α/2 a side, but what the lower tail cannot
    spend, as on a policy that often has no claim, goes to the upper.
    """

    def fit(self, policies: Policies, y: Floats, clusters: Ints) -> None:
        X, everyone = policies.binned(), np.arange(len(y))
        self.encoder = X.encoder
        self.law = fit_law(X, y, policies.point, clusters, everyone, seed=self.design.seed)

    def prepare(self, policies: Policies, alpha: float) -> Floats:
        law = self.law.parameters(policies.binned(self.encoder), policies.point)
        below = np.where(self.design.upper_only | (law[:, ZERO] >= alpha / 2), 0, alpha / 2)
        spent = below
        if self.law.counts:
            spent = 1 - self.law.at_least(law, self.law.exceeded(law, 1 - below))
        return np.c_[below, alpha - spent, np.full(len(law), MOST_STEP * alpha), law]

    def _upper_tail(self, prepared: Floats, y: Floats) -> Floats:
        """P(Y >= y), less part of a count's own chance, so that coverage rounds to the nearest."""
        chance = self.law.at_least(prepared[:, LAW], y)
        if not self.law.counts:
            return chance
        own = chance - self.law.above(prepared[:, LAW], y)
        return chance - np.minimum(own / 2, prepared[:, STEP])

    def scores(self, prepared: Floats, y: Floats) -> Pair:
        lower_tail = 1 - self.law.above(prepared[:, LAW], y)
        return (
            prepared[:, BELOW] / np.maximum(lower_tail, TINY),
            prepared[:, ABOVE] / np.maximum(self._upper_tail(prepared, y), TINY),
        )

    def bounds(self, prepared: Floats, q: Floats) -> Pair:
        law, above = prepared[:, LAW], prepared[:, ABOVE] / q
        lower = self.law.exceeded(law, 1 - prepared[:, BELOW] / q)
        upper = self.law.exceeded(law, above)
        if self.law.counts:
            return lower, upper - (self._upper_tail(prepared, upper) < above)
        # Where many outcomes tie, as at a policy limit, rounding must not shut them out.
        return lower - 1e-12 * np.abs(lower), upper + 1e-12 * np.abs(upper)

    def calibrate(self, prepared: Floats, scores: Floats, alpha: float) -> float:
        """Policies that must be over-covered do not buy under-coverage for the others."""
        q = conformal_quantile(scores, alpha)
        free = scores[prepared[:, LAW][:, ZERO] < 1 - alpha]
        if len(free) >= 5 * rows_needed(alpha):
            q = max(q, conformal_quantile(free, alpha))
        elif len(free) < len(scores):
            q = max(q, 1.0)
        return max(q, 1.0) if self.law.counts else q
