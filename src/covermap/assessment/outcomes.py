"""Intervals beside the outcomes that they were meant to hold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.core.arrays import Bools, Floats, Ints, as_floats, refuse_rows
from covermap.core.errors import InputError
from covermap.core.folds import as_clusters, repeated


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
    exposure: Floats

    @classmethod
    def of(
        cls, y: ArrayLike, index: pd.Index, groups: ArrayLike | None, exposure: ArrayLike | None
    ) -> "Observed":
        outcomes = as_floats("y", y, index, missing=True)
        rows = np.flatnonzero(~np.isnan(outcomes))
        if not len(rows):
            raise InputError("No row has an outcome, so there is nothing to assess.")
        weights = (
            np.ones(len(index)) if exposure is None else as_floats("exposure", exposure, index)
        )
        refuse_rows(weights <= 0, "exposure is not above zero", "Leave those rows out.")
        return cls(rows, outcomes[rows], as_clusters(groups, index)[rows], weights[rows])

    def take(self, mask: Bools) -> "Observed":
        return Observed(self.rows[mask], self.y[mask], self.clusters[mask], self.exposure[mask])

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
    def of(cls, observed: Observed, lower: Floats, upper: Floats) -> "Outcomes":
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

    def interval_score(self, alpha: float) -> float:
        """Winkler's score: the width, plus 2/α times the distance to a missed outcome."""
        y = self.observed.y
        distance = np.maximum(self.lower - y, 0) + np.maximum(y - self.upper, 0)
        return float(np.mean(self.width + 2 / alpha * distance))
