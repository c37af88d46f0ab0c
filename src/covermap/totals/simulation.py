"""Draws of one group's total, from the sums of its policies' terms.

The largest few excesses are drawn one by one: the k-th largest of a Poisson process at the rate λ
is passed with the chance Γₖ / λ, where Γₖ is a sum of k exponential draws. All the rest is one
shifted gamma variable with the right three moments. So the cost does not grow with the group.
Every group uses the same draws, so its range does not depend on the other groups.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import ndtri

from covermap.totals.claims import Residuals
from covermap.utils.arrays import Floats

DRAWS = 6_000  # stratified, they fix a 99.5% bound within a few per cent
LARGEST = 6  # beyond these, the excesses are small enough to sum by moments
MAX_SKEW = 3.0  # Wilson and Hilferty's cube is a poor gamma beyond it


@dataclass(frozen=True, eq=False)
class Draws:
    arrivals: Floats
    spreads: Floats
    body: Floats
    error: Floats
    doubt: Floats
    any_claim: Floats

    @classmethod
    @lru_cache(maxsize=4)
    def make(cls, seed: int) -> Draws:
        rng = np.random.default_rng(seed)
        strata = (np.arange(DRAWS) + 0.5) / DRAWS

        def uniform(count: int) -> Floats:
            return rng.permuted(np.tile(strata, (count, 1)), axis=1)

        arrivals = np.cumsum(-np.log(uniform(LARGEST)), axis=0)
        body, error, doubt = ndtri(uniform(3))
        return cls(arrivals, ndtri(uniform(LARGEST)), body, error, doubt, strata)

    def totals(
        self, sums: Mapping[str, float], law: Residuals, error: float, is_amount: bool
    ) -> Floats:
        """`error` is the variance of the model's relative error for this group."""
        some = -np.expm1(sums["log_no_claim"])
        mean, variance, third = _given_a_claim(sums, some)
        totals = np.zeros(DRAWS)
        if (rate := sums["large"] / some) > 0:
            # The spreads of the policies with a large claim are taken for lognormal.
            spread = sums["large_spread"] / sums["large"]
            ratio = max(sums["large_square"] / sums["large"] / spread**2, 1)
            chances = self.arrivals / rate
            ranks, draws = np.nonzero(chances < 1)  # a small group has few large claims to draw
            excesses = law.doubted_excess(chances[ranks, draws], self.doubt[draws])
            spreads = spread * np.exp(np.sqrt(np.log(ratio)) * self.spreads[ranks, draws])
            totals = totals + np.bincount(draws, spreads * excesses, DRAWS) / np.sqrt(ratio)
            mean, variance, third = (
                moment
                + rate
                * spread**k
                * ratio ** (k * (k - 1) / 2)
                * law.lesser_excesses(chances[-1], k)
                for k, moment in enumerate((mean, variance, third), start=1)
            )
        totals += _shifted_gamma(self.body, mean, variance, third)
        if not is_amount:
            return totals + np.sqrt(error) * sums["at_stake"] * self.error
        sigma = np.sqrt(np.log1p(error))
        factor = np.exp(sigma * self.error - sigma**2 / 2)
        return np.where(self.any_claim < some, np.maximum(totals, 0) * factor, 0)


def _given_a_claim(sums: Mapping[str, float], some: float) -> tuple[Any, Any, Any]:
    """The body's mean, variance and third central moment, given that not all are zeros."""
    mean, none = sums["body"] / some, 1 - some
    variance = max(sums["body_variance"] / some - none * mean**2, 0)
    third = sums["body_third"] / some - 3 * none * mean * variance - none * (1 - 2 * some) * mean**3
    return mean, variance, third


def _shifted_gamma(z: Floats, mean: Floats, variance: Floats, third: Floats) -> Floats:
    """Wilson and Hilferty's cube of a normal z, expanded so that no skew gives z itself."""
    deviation = np.sqrt(variance)
    k = np.clip(third / (deviation * variance + 1e-300), -MAX_SKEW, MAX_SKEW) / 6
    w = z - k
    return np.asarray(mean + deviation * (w * (1 + k * w + (k * w) ** 2 / 3)))
