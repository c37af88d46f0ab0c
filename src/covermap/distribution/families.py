"""Two-parameter families for the part of an outcome that is not zero.

A family supplies the scores that fit its location and spread, and a residual that rises with y.
The law of that residual is then learnt from the data, so a family need only be roughly right.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from scipy import special

from covermap.utils.arrays import Floats
from covermap.utils.state import storable

TAIL = 1e-12  # the least chance that is told from zero
# Scores are cut at about ten standard deviations, or one huge claim would set its segment's law.
MAX_GAMMA_SCORE, MAX_SPREAD_SCORE = 8, 20
Scores = tuple[Floats, Floats]  # gradient of the log likelihood, and Fisher information


class Family(Protocol):
    """Each `_scores` gives, by row, ∂ log-likelihood / ∂ parameter and the Fisher information.

    `residual` rises with y, and `outcome` is its inverse.
    """

    def location_scores(self, y: Floats, location: Floats, spread: Floats) -> Scores: ...
    def spread_scores(self, y: Floats, location: Floats, spread: Floats) -> Scores: ...
    def residual(self, y: Floats, location: Floats, spread: Floats) -> Floats: ...
    def outcome(self, residual: Floats, location: Floats, spread: Floats) -> Floats: ...


def _normal_score(probability: Floats) -> Floats:
    return np.asarray(special.ndtri(np.clip(probability, TAIL, 1 - TAIL)))


@storable("student-family")
@dataclass(frozen=True)
class Student:
    """y, or log y, is m + exp(s) t, where t is Student's with ν = `freedom`.

    With r = (y − m) / exp(s), the log-likelihood is −(ν + 1)/2 log(1 + r²/ν) − s + const. Its
    scores are bounded in r, so one outlier moves little.
    """

    logged: bool
    freedom: float

    def residual(self, y: Floats, location: Floats, spread: Floats) -> Floats:
        return ((np.log(y) if self.logged else y) - location) * np.exp(-spread)

    def outcome(self, residual: Floats, location: Floats, spread: Floats) -> Floats:
        value = location + residual * np.exp(spread)
        return np.exp(np.minimum(value, 700)) if self.logged else value

    def location_scores(self, y: Floats, location: Floats, spread: Floats) -> Scores:
        r = self.residual(y, location, spread)
        nu = self.freedom
        precision = np.exp(-spread)
        return (nu + 1) * r / (nu + r**2) * precision, (nu + 1) / (nu + 3) * precision**2

    def spread_scores(self, y: Floats, location: Floats, spread: Floats) -> Scores:
        squared = self.residual(y, location, spread) ** 2
        nu = self.freedom
        return (nu + 1) * squared / (nu + squared) - 1, np.full(len(y), 2 * nu / (nu + 3))

    def log_likelihood(self, y: Floats, location: Floats, spread: Floats) -> float:
        r, nu = self.residual(y, location, spread), self.freedom
        constant = -special.betaln(nu / 2, 0.5) - np.log(nu) / 2
        jacobian = spread + np.log(y) if self.logged else spread
        return float(np.mean(constant - (nu + 1) / 2 * np.log1p(r**2 / nu) - jacobian))


@storable("gamma-family")
@dataclass(frozen=True)
class Gamma:
    """y > 0 with mean exp(m) and coefficient of variation exp(s), so shape a = exp(−2s).

    With u = y / exp(m), the log-likelihood is a log(a u) − a u − log Γ(a) − log y. The residual is
    the normal score Φ⁻¹(F(y)). The skew follows the spread, unlike a log-normal's.
    """

    def residual(self, y: Floats, location: Floats, spread: Floats) -> Floats:
        shape = np.exp(-2 * spread)
        return _normal_score(special.gammainc(shape, shape * y * np.exp(-location)))

    def outcome(self, residual: Floats, location: Floats, spread: Floats) -> Floats:
        shape = np.exp(-2 * spread)
        # The inverse is slow, and many rows ask for the same one.
        places, pairs = pd.factorize(
            np.ravel(shape + 1j * special.ndtr(residual)), use_na_sentinel=False
        )
        inverse = special.gammaincinv(pairs.real, pairs.imag)[places]
        value = inverse.reshape(np.broadcast(shape, residual).shape) * np.exp(location) / shape
        return np.where(residual >= -special.ndtri(TAIL) - 1e-3, np.inf, value)

    def location_scores(self, y: Floats, location: Floats, spread: Floats) -> Scores:
        shape = np.exp(-2 * spread)
        return np.minimum(
            shape * (y * np.exp(-location) - 1), MAX_GAMMA_SCORE + 6 * np.sqrt(shape)
        ), shape

    def spread_scores(self, y: Floats, location: Floats, spread: Floats) -> Scores:
        shape, ratio = np.exp(-2 * spread), y * np.exp(-location)
        excess = ratio - 1 - np.log(ratio) + 2 * spread + special.digamma(shape)
        # The information is within 2% of its trigamma form, at a tenth of the cost.
        return np.minimum(2 * shape * excess, MAX_SPREAD_SCORE), 2 + 2 / (1 + 2.4 * shape)

    def log_likelihood(self, y: Floats, location: Floats, spread: Floats) -> float:
        shape = np.exp(-2 * spread)
        scaled = shape * y * np.exp(-location)
        return float(np.mean(shape * np.log(scaled) - scaled - special.gammaln(shape) - np.log(y)))


@storable("count-family")
@dataclass(frozen=True)
class Count:
    """Counts with mean λ = exp(m) and variance φλ, where φ = exp(2s).

    The law is negative binomial for φ > 1 and binomial for φ < 1. It is fitted to all counts by
    quasi-likelihood: (y − λ)/φ for m, and the squared residual for s. Its residual is the normal
    score of a count that is known to be above zero.
    """

    def location_scores(self, y: Floats, location: Floats, spread: Floats) -> Scores:
        mean, precision = np.exp(location), np.exp(-2 * spread)
        return (y - mean) * precision, mean * precision

    def spread_scores(self, y: Floats, location: Floats, spread: Floats) -> Scores:
        mean, ratio = np.exp(location), np.exp(2 * spread)
        # The part of a squared residual that the residual itself explains says nothing of spread.
        # That part is (2φ − 1)(y − λ), from the third cumulant; `noise` is the variance left.
        excess = ((y - mean) ** 2 - (2 * ratio - 1) * (y - mean)) / (mean * ratio) - 1
        noise = 2 + 2 * np.maximum(ratio - 1, 0) / mean
        return np.minimum(2 * excess / noise, MAX_SPREAD_SCORE), 4 / noise

    def _survival(self, y: Floats, location: Floats, spread: Floats) -> Floats:
        """P(Y > y), which for both laws is an incomplete beta function."""
        ratio = np.exp(2 * np.where(np.abs(spread) < 1e-4, 1e-4, spread))
        size = np.exp(location) / np.abs(ratio - 1)
        above = np.floor(np.minimum(y, 1e15)) + 1
        size = np.where(ratio > 1, size, np.maximum(size, 1) - above + 1)
        chance = np.abs(1 - ratio) / np.maximum(ratio, 1)
        return np.where(size > 0, special.betainc(above, np.maximum(size, TAIL), chance), 0)

    def residual(self, y: Floats, location: Floats, spread: Floats) -> Floats:
        any_claim = self._survival(np.zeros(len(y)), location, spread)
        return -_normal_score(self._survival(y, location, spread) / any_claim)

    def outcome(self, residual: Floats, location: Floats, spread: Floats) -> Floats:
        """The least count whose residual reaches the given one, by doubling and then halving."""
        reachable = residual < -special.ndtri(TAIL) - 1e-3
        short = np.zeros(len(residual))
        enough = np.full(len(residual), np.inf)
        while len(rows := np.flatnonzero(reachable & (enough - short > 1) & (short < 1e14))):
            trial = np.minimum(2 * short[rows] + 1, np.floor((short[rows] + enough[rows]) / 2))
            reached = self.residual(trial, location[rows], spread[rows]) >= residual[rows]
            enough[rows[reached]], short[rows[~reached]] = trial[reached], trial[~reached]
        return enough
