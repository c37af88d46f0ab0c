"""Intervals beside the outcomes that they were meant to hold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.utils.arrays import Bools, Floats, Ints, as_floats, as_positive, refuse_rows
from covermap.utils.errors import InputError
from covermap.utils.folds import as_clusters, repeated


def as_bounds(lower: ArrayLike, upper: ArrayLike, index: pd.Index) -> tuple[Floats, Floats]:
    low, high = (
        as_floats(name, np.full(len(index), end) if np.isscalar(end) else end, index, infinite=True)
        for name, end in (("lower", lower), ("upper", upper))
    )
    remedy = "Check that the two are not swapped; where quantiles cross, set lower to upper."
    refuse_rows(low > high, "lower is above upper", remedy)
    refuse_rows((low == high) & np.isinf(low), "Both bounds are the same infinity", "Correct them.")
    return low, high


@dataclass(frozen=True, eq=False)
class Observed:
    """The outcomes that are known. `rows` holds their positions among all the rows given."""

    rows: Ints
    y: Floats
    clusters: Ints
    exposure: Floats | None

    @classmethod
    def of(
        cls, y: ArrayLike, index: pd.Index, groups: ArrayLike | None, exposure: ArrayLike | None
    ) -> Observed:
        outcomes = as_floats("y", y, index, missing=True)
        rows = np.flatnonzero(~np.isnan(outcomes))
        if not len(rows):
            raise InputError("No row has an outcome, so there is nothing to assess.")
        weights = None if exposure is None else as_positive("exposure", exposure, index)[rows]
        return cls(rows, outcomes[rows], as_clusters(groups, index)[rows], weights)

    def take(self, mask: Bools) -> Observed:
        exposure = None if self.exposure is None else self.exposure[mask]
        return Observed(self.rows[mask], self.y[mask], self.clusters[mask], exposure)

    @cached_property
    def repeats(self) -> Ints | None:
        """The clusters, or None where no id repeats."""
        return repeated(self.clusters, np.arange(len(self.rows)))


@dataclass(frozen=True, eq=False)
class Outcomes:
    """One set of intervals on the observed rows."""

    observed: Observed
    lower: Floats
    upper: Floats

    @classmethod
    def of(cls, observed: Observed, lower: Floats, upper: Floats) -> Outcomes:
        return cls(observed, lower[observed.rows], upper[observed.rows])

    @cached_property
    def below(self) -> Bools:
        return self.observed.y < self.lower

    @cached_property
    def above(self) -> Bools:
        return self.observed.y > self.upper

    @cached_property
    def covered(self) -> Bools:
        return ~(self.below | self.above)

    @cached_property
    def width(self) -> Floats:
        return self.upper - self.lower

    @cached_property
    def overshoot(self) -> Floats:
        """How far y lies beyond the nearer bound, in widths: above zero for a miss."""
        y, width = self.observed.y, self.width
        # A lower bound of zero, on an amount, cannot be nearly missed.
        below = np.where((self.lower != 0) | self.below, self.lower - y, -np.inf)
        distance = np.maximum(below, y - self.upper)
        scaled = distance / np.where((width > 0) & (width < np.inf), width, 1)
        return np.where((width == 0) & self.covered, -np.inf, scaled)

    def interval_score(self, alpha: float) -> float:
        """Winkler's score: the width, plus 2/α times the distance to a missed outcome."""
        y = self.observed.y
        distance = np.maximum(self.lower - y, 0) + np.maximum(y - self.upper, 0)
        return float(np.mean(self.width + 2 / alpha * distance))
