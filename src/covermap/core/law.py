"""An estimated law of y given x: a mass at zero, then location, spread and skew."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr, ndtri

from covermap.core.additive import Additive
from covermap.core.arrays import Floats
from covermap.core.boosting import Trees
from covermap.core.families import Family
from covermap.core.features import Features, Number
from covermap.core.state import storable
from covermap.core.support import Support

POINT = "(prediction)"
ZERO, LOCATION, SPREAD, SKEW, LIMIT = range(5)  # the columns of a law's parameters
MOST_SKEW = 0.8
SPREAD_RANGE = (-9.0, 5.0)
_MEAN_BEND = 1.3545  # of sqrt(1 + z²) for a standard normal z


def bend(z: Floats) -> Floats:
    """The change in a normal score that skews it without moving its centre or spread."""
    return np.sqrt(1 + z**2) - _MEAN_BEND


def claim_chance(value: Floats) -> Floats:
    """P(y is not zero) from the log of a claim rate."""
    return -np.expm1(-np.exp(np.clip(value, -12, 2.5)))


@storable("residual-law")
@dataclass(frozen=True, eq=False)
class ResidualLaw:
    """A rising map between residuals and normal scores, carried on straight past its ends."""

    residuals: Floats
    scores: Floats

    @classmethod
    def learn(cls, residuals: Floats) -> "ResidualLaw":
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
    """`parameters` gives a row of numbers for each policy, which the other methods then read."""

    support: Support
    point_bins: Number
    family: Family
    claim: Additive | None
    location: Additive
    spread: Additive
    skew: Additive
    residual_law: ResidualLaw
    refinements: dict[int, Trees] = field(default_factory=dict)  # by LOCATION or SPREAD

    def parameters(self, X: Features, point: Floats) -> Floats:
        support, X = self.support, X.with_number(self.point_bins, point)
        bins, nothing = X.bins, np.zeros(len(point))
        chance: Floats = nothing + 1
        if self.claim:
            guide = support.guide(point) if support.nonnegative else nothing
            chance = claim_chance(self.claim.predict(bins, guide))
        location = self.location.predict(bins, body_guide(support, point, chance))
        spread = self.spread.predict(bins, nothing)
        skew = self.skew.predict(bins, nothing).clip(-MOST_SKEW, MOST_SKEW)
        parameters = np.array([1 - chance, location, spread, skew, support.limits(X)])
        for which, trees in self.refinements.items():
            parameters[which] += trees.predict(X)
        parameters[SPREAD] = parameters[SPREAD].clip(*SPREAD_RANGE)
        return parameters.T

    @property
    def has_masses(self) -> bool:
        """Whether single values have a chance of their own, besides an amount's zero."""
        support = self.support
        has_limit = support.limit != np.inf
        return support.step > 0 or has_limit or (bool(self.claim) and not support.nonnegative)

    def _body_above(self, parameters: Floats, y: Floats) -> Floats:
        """P(Y > y and Y is not zero), were there no limit."""
        support = self.support
        plain = support.plain(y)
        chance = np.where(y == np.inf, 0, 1 - parameters[:, ZERO])
        rows = np.flatnonzero((plain > (0 if support.nonnegative else -np.inf)) & (y < np.inf))
        _, location, spread, skew, _ = parameters[rows].T
        z = self.residual_law.score(self.family.residual(plain[rows], location, spread))
        chance[rows] *= ndtr(skew * bend(z) - z)
        return chance

    def above(self, parameters: Floats, y: Floats) -> Floats:
        """P(Y > y) for each row."""
        chance = self._body_above(parameters, y) + parameters[:, ZERO] * (y < 0)
        return np.where(y >= parameters[:, LIMIT], 0, chance)

    def at_least(self, parameters: Floats, y: Floats) -> Floats:
        """P(Y >= y) for each row."""
        step = self.support.step
        before = -(self.support.steps_up_to(-y) + 1) * step if step else y
        chance = self._body_above(parameters, before) + parameters[:, ZERO] * (y <= 0)
        return np.where(y > parameters[:, LIMIT], 0, chance)

    def coverage(self, parameters: Floats, lower: Floats, upper: Floats) -> Floats:
        """P(lower <= Y <= upper) for each row."""
        return np.maximum(self.at_least(parameters, lower) - self.above(parameters, upper), 0)

    def exceeded(self, parameters: Floats, chance: Floats) -> Floats:
        """The least y with P(Y > y) <= chance, for each row."""
        zero, positive = parameters[:, ZERO], self._body_above(parameters, np.zeros(len(chance)))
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


def body_guide(support: Support, point: Floats, chance: Floats) -> Floats:
    """The guide to the location of an outcome that is not zero; of any outcome, for counts."""
    if support.nonnegative and not support.counts:
        return support.guide(point) - np.log(chance)
    return support.guide(point if support.counts else point / chance)
