"""The generalised Pareto law of excesses over a high threshold."""

from dataclasses import dataclass

import numpy as np
from scipy.special import exprel, softmax

from covermap.utils.arrays import Floats
from covermap.utils.state import storable

GRID = 40  # values of θ; Zhang and Stephens use 20 + √n
PRIOR_INDEX, PRIOR_WEIGHT = 0.3, 10  # a usual tail for claims, worth this many of them
INDEX_RANGE = (-0.5, 0.85)  # from 1 upwards there is no mean


@storable("pareto-tail")
@dataclass(frozen=True)
class ParetoTail:
    """P(excess > x) = (1 + ξ x / σ)^(−1/ξ), with the `index` ξ and the `scale` σ."""

    index: float
    scale: float

    @classmethod
    def fit(cls, excess: Floats) -> ParetoTail:
        """Zhang and Stephens (2009): the mean of θ = ξ / σ over a grid, weighted by likelihood."""
        x = np.sort(excess[excess > 0])
        if len(x) < 2:
            return cls(0.0, float(x.sum()))
        n, steps = len(x), np.arange(1, GRID + 1)
        thetas = (np.sqrt(GRID / (steps - 0.5)) - 1) / (3 * x[max(n // 4 - 1, 0)]) - 1 / x[-1]
        indices = np.log1p(thetas[:, None] * x).mean(axis=1)
        theta = softmax(n * (np.log(thetas / indices) - indices - 1)) @ thetas
        own = np.log1p(theta * x).mean()
        index = np.clip((n * own + PRIOR_WEIGHT * PRIOR_INDEX) / (n + PRIOR_WEIGHT), *INDEX_RANGE)
        # The prior moves the index, and the scale follows so that the median stays.
        median = cls(float(own), float(own / theta)).exceeded_with(np.array(0.5))
        return cls(
            float(index), float(median / cls(float(index), 1.0).exceeded_with(np.array(0.5)))
        )

    def exceeded_with(self, chance: Floats) -> Floats:
        """σ (chance^−ξ − 1) / ξ"""
        depth = -np.log(chance)
        return np.asarray(self.scale * depth * exprel(self.index * depth))
