"""An estimated law of y given the features x and the prediction μ.

1. The chance of a claim is π = P(y ≠ 0) = 1 − exp(−exp(f₀)), the chance that a Poisson count with
   rate exp(f₀) is not zero. It is 1 where the book has no zeros.
2. Given a claim, a `Family` turns y into a residual r(y; m, s) that rises with y. Its location is
   m = f₁ and its log spread is s = f₂.
3. The `ResidualLaw` T maps the residual to a normal score z = T(r). It is learnt from the
   residuals themselves, so the family need only be roughly right.
4. The skew k = f₃ bends that score: z − k (√(1 + z²) − 1.3545) is standard normal.

Together, for y ≥ 0 and below any policy limit:

    P(Y > y | x) = π (1 − Φ(z − k (√(1 + z²) − 1.3545))),    z = T(r(y; m, s)).

Each f is a sparse `Additive` model in x and μ. f₀ and f₁ also have a slope on a baseline, the
prediction on their own scale, and trees or an `Ensemble` may refine f₀ to f₂. `Support` adds a
lattice or a limit.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr, ndtri

from covermap.distribution.families import Family
from covermap.distribution.support import Support
from covermap.features.encoding import Features, Number, learn_number
from covermap.learners.additive import Additive
from covermap.learners.boosting import Trees
from covermap.learners.ensemble import Ensemble
from covermap.utils.arrays import Floats
from covermap.utils.state import storable

POINT = "(prediction)"
ZERO, LOCATION, SPREAD, SKEW, LIMIT = range(5)  # the columns of a law's parameters
MAX_SKEW = 0.8  # under 1, so that the bent score still rises with y
SPREAD_RANGE = (-9.0, 5.0)  # in logs: from a ten-thousandth of the unit to 150 times it
LOG_RATE_RANGE = (-12, 2.5)  # keeps the chance of a claim 5 in a million away from 0 and 1
_MEAN_BEND = 1.3545  # of sqrt(1 + z²) for a standard normal z


def bend(z: Floats) -> Floats:
    """The change in a normal score that skews it without moving its centre or spread."""
    return np.sqrt(1 + z**2) - _MEAN_BEND


def claim_chance(value: Floats) -> Floats:
    """P(y is not zero) from the log of a claim rate."""
    return -np.expm1(-np.exp(np.clip(value, *LOG_RATE_RANGE)))


@storable("residual-law")
@dataclass(frozen=True, eq=False)
class ResidualLaw:
    """A rising map between residuals and normal scores, carried on straight past its ends."""

    residuals: Floats
    scores: Floats

    @classmethod
    def learn(cls, residuals: Floats) -> ResidualLaw:
        """Knots at evenly spaced normal scores, as far out as about one and a half residuals lie.

        They stop at 3.6, or one in 6,000, which is past any level in use.

        There are n^0.4 of them, a usual rate for a smooth estimate. Each tail goes on at the slope
        of the outer sixth of the knots.
        """
        reach = min(-ndtri(1.5 / (len(residuals) + 5)), 3.6)
        scores = np.linspace(-reach, reach, int(np.clip(len(residuals) ** 0.4, 3, 61)))
        knots = np.quantile(residuals, ndtr(scores), method="median_unbiased") + 1e-6 * scores
        far, back = 1e6, max(len(scores) // 6, 1)
        low = knots[0] - far * (knots[back] - knots[0]) / (scores[back] - scores[0])
        high = knots[-1] + far * (knots[-1] - knots[-1 - back]) / (scores[back] - scores[0])
        return cls(np.r_[low, knots, high], np.r_[-reach - far, scores, reach + far])

    def score(self, residual: Floats) -> Floats:
        return np.asarray(np.interp(residual, self.residuals, self.scores))

    def residual(self, score: Floats) -> Floats:
        return np.asarray(np.interp(score, self.scores, self.residuals))


@storable("law")
@dataclass(frozen=True, eq=False)
class Law:
    """`parameters` gives a row of numbers for each policy, which the other methods then read.

    Attributes:
        point_bins: The prediction's bins, as one more feature.
        claim, location, spread, skew: f₀ to f₃.
        refinements: What is added to f₀, f₁ or f₂, by ZERO, LOCATION and SPREAD.
        location_bins: Where the location was refined, it and its distance from the baseline are
            features of the spread and the skew.
    """

    support: Support
    point_bins: Number
    family: Family
    claim: Additive | None
    location: Additive
    spread: Additive
    skew: Additive
    residual_law: ResidualLaw
    refinements: dict[int, Trees | Ensemble] = field(default_factory=dict)
    location_bins: list[Number] = field(default_factory=list)

    def parameters(self, X: Features, point: Floats) -> Floats:
        """The columns ZERO (1 − π), LOCATION (m), SPREAD (s), SKEW (k) and LIMIT."""
        support = self.support
        X = X.with_number(self.point_bins, point)
        nothing = np.zeros(len(point))
        chance: Floats = nothing + 1
        refined_chance = chance
        if self.claim:
            log_rate = self.claim.predict(X.bins, support.baseline(point) * support.nonnegative)
            chance = claim_chance(log_rate)
            refined_chance = claim_chance(log_rate + self._refinement(ZERO, X))
        baseline = body_baseline(support, point, chance)
        location = self.location.predict(X.bins, baseline) + self._refinement(LOCATION, X)
        X = with_location(X, self.location_bins, location, baseline)
        spread = self.spread.predict(X.bins, nothing) + self._refinement(SPREAD, X)
        skew = self.skew.predict(X.bins, nothing).clip(-MAX_SKEW, MAX_SKEW)
        return np.array(
            [1 - refined_chance, location, spread.clip(*SPREAD_RANGE), skew, support.limits(X)]
        ).T

    def _refinement(self, parameter: int, X: Features) -> Floats | float:
        return self.refinements[parameter].predict(X) if parameter in self.refinements else 0.0

    @property
    def has_masses(self) -> bool:
        """Whether single values have a chance of their own, besides an amount's zero."""
        support = self.support
        has_limit = support.limit != np.inf
        return support.step > 0 or has_limit or (bool(self.claim) and not support.nonnegative)

    def _body_sf(self, parameters: Floats, y: Floats) -> Floats:
        """P(Y > y and Y is not zero), were there no limit."""
        support = self.support
        plain = support.plain(y)
        chance = np.where(y == np.inf, 0, 1 - parameters[:, ZERO])
        rows = np.flatnonzero((plain > (0 if support.nonnegative else -np.inf)) & (y < np.inf))
        _, location, spread, skew, _ = parameters[rows].T
        z = self.residual_law.score(self.family.residual(plain[rows], location, spread))
        chance[rows] *= ndtr(skew * bend(z) - z)
        return chance

    def sf(self, parameters: Floats, y: Floats) -> Floats:
        """P(Y > y) for each row."""
        chance = self._body_sf(parameters, y) + parameters[:, ZERO] * (y < 0)
        return np.where(y >= parameters[:, LIMIT], 0, chance)

    def sf_inclusive(self, parameters: Floats, y: Floats) -> Floats:
        """P(Y >= y) for each row."""
        step = self.support.step
        before = -(self.support.steps_up_to(-y) + 1) * step if step else y
        chance = self._body_sf(parameters, before) + parameters[:, ZERO] * (y <= 0)
        return np.where(y > parameters[:, LIMIT], 0, chance)

    def tail_position(self, parameters: Floats, y: Floats, rng: np.random.Generator) -> Floats:
        """P(Y > y), plus a random part of P(Y = y). It is uniform where the law is right."""
        y = np.maximum(y, 0) if self.support.nonnegative else y
        above = self.sf(parameters, y)
        return np.asarray(above + rng.random(len(y)) * (self.sf_inclusive(parameters, y) - above))

    def coverage(self, parameters: Floats, lower: Floats, upper: Floats) -> Floats:
        """P(lower <= Y <= upper) for each row."""
        return np.maximum(self.sf_inclusive(parameters, lower) - self.sf(parameters, upper), 0)

    def isf(self, parameters: Floats, chance: Floats) -> Floats:
        """The inverse of `sf`: the least y with P(Y > y) <= chance, for each row."""
        zero = parameters[:, ZERO]
        positive = self._body_sf(parameters, np.zeros(len(chance)))
        share = np.where(chance < positive, chance, chance - zero) / (1 - zero)
        is_zero = (chance >= positive) & ((chance < positive + zero) | self.support.nonnegative)
        y = np.where(is_zero, 0, np.where(share <= 0, np.inf, -np.inf))
        rows = np.flatnonzero(~is_zero & (share > 0) & (share < 1))
        _, location, spread, skew, _ = parameters[rows].T
        shifted = -ndtri(share[rows]) - skew * _MEAN_BEND
        z = (shifted + skew * np.sqrt(shifted**2 + 1 - skew**2)) / (1 - skew**2)
        plain = self.family.outcome(self.residual_law.residual(z), location, spread)
        y[rows] = self.support.outcome(plain)
        return np.minimum(y, parameters[:, LIMIT])


def body_baseline(support: Support, point: Floats, chance: Floats) -> Floats:
    """The baseline to the location of an outcome that is not zero; of any outcome, for counts."""
    if support.nonnegative and not support.counts:
        return support.baseline(point) - np.log(chance)
    return support.baseline(point if support.counts else point / chance)


def with_location(X: Features, bins: list[Number], location: Floats, baseline: Floats) -> Features:
    for feature, values in zip(bins, (location, location - baseline), strict=False):
        X = X.with_number(feature, values)
    return X


def with_point(X: Features, point: Floats) -> Features:
    """The features, and the prediction as one more."""
    return X.with_number(learn_number(POINT, point), point)
