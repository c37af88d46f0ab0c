"""A fixed list of simple conditions on each feature, for searches that try them all."""

from functools import lru_cache
from typing import Any

import numpy as np

from covermap.features.encoding import MISSING, Category, Feature
from covermap.utils.arrays import Bools, Floats

MAX_LEVELS = 100  # the commonest; rarer ones hold too few rows to stand out
# Finer towards the ends, where faults gather: the youngest drivers, the largest sums insured.
CUTS = (0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 0.75, 0.85, 0.9, 0.95, 0.975)


@lru_cache(maxsize=512)
def conditions_of(feature: Feature) -> Bools:
    """The bins kept by each condition: one level, one side of a quantile, or missing."""
    if isinstance(feature, Category):
        return np.eye(min(feature.n_bins, MAX_LEVELS), feature.n_bins, dtype=bool)
    places = np.arange(feature.n_bins)
    below = np.cumsum(feature.shares)
    cuts = np.unique(np.searchsorted(below, CUTS).clip(0, max(len(below) - 2, 0)))[:, None] + 1
    return np.vstack([(places <= cuts) & (places != MISSING), places > cuts, places == MISSING])


def sums_by_condition(tables: list[Bools], histograms: list[Any]) -> Floats:
    """A row for each condition of each feature, and a column for each vector that was summed."""
    return np.vstack([table @ sums for table, sums in zip(tables, histograms, strict=True)])
