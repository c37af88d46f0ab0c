"""One method at one level: from scores to a threshold, and from a threshold to bounds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from covermap.core.arrays import Floats, refuse_rows
from covermap.intervals.method import Method, Pair

# Widening by a hair keeps an outcome whose score ties with q inside, whatever the rounding.
TIE_MARGIN = 1e-11


def floor_for(y: Floats, alpha: float, upper_only: bool) -> float:
    """For amounts and counts, the lower bound of an interval that reaches down to zero.

    It is zero, unless recoveries are so common that missing them would use up a quarter of α.
    """
    if upper_only:
        return -np.inf if (y < 0).any() else 0.0
    return min(0.0, float(np.quantile(y, alpha / 4, method="lower")))


@dataclass(frozen=True)
class Level:
    """A recovery counts as a zero if it is above the floor, and as a certain miss if below.

    A real target has no floor.
    """

    method: Method
    alpha: float
    floor: float | None
    recoveries: bool

    def scores(self, prepared: Floats, y: Floats) -> Floats:
        below, above = self.method.scores(prepared, y if self.floor is None else np.maximum(y, 0))
        scores = np.asarray(above if self.method.design.upper_only else np.maximum(below, above))
        refuse_rows(np.isnan(scores), "The method's score is not a number", "Correct the method.")
        return scores if self.floor is None else np.where(y < self.floor, np.inf, scores)

    def threshold(self, prepared: Floats, scores: Floats) -> Any:
        return self.method.calibrate(prepared, scores, self.alpha)

    def bounds(self, prepared: Floats, threshold: Any) -> Pair:
        q = self.method.quantiles(prepared, threshold)
        finite = np.isfinite(q)
        q = np.where(finite, q, 1)
        lower, upper = self.method.bounds(prepared, q + TIE_MARGIN * np.abs(q))
        undefined = np.isnan(lower) | np.isnan(upper)
        refuse_rows(undefined, "The method's bound is not a number", "Correct the method.")
        lower = np.where(finite & (not self.method.design.upper_only), lower, -np.inf)
        upper = np.where(finite, upper, np.inf)
        lower = np.minimum(lower, upper)
        if self.floor is None:
            return lower, upper
        floor = np.where(~finite & self.recoveries, -np.inf, self.floor)
        return np.where(lower > 0, lower, floor), np.maximum(upper, 0)
