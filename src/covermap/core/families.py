"""Two-parameter families for the part of an outcome that is not zero.

A family supplies the scores that fit its location and spread, and a residual that rises with y.
The law of that residual is then learnt from the data, so a family need only be roughly right.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import special

from covermap.core.arrays import Floats
from covermap.core.state import storable

TAIL = 1e-12
Scores = tuple[Floats, Floats]  # gradient of the log likelihood, and Fisher information


class Family(Protocol):
    def location_scores(self, y: Floats, location: Floats, spread: Floats) -> Scores: ...
    def spread_scores(self, y: Floats, location: Floats, spread: Floats) -> Scores: ...
    def residual(self, y: Floats, location: Floats, spread: Floats) -> Floats: ...
    def outcome(self, residual: Floats, location: Floats, spread: Floats) -> Floats: ...


def _normal_score(probability: Floats) -> Floats:
    return np.asarray(special.ndtri(np.clip(probability, TAIL, 1 - TAIL)))


@storable("student-family")
@dataclass(frozen=True)
class Student:
    """y, or its log, is location + exp(spread) × t. Its scores resist outliers."""

    logged: bool
    freedom: float

    def residual(self, y: Floats, location: Floats, spread: Floats) -> Floats:
        return ((np.log(y) if self.logged else y) - location) * np.exp(-spread)

    def outcome(self, residual: Floats, location: Floats, spread: Floats) -> Floats:
        value = location + residual * np.exp(spread)
        return np.exp(np.minimum(value, 700)) if self.logged else value

    def location_scores(self, y: Floats, location: Floats, spread: Floats) -> Scores:
        r, nu, precision = self.residual(y, location, spread), self.freedom, np.exp(-spread)
        return (nu + 1) * r / (nu + r**2) * precision, (nu + 1) / (nu + 3) * precision**2

    def spread_scores(self, y: Floats, location: Floats, spread: Floats) -> Scores:
        squared, nu = self.residual(y, location, spread) ** 2, self.freedom
        return (nu + 1) * squared / (nu + squared) - 1, np.full(len(y), 2 * nu / (nu + 3))

    def log_likelihood(self, y: Floats, location: Floats, spread: Floats) -> float:
        r, nu = self.residual(y, location, spread), self.freedom
        constant = -special.betaln(nu / 2, 0.5) - np.log(nu) / 2
        jacobian = spread + np.log(y) if self.logged else spread
        return float(np.mean(constant - (nu + 1) / 2 * np.log1p(r**2 / nu) - jacobian))


@storable("gamma-family")
@dataclass(frozen=True)
class Gamma:
    """Mean exp(location) and coefficient of variation exp(spread): the skew follows the spread."""

    def residual(self, y: Floats, location: Floats, spread: Floats) -> Floats:
        shape = np.exp(-2 * spread)
        return _normal_score(special.gammainc(shape, shape * y * np.exp(-location)))

    def outcome(self, residual: Floats, location: Floats, spread: Floats) -> Floats:
        shape = np.exp(-2 * spread)
        value = special.gammaincinv(shape, special.ndtr(residual)) * np.exp(location) / shape
        return np.where(residual >= -special.ndtri(TAIL) - 1e-3, np.inf, value)

    def location_scores(self, y: Floats, location: Floats, spread: Floats) -> Scores:
        shape = np.exp(-2 * spread)
        return np.minimum(shape * (y * np.exp(-location) - 1), 8 + 6 * np.sqrt(shape)), shape

    def spread_scores(self, y: Floats, location: Floats, spread: Floats) -> Scores:
        shape, ratio = np.exp(-2 * spread), y * np.exp(-location)
        excess = ratio - 1 - np.log(ratio) + 2 * spread + special.digamma(shape)
        # The information is within 2% of its trigamma form, at a tenth of the cost.
        return np.minimum(2 * shape * excess, 20), 2 + 2 / (1 + 2.4 * shape)

    def log_likelihood(self, y: Floats, location: Floats, spread: Floats) -> float:
        shape = np.exp(-2 * spread)
        scaled = shape * y * np.exp(-location)
        return float(np.mean(shape * np.log(scaled) - scaled - special.gammaln(shape) - np.log(y)))


@storable("count-family")
@dataclass(frozen=True)
class Count:
    """Mean exp(location), variance exp(2 × spread) times that: negative binomial or binomial.

    It is fitted to all counts; its residual is for a count known to be above zero.
    """

    def location_scores(self, y: Floats, location: Floats, spread: Floats) -> Scores:
        mean, precision = np.exp(location), np.exp(-2 * spread)
        return (y - mean) * precision, mean * precision

    def spread_scores(self, y: Floats, location: Floats, spread: Floats) -> Scores:
        mean, ratio = np.exp(location), np.exp(2 * spread)
        # The part of a squared residual that the residual itself explains says nothing of spread.
        excess = ((y - mean) ** 2 - (2 * ratio - 1) * (y - mean)) / (mean * ratio) - 1
        noise = 2 + 2 * np.maximum(ratio - 1, 0) / mean
        return np.minimum(2 * excess / noise, 20), 4 / noise

    def _survival(self, y: Floats, location: Floats, spread: Floats) -> Floats:
        ratio = np.exp(2 * np.where(np.abs(spread) < 1e-4, 1e-4, spread))
        size, above = np.exp(location) / np.abs(ratio - 1), np.floor(np.minimum(y, 1e15)) + 1
        size = np.where(ratio > 1, size, np.maximum(size, 1) - above + 1)
        chance = np.abs(1 - ratio) / np.maximum(ratio, 1)
        return np.where(size > 0, special.betainc(above, np.maximum(size, TAIL), chance), 0)

    def residual(self, y: Floats, location: Floats, spread: Floats) -> Floats:
        any_claim = self._survival(np.zeros(len(y)), location, spread)
        return -_normal_score(self._survival(y, location, spread) / any_claim)

    def outcome(self, residual: Floats, location: Floats, spread: Floats) -> Floats:
        """The least count whose residual reaches the given one, by doubling and then halving."""
        reachable = residual < -special.ndtri(TAIL) - 1e-3
        short, enough = np.zeros(len(residual)), np.full(len(residual), np.inf)
        while len(rows := np.flatnonzero(reachable & (enough - short > 1) & (short < 1e14))):
            trial = np.minimum(2 * short[rows] + 1, np.floor((short[rows] + enough[rows]) / 2))
            reached = self.residual(trial, location[rows], spread[rows]) >= residual[rows]
            enough[rows[reached]], short[rows[~reached]] = trial[reached], trial[~reached]
        return enough
