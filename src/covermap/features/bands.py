"""Every way of cutting a variable into bands, for tables, maps, groups and tests of drift.

The learners' own bins are in `encoding`; the bands of a feature are runs of those.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from covermap.features.encoding import (
    EPOCH,
    LEVEL_BINS,
    NUMBER_BINS,
    Category,
    Features,
    Number,
    as_features,
)
from covermap.features.rules import round_edge
from covermap.utils.arrays import Floats, Ints, as_column, in_pandas
from covermap.utils.folds import sample

BANDS = 10  # deciles, as actuaries read them
MAX_VALUES = 30  # a number with no more has a line for each value
MAX_GROUPS_LISTED = 1000  # values of a number that the user named as a group
FIXED_QUANTILES = [0.05, *np.arange(1, 10) / 10, 0.95]  # tenths, and the tails where bounds lie
MAX_FIXED_LEVELS, MIN_IN_A_BAND = 20, 20  # so that a chi-squared test has enough in each cell
MAX_SORTED = 200_000  # enough to place a twentieth within a thousandth


@dataclass(frozen=True, eq=False)
class Bands:
    """`codes` holds each row's place in `labels`. A label may have no rows."""

    codes: Ints
    labels: list[str]


def quantile_edges(values: Floats, count: int) -> Floats:
    """The edges of so many bands of equal size. Ties repeat an edge."""
    return np.asarray(np.quantile(values, np.arange(1, count) / count))


def bands_by_weight(weights: np.ndarray, count: int = BANDS) -> Ints:
    """Ordered cells in runs of about equal weight, numbered from 0. No cell is divided."""
    middles = (np.cumsum(weights) - weights / 2) / weights.sum()
    return np.unique((middles * count).astype(int), return_inverse=True)[1]


def quantile_bands(values: Floats, count: int = BANDS) -> Bands:
    """Bands of about equal size. Tied values share a band.

    The outer bands are open, since the least and the greatest value are single policies'.

    >>> quantile_bands(np.array([0, 0, 0, 0, 0, 1, 2, 3.5]), 4).labels
    ['0', '1', '>= 2']
    """
    ordered = np.sort(values)
    cuts = ordered[np.arange(1, count) * len(values) // count]
    # Cutting on both sides of a heavy tie gives it a band of its own.
    left, right = (np.searchsorted(ordered, cuts, side) for side in ("left", "right"))
    starts = np.unique([0, *left, *right[right - left > len(values) / count]])
    starts = starts[starts < len(values)]
    lows = ordered[starts]
    highs = ordered[np.r_[starts[1:], len(values)] - 1]
    ranges = _range_labels([_brief(low) for low in lows[1:]])
    labels = [
        _brief(low) if low == high else own
        for low, high, own in zip(lows, highs, ranges, strict=True)
    ]
    return Bands(np.searchsorted(lows, values, "right") - 1, labels)


def _brief(value: float) -> str:
    if 1000 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


def _range_labels(edges: list[str]) -> list[str]:
    if not edges:
        return ["any value"]
    inner = [f"{low} to < {high}" for low, high in pairwise(edges)]
    return [f"< {edges[0]}", *inner, f">= {edges[-1]}"]


def bands_of(X: Features, name: str, *, max_values: int = MAX_VALUES) -> Bands:
    """Every level of a category, or a number's bands. Missing values come last.

    A number with no more than `max_values` different values has a band for each.
    """
    feature = X.encoder[name]
    bins = X.bins[:, X.encoder.names.index(name)]
    if isinstance(feature, Category):
        if len(feature.levels) > LEVEL_BINS:  # the bins pool the rarest
            bins = feature.positions(X.frame[name])
        labels = [*sorted(feature.levels), "(unseen)"]
        places = {level: place for place, level in enumerate(labels[:-1])}
        of_bin = [*(places[level] for level in feature.levels), len(places)]
    else:
        of_bin, labels = _number_bands(feature, max_values)
    return Bands(np.array([len(labels), *of_bin]).take(bins), [*labels, "(missing)"])


def _number_bands(feature: Number, max_values: int) -> tuple[list[int], list[str]]:
    size = len(feature.centres)
    if feature.discrete and size <= max_values:
        return list(range(size)), [feature.show(value) for value in feature.centres]
    band = bands_by_weight(feature.shares)
    edges = [feature.show(round_edge(feature, int(e))) for e in np.flatnonzero(np.diff(band))]
    return band.tolist(), _range_labels(edges)


def map_edges(feature: Number, most: int) -> list[float]:
    """Halfway between equal counts and equal widths, which suits a skewed feature and a map."""
    cuts = np.arange(len(feature.edges))
    if len(cuts) >= most:
        low, high = extent_of(feature)
        along = np.clip((feature.edges - low) / ((high - low) or 1), 0, 1)
        place = (np.cumsum(feature.shares)[:-1] + along) / 2
        cuts = np.unique(np.abs(place - np.arange(1, most)[:, None] / most).argmin(axis=1))
    return [round_edge(feature, int(cut)) for cut in cuts]


def extent_of(feature: Number) -> tuple[float, float]:
    """The range of all but the outermost values, which would be single policies'."""
    low, high = feature.centres[np.cumsum(feature.shares).searchsorted([0.01, 0.99])]
    return float(low), float(high)


@dataclass(frozen=True, eq=False)
class FixedBands:
    """Bands that are kept, to count other rows in.

    Band 0 is missing. Then a number's bands end at `edges`, or the commonest `levels` each have
    one. The last band takes the rest.
    """

    edges: list[float]
    levels: list[str]

    @classmethod
    def learn(cls, column: pd.Series) -> FixedBands:
        if column.dtype.kind not in "fiuM":
            counts = column.value_counts().head(MAX_FIXED_LEVELS)
            return cls([], list(counts.index[counts >= MIN_IN_A_BAND]))
        values = _numbers(column)
        values = values[sample(np.flatnonzero(np.isfinite(values)), MAX_SORTED, 0)]
        if not len(values):
            return cls([], [])
        quantiles = FIXED_QUANTILES if len(values) >= 20 * MIN_IN_A_BAND else [0.25, 0.5, 0.75]
        edges = np.quantile(values, quantiles, method="lower")
        # An edge just below the top value keeps a heavy tie there, such as exposure 1, apart.
        below_top = values[values < edges[-1]].max(initial=-np.inf)
        edges[edges == values.max()] = below_top if np.isfinite(below_top) else edges[-1]
        return cls(np.unique(edges).tolist(), [])

    def codes(self, column: pd.Series) -> Ints:
        if column.dtype.kind not in "fiuM":
            column = column.astype("category")  # Parquet forgets the type of one with no levels
            places = pd.Index(self.levels).get_indexer(column.cat.categories)
            by_level = np.where(places < 0, len(self.levels), places) + 1
            return np.asarray(np.append(by_level, 0)[column.cat.codes.to_numpy()])
        values = _numbers(column)
        return np.where(np.isnan(values), 0, np.searchsorted(self.edges, values) + 1)

    def counts(self, column: pd.Series) -> Ints:
        return np.bincount(self.codes(column), minlength=len(self.edges) + len(self.levels) + 2)


def _numbers(column: pd.Series) -> Floats:
    if column.dtype.kind == "M":
        column = (column - EPOCH) / pd.Timedelta(days=1)
    return column.to_numpy(float)


def every_grouping(X: Features, by: Features | None) -> Iterator[tuple[str, str, Bands]]:
    """`feature` or `group`, the variable's name, and its bands."""
    for name in X.encoder.names:
        yield "feature", name, bands_of(X, name)
    if by is not None:
        for name in by.encoder.names:
            yield "group", name, bands_of(by, name, max_values=MAX_GROUPS_LISTED)


def as_groups(by: pd.DataFrame | None, index: pd.Index) -> Features | None:
    """The columns that a user wants tables by. Whole numbers there are codes, and not banded."""
    if by is None or not (frame := pd.DataFrame(in_pandas(by))).shape[1]:
        return None
    as_column("by", frame.iloc[:, 0], index)
    codes = [
        name
        for name, own in frame.items()
        if NUMBER_BINS <= own.nunique() <= MAX_GROUPS_LISTED
        and pd.api.types.is_numeric_dtype(own)
        and not (own % 1).any()
    ]
    return as_features(frame.astype(dict.fromkeys(codes, "category")))
