"""Observed coverage, overall and by group. Nothing here is estimated."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.assessment.outcomes import Observed, Outcomes, as_bounds
from covermap.features.bands import (
    Bands,
    as_groups,
    every_grouping,
    quantile_bands,
)
from covermap.features.encoding import Features, as_features, index_of
from covermap.stats.binomial import proportions
from covermap.utils.arrays import Floats, Ints, as_floats, check_fraction


def grouped_coverage(outcomes: Outcomes, group: Ints, groups: int) -> dict[str, np.ndarray]:
    """Counts, coverage with its 95% bounds, and misses, for groups numbered from 0."""
    observed = outcomes.observed
    found = proportions(outcomes.covered, observed.repeats, group=group, groups=groups)
    n = np.bincount(group, minlength=groups)
    weight = np.full(len(group), np.nan) if observed.exposure is None else observed.exposure
    exposure = np.bincount(group, weight, groups)

    def mean(values: np.ndarray, over: np.ndarray = n) -> Floats:
        return np.bincount(group, values, groups) / np.where(over > 0, over, np.nan)

    low, high = found.bounds()
    return {
        "n": n,
        "coverage": found.share,
        "coverage_low": low,
        "coverage_high": high,
        "miss_below": mean(outcomes.below),
        "miss_above": mean(outcomes.above),
        "exposure": exposure,
        "coverage_by_exposure": mean(weight * outcomes.covered, exposure),
        "mean_width": mean(outcomes.width),
    }


def summarise(outcomes: Outcomes, alpha: float) -> dict[str, Any]:
    whole = grouped_coverage(outcomes, np.zeros(len(outcomes.lower), np.intp), 1)
    return {name: values[0].item() for name, values in whole.items()} | {
        "no_width_share": float(np.mean(outcomes.width == 0)),
        "median_width": float(np.median(outcomes.width)),
        "interval_score": outcomes.interval_score(alpha),
    }


def interval_summary(
    y: ArrayLike,
    lower: ArrayLike,
    upper: ArrayLike,
    *,
    alpha: float = 0.1,
    point: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> dict[str, Any]:
    """Marginal coverage with its bounds, misses on each side, width and interval score."""
    check_fraction("alpha", alpha)
    index = index_of(y)
    observed = Observed.of(y, index, groups, exposure)
    outcomes = Outcomes.of(observed, *as_bounds(lower, upper, index))
    found = summarise(outcomes, alpha)
    if point is not None:
        below = outcomes.upper < as_floats("point", point, index)[observed.rows]
        found["below_point_share"] = float(below.mean())
    return found


def coverage_tables(
    X: Any,
    y: ArrayLike,
    lower: ArrayLike,
    upper: ArrayLike,
    *,
    point: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    by: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Coverage by each feature, column of `by`, decile of prediction and of width, and outcome.

    `table` is feature, group, prediction, width or outcome. No method promises coverage given the
    outcome: most claims are misses wherever claims are rare.
    """
    features = as_features(X)
    index = features.index
    observed = Observed.of(y, index, groups, exposure)
    outcomes = Outcomes.of(observed, *as_bounds(lower, upper, index))
    centre = None if point is None else as_floats("point", point, index)[observed.rows]
    return tabulate(
        features.take(observed.rows), outcomes, centre, named_groups(by, observed, index)
    )


def named_groups(by: pd.DataFrame | None, observed: Observed, index: pd.Index) -> Features | None:
    groups = as_groups(by, index)
    return None if groups is None else groups.take(observed.rows)


def tabulate(
    X: Features, outcomes: Outcomes, point: Floats | None, by: Features | None
) -> pd.DataFrame:
    parts = []
    for table, variable, bands in _groupings(X, outcomes, point, by):
        size = len(bands.labels)
        names = {"table": [table] * size, "variable": [variable] * size, "level": bands.labels}
        parts.append(
            names | {"order": np.arange(size)} | grouped_coverage(outcomes, bands.codes, size)
        )
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return pd.DataFrame(columns).query("n > 0").reset_index(drop=True)


def _groupings(
    X: Features, outcomes: Outcomes, point: Floats | None, by: Features | None
) -> Iterator[tuple[str, str, Bands]]:
    if point is not None:
        yield "prediction", "prediction", quantile_bands(point)
    yield "width", "interval width", quantile_bands(outcomes.width)
    y = outcomes.observed.y
    if np.mean(y == 0) > np.mean(y < 0):
        labels = ["recovery", "no claim", "claim"]
        yield "outcome", "outcome", Bands(np.sign(y).astype(np.intp) + 1, labels)
    yield from every_grouping(X, by)
