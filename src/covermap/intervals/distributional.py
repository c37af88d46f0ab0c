"""Intervals read off an estimated law of y given x, and then conformalised."""

import numpy as np
from scipy.special import ndtr, ndtri

from covermap.core.arrays import Bools, Floats, Ints
from covermap.core.boosting import Trees
from covermap.core.conformal import conformal_quantile, rows_needed
from covermap.core.families import TAIL
from covermap.core.features import Features
from covermap.core.folds import sample
from covermap.core.law import ZERO
from covermap.core.law_fitting import fit_law
from covermap.core.refinement import MOST_ROWS, refine
from covermap.intervals.method import Method, Pair, Policies, register_method

BELOW, ABOVE, STEP, LAW = 0, 1, 2, slice(3, None)
MOST_STEP = 0.4  # of α: the shortfall accepted so as not to overshoot by a whole count
LEAST_MISSES = 100
TINY = 1e-300


@register_method("distributional")
class Distributional(Method):
    """Each tail has a budget of misses; the score is the budget over the tail's chance at y.

    So q = 1 gives the law's own interval. The budget is α/2 a side, but what one tail cannot
    spend, as on a policy that often has no claim or reaches its limit, goes to the other.
    """

    def fit(self, policies: Policies, y: Floats, clusters: Ints) -> None:
        X, everyone = policies.binned(), np.arange(len(y))
        self.encoder = X.encoder
        self.law = fit_law(X, y, policies.point, clusters, everyone, seed=self.design.seed)
        self.shifts: dict[tuple[float, int], Trees] = {}
        if not self.law.has_masses:
            self._fit_shifts(X, y, policies.point, clusters)

    def _fit_shifts(self, X: Features, y: Floats, point: Floats, clusters: Ints) -> None:
        """Where the law's shape is wrong, learn how far to move each budget, in normal scores."""
        rows = sample(np.arange(len(y)), MOST_ROWS, self.design.seed)
        X, y, point, clusters = X.take(rows), y[rows], point[rows], clusters[rows]
        law, X = self.law.parameters(X, point), X.with_number(self.law.point_bins, point)
        tails = {BELOW: 1 - self.law.above(law, y), ABOVE: self.law.at_least(law, y)}
        for alpha in self.design.alphas:
            budgets = self._budgets(law, alpha)
            for side, tail in tails.items():
                used = np.flatnonzero(_movable(budgets, side))
                budget = budgets[used, side]
                if budget.sum() < LEAST_MISSES:
                    continue
                excess = ndtri(tail[used].clip(TAIL, 1 - TAIL)) - ndtri(budget)
                level = float(budget.mean())
                trees = refine(
                    X.take(used),
                    excess,
                    level - (excess < 0),
                    clusters[used],
                    self.design.seed,
                    objective="quantile",
                    alpha=level,
                    min_data_in_leaf=int(8 / level),
                )
                if trees:
                    self.shifts[alpha, side] = trees

    def prepare(self, policies: Policies, alpha: float) -> Floats:
        X = policies.binned(self.encoder)
        prepared = self._budgets(self.law.parameters(X, policies.point), alpha)
        for side in (BELOW, ABOVE):
            if trees := self.shifts.get((alpha, side)):
                shift = trees.predict(X.with_number(self.law.point_bins, policies.point))
                moved = ndtr(ndtri(prepared[:, side]) + shift)
                prepared[:, side] = np.where(_movable(prepared, side), moved, prepared[:, side])
        return prepared

    def _budgets(self, parameters: Floats, alpha: float) -> Floats:
        law, upper_only = self.law, self.design.upper_only
        holds_zero = (parameters[:, ZERO] >= alpha / 2) & law.support.nonnegative
        below = np.where(upper_only | holds_zero, 0, alpha / 2)
        above: Floats = alpha - below
        if law.has_masses:
            above = alpha - 1 + law.at_least(parameters, law.exceeded(parameters, 1 - below))
        if law.has_masses and not (law.support.step or upper_only):
            spent = law.above(parameters, law.exceeded(parameters, above))
            below = np.where(holds_zero, 0, np.maximum(below, alpha - spent))
            above = np.where(spent > 0, above, TAIL)  # a bound at the limit stays there, whatever q
        return np.c_[below, above, np.full(len(below), MOST_STEP * alpha), parameters]

    def _upper_tail(self, prepared: Floats, y: Floats) -> Floats:
        """P(Y >= y), less part of a count's own chance, so that coverage rounds to the nearest."""
        chance, support = self.law.at_least(prepared[:, LAW], y), self.law.support
        if not support.step:
            return chance
        own = chance - self.law.above(prepared[:, LAW], -support.steps_up_to(-y) * support.step)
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
        if step := self.law.support.step:
            upper = upper - step * (self._upper_tail(prepared, upper) < above)
        return _outward(lower, -1), _outward(upper, 1)

    def calibrate(self, prepared: Floats, scores: Floats, alpha: float) -> float:
        """Policies that must be over-covered do not buy under-coverage for the others."""
        q = conformal_quantile(scores, alpha)
        free = scores[prepared[:, LAW][:, ZERO] < 1 - alpha]
        if len(free) >= 5 * rows_needed(alpha):
            q = max(q, conformal_quantile(free, alpha))
        elif len(free) < len(scores):
            q = max(q, 1.0)
        return max(q, 1.0) if self.law.support.step else q


def _outward(bound: Floats, sign: int) -> Floats:
    """Where many outcomes tie, rounding must not shut them out. Whole numbers are exact."""
    return np.where(bound == np.round(bound), bound, bound * (1 + 1e-12 * sign * np.sign(bound)))


def _movable(prepared: Floats, side: int) -> Bools:
    """A bound at or near zero is set by the chance of a claim, not by the law's shape."""
    budget, claim = prepared[:, side], 1 - prepared[:, LAW][:, ZERO]
    return np.asarray((budget > 0) & (claim > 2 * budget))
