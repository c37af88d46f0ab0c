"""One method at one level: from scores to a threshold, and from a threshold to bounds."""

from annotationlib import Format
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np

from covermap.intervals.method import Method, Pair
from covermap.utils.arrays import Floats, refuse_rows
from covermap.utils.errors import InputError

# Widening by a hair keeps an outcome whose score ties with q inside, whatever the rounding.
TIE_MARGIN = 1e-11


def floor_for(y: Floats, alpha: float, upper_only: bool) -> float:
    """For amounts and counts, the lower bound of an interval that reaches down to zero.

    It is zero, unless recoveries are so common that missing them would use up a quarter of α.
    """
    if upper_only:
        return -np.inf if (y < 0).any() else 0.0
    return 0.0 if y.min() >= 0 else min(0.0, float(np.quantile(y, alpha / 4, method="lower")))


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
        floor = -np.inf if self.floor is None else self.floor
        is_floored = self.floor is not None and y.min(initial=0) < 0
        below, above = self.method.scores(prepared, np.maximum(y, 0) if is_floored else y)
        scores = np.asarray(above if self.method.design.upper_only else np.maximum(below, above))
        refuse_rows(np.isnan(scores), "The method's score is not a number", "Correct the method.")
        return np.where(y < floor, np.inf, scores) if is_floored else scores

    def threshold(self, prepared: Floats, scores: Floats, weights: Floats | None = None) -> Any:
        if weights is None:
            return self.method.calibrate(prepared, scores, self.alpha)
        # A user's method may be annotated with names that only a type checker imports.
        accepted = signature(self.method.calibrate, annotation_format=Format.FORWARDREF).parameters
        if "weights" not in accepted:
            raise InputError("This method's own calibrate takes no weights. Add that parameter.")
        return self.method.calibrate(prepared, scores, self.alpha, weights=weights)

    def bounds(self, prepared: Floats, threshold: Any) -> Pair:
        q = self.method.quantiles(prepared, threshold)
        infinite = ~np.isfinite(q)
        q = np.where(infinite, 1, q) if infinite.any() else q
        lower, upper = self.method.bounds(prepared, q + TIE_MARGIN * np.abs(q))
        lower = np.minimum(lower, upper, dtype=float)  # NaN if either is
        refuse_rows(np.isnan(lower), "The method's bound is not a number", "Correct the method.")
        if self.method.design.upper_only:
            lower[:] = -np.inf
        upper = np.array(upper, float) if self.floor is None else np.maximum(upper, 0.0)
        if self.floor is not None:
            lower = np.where(lower > 0, lower, self.floor) if self.floor else np.maximum(lower, 0.0)
        lower[infinite] = -np.inf if self.floor is None or self.recoveries else self.floor
        upper[infinite] = np.inf
        return lower, upper
