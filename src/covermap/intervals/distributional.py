"""Intervals read off an estimated law of y given x, and then conformalised."""

import numpy as np
from scipy.special import ndtr, ndtri

from covermap.distribution.families import TAIL
from covermap.distribution.fitting import fit_law
from covermap.distribution.law import LOCATION, SPREAD, ZERO
from covermap.features.encoding import Features, learn_number
from covermap.intervals.method import Method, Pair, Policies, register_method
from covermap.intervals.tail_shifts import fit_tail_shift
from covermap.learners.boosting import Trees
from covermap.learners.ensemble import Ensemble
from covermap.stats.conformal import conformal_quantile, rows_needed, weights_of
from covermap.utils.arrays import Bools, Floats, Ints
from covermap.utils.folds import repeated

BELOW, ABOVE, STEP, LAW = 0, 1, 2, slice(3, None)
# Of α: the shortfall accepted so as not to overshoot by a whole count. It is never material.
MAX_STEP = 0.2

TINY = 1e-300
_TAIL_FEATURES = {"location": LOCATION, "spread": SPREAD}


@register_method("distributional")
class Distributional(Method):
    """Each tail has a budget of misses; the score is the budget over the tail's chance at y.

    So q = 1 gives the law's own interval. The budget is α/2 a side, but what one tail cannot
    spend, as on a policy that often has no claim or reaches its limit, goes to the other.
    Where the training rows show that a tail is missed too often or too seldom, its budget moves.
    """

    def fit(self, policies: Policies, y: Floats, clusters: Ints) -> None:
        X, design = policies.binned(), self.design
        fitted = fit_law(
            X,
            y,
            policies.point,
            clusters,
            np.arange(len(y)),
            kind=design.kind,
            ensembles=True,
            seed=design.seed,
        )
        self.encoder, self.law, self.max_step = X.encoder, fitted.law, MAX_STEP
        rows = fitted.rows
        parameters = fitted.parameters(X, policies.point)
        self.parameter_bins = [
            learn_number(f"({name})", parameters[:, column])
            for name, column in _TAIL_FEATURES.items()
        ]
        X = self._tail_features(X.take(rows), policies.point[rows], parameters)
        above = self.law.tail_position(parameters, y[rows], np.random.default_rng(design.seed))
        self.shifts: dict[tuple[float, int], Trees | Ensemble] = {}
        for alpha in design.alphas:
            budgets = self._budgets(parameters, alpha)
            for side, tail in ((BELOW, 1 - above), (ABOVE, above)):
                used = np.flatnonzero(_movable(budgets, side))
                ids = repeated(clusters[rows], used)
                if shift := fit_tail_shift(
                    X.take(used),
                    tail[used],
                    budgets[used, side],
                    ids,
                    design.seed + side,
                    is_rich=LOCATION in self.law.refinements,
                ):
                    self.shifts[alpha, side] = shift

    def _tail_features(self, X: Features, point: Floats, parameters: Floats) -> Features:
        X = X.with_number(self.law.point_bins, point)
        for bins, column in zip(self.parameter_bins, _TAIL_FEATURES.values(), strict=False):
            X = X.with_number(bins, parameters[:, column])
        return X

    def prepare(self, policies: Policies, alpha: float) -> Floats:
        X = policies.binned(self.encoder)
        prepared = self._budgets(self.law.parameters(X, policies.point), alpha)
        for side in (BELOW, ABOVE):
            if trees := self.shifts.get((alpha, side)):
                shift = trees.predict(self._tail_features(X, policies.point, prepared[:, LAW]))
                moved = ndtr(ndtri(prepared[:, side]) + shift)
                prepared[:, side] = np.where(_movable(prepared, side), moved, prepared[:, side])
        return prepared

    def _budgets(self, parameters: Floats, alpha: float) -> Floats:
        law, upper_only = self.law, self.design.upper_only
        holds_zero = (parameters[:, ZERO] >= alpha / 2) & law.support.nonnegative
        below = np.where(upper_only | holds_zero, 0, alpha / 2)
        above: Floats = alpha - below
        if law.has_masses:
            above = alpha - 1 + law.sf_inclusive(parameters, law.isf(parameters, 1 - below))
        if law.has_masses and not (law.support.step or upper_only):
            spent = law.sf(parameters, law.isf(parameters, above))
            below = np.where(holds_zero, 0, np.maximum(below, alpha - spent))
            above = np.where(spent > 0, above, TAIL)  # a bound at the limit stays there, whatever q
        return np.c_[below, above, np.full(len(below), self.max_step * alpha), parameters]

    def _upper_tail(self, prepared: Floats, y: Floats) -> Floats:
        """P(Y >= y), less part of a count's own chance, so that coverage rounds to the nearest."""
        chance = self.law.sf_inclusive(prepared[:, LAW], y)
        support = self.law.support
        if not support.step:
            return chance
        own = chance - self.law.sf(prepared[:, LAW], -support.steps_up_to(-y) * support.step)
        return chance - np.minimum(own / 2, prepared[:, STEP])

    def scores(self, prepared: Floats, y: Floats) -> Pair:
        lower_tail = 1 - self.law.sf(prepared[:, LAW], y)
        return (
            prepared[:, BELOW] / np.maximum(lower_tail, TINY),
            prepared[:, ABOVE] / np.maximum(self._upper_tail(prepared, y), TINY),
        )

    def bounds(self, prepared: Floats, q: Floats) -> Pair:
        law, above = prepared[:, LAW], prepared[:, ABOVE] / q
        lower = self.law.isf(law, 1 - prepared[:, BELOW] / q)
        upper = self.law.isf(law, above)
        if step := self.law.support.step:
            upper = upper - step * (self._upper_tail(prepared, upper) < above)
        return _outward(lower, -1), _outward(upper, 1)

    def calibrate(
        self, prepared: Floats, scores: Floats, alpha: float, weights: Floats | None = None
    ) -> float:
        """Policies that must be over-covered do not buy under-coverage for the others."""
        q = conformal_quantile(scores, alpha, weights)
        free = np.flatnonzero(prepared[:, LAW][:, ZERO] < 1 - alpha)
        if len(free) >= 5 * rows_needed(alpha):
            q = max(q, conformal_quantile(scores[free], alpha, weights_of(weights, free)))
        elif len(free) < len(scores):
            q = max(q, 1.0)
        return max(q, 1.0) if self.law.support.step else q


def _outward(bound: Floats, sign: int) -> Floats:
    """Where many outcomes tie, rounding must not shut them out. Whole numbers are exact."""
    return np.where(bound == np.round(bound), bound, bound * (1 + 1e-12 * sign * np.sign(bound)))


def _movable(prepared: Floats, side: int) -> Bools:
    """A bound at or near zero is set by the chance of a claim, not by the law's shape."""
    budget, claim = prepared[:, side], 1 - prepared[:, LAW][:, ZERO]
    return np.asarray((budget > TAIL) & (claim > 2 * budget))
