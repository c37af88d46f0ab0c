"""An estimated law of y given x: a mass at zero, then location, spread and skew."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr, ndtri

from covermap.core.additive import Additive
from covermap.core.arrays import Floats
from covermap.core.boosting import Trees
from covermap.core.families import Count, Family
from covermap.core.features import Features, Number
from covermap.core.state import storable

POINT = "(prediction)"
ZERO, LOCATION, SPREAD = range(3)  # columns of the parameters; the last is the skew
MOST_SKEW = 0.8
SPREAD_RANGE = (-9.0, 5.0)
_MEAN_BEND = 1.3545  # of sqrt(1 + z²) for a standard normal z


def bend(z: Floats) -> Floats:
    """The change in a normal score that skews it without moving its centre or spread."""
    return np.sqrt(1 + z**2) - _MEAN_BEND


def claim_chance(value: Floats) -> Floats:
    """P(y > 0) from the log of a claim rate."""
    return -np.expm1(-np.exp(np.clip(value, -12, 2.5)))


@storable("scale")
@dataclass(frozen=True)
class Scale:
    """Takes the outcome's unit away, and turns the prediction into a guide to the location."""

    nonnegative: bool
    origin: float
    unit: float
    least_point: float

    def guide(self, point: Floats) -> Floats:
        if self.nonnegative:
            return np.log(np.maximum(point, self.least_point) / self.unit)
        return (point - self.origin) / self.unit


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

    scale: Scale
    point_bins: Number
    family: Family
    claim: Additive | None
    location: Additive
    spread: Additive
    skew: Additive
    residual_law: ResidualLaw
    refinements: dict[int, Trees] = field(default_factory=dict)  # by LOCATION or SPREAD

    def parameters(self, X: Features, point: Floats) -> Floats:
        X, guide = X.with_number(self.point_bins, point), self.scale.guide(point)
        bins, nothing = X.bins, np.zeros(len(point))
        chance = claim_chance(self.claim.predict(bins, guide)) if self.claim else nothing + 1
        size = guide if isinstance(self.family, Count) else guide - np.log(chance)
        location = self.location.predict(bins, size)
        spread = self.spread.predict(bins, nothing)
        skew = self.skew.predict(bins, nothing).clip(-MOST_SKEW, MOST_SKEW)
        parameters = np.array([1 - chance, location, spread, skew])
        for which, trees in self.refinements.items():
            parameters[which] += trees.predict(X)
        parameters[SPREAD] = parameters[SPREAD].clip(*SPREAD_RANGE)
        return parameters.T

    @property
    def counts(self) -> bool:
        return isinstance(self.family, Count)

    def above(self, parameters: Floats, y: Floats) -> Floats:
        """P(Y > y) for each row."""
        least = 0 if self.scale.nonnegative else -np.inf
        chance = np.where(y < least, 1, np.where(y == np.inf, 0, 1 - parameters[:, ZERO]))
        rows = np.flatnonzero((y >= 1 if self.counts else y > least) & (y < np.inf))
        _, location, spread, skew = parameters[rows].T
        plain = (y[rows] - self.scale.origin) / self.scale.unit
        z = self.residual_law.score(self.family.residual(plain, location, spread))
        chance[rows] *= ndtr(skew * bend(z) - z)
        return chance

    def at_least(self, parameters: Floats, y: Floats) -> Floats:
        """P(Y >= y) for each row."""
        chance = self.above(parameters, np.ceil(y) - 1 if self.counts else y)
        return np.where(y <= 0, 1, chance) if self.scale.nonnegative else chance

    def coverage(self, parameters: Floats, lower: Floats, upper: Floats) -> Floats:
        """P(lower <= Y <= upper) for each row."""
        return np.maximum(self.at_least(parameters, lower) - self.above(parameters, upper), 0)

    def exceeded(self, parameters: Floats, chance: Floats) -> Floats:
        """The least y with P(Y > y) <= chance, for each row."""
        share = chance / (1 - parameters[:, ZERO])
        y = np.where(share <= 0, np.inf, 0 if self.scale.nonnegative else -np.inf)
        rows = np.flatnonzero((share > 0) & (share < 1))
        _, location, spread, skew = parameters[rows].T
        shifted = -ndtri(share[rows]) - skew * _MEAN_BEND
        z = (shifted + skew * np.sqrt(shifted**2 + 1 - skew**2)) / (1 - skew**2)
        plain = self.family.outcome(self.residual_law.residual(z), location, spread)
        y[rows] = self.scale.origin + self.scale.unit * plain
        return y
