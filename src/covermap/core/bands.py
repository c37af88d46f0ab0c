"""Rows in labelled groups for a table: a category's levels, or bands of a number."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from covermap.core.arrays import Floats, Ints
from covermap.core.features import Category, Features, Number
from covermap.core.rules import round_edge

BANDS = 10


@dataclass(frozen=True, eq=False)
class Bands:
    """`codes` holds each row's place in `labels`. A label may have no rows."""

    codes: Ints
    labels: list[str]


def quantile_bands(values: Floats, count: int = BANDS) -> Bands:
    """Bands of about equal size, labelled by their ranges. Tied values share a band.

    >>> quantile_bands(np.array([0, 0, 0, 0, 0, 1, 2, 3.5]), 4).labels
    ['0', '1', '2 to 3.5']
    """
    ordered = np.sort(values)
    cuts = ordered[np.arange(1, count) * len(values) // count]
    # Cutting on both sides of a heavy tie gives it a band of its own.
    left, right = (np.searchsorted(ordered, cuts, side) for side in ("left", "right"))
    starts = np.unique([0, *left, *right[right - left > len(values) / count]])
    starts = starts[starts < len(values)]
    lows, highs = ordered[starts], ordered[np.r_[starts[1:], len(values)] - 1]
    labels = [_span(_brief(low), _brief(high)) for low, high in zip(lows, highs, strict=True)]
    return Bands(np.searchsorted(lows, values, "right") - 1, labels)


def _brief(value: float) -> str:
    if 1000 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


def _span(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def bands_of(X: Features, name: str, *, most_levels: int = 30) -> Bands:
    """A feature's levels or bands; missing values come last, in a group of their own."""
    feature, bins = X.encoder[name], X.bins[:, X.encoder.names.index(name)]
    if isinstance(feature, Category):
        named = feature.levels[: min(most_levels, feature.n_bins - 2)]
        labels = [*sorted(named), "(other)"]
        places = {level: place for place, level in enumerate(labels[:-1])}
        of_bin = [places[level] for level in named]
        of_bin += [len(named)] * (feature.n_bins - 1 - len(named))
    else:
        of_bin, labels = _number_bands(feature, most_levels)
    return Bands(np.array([len(labels), *of_bin]).take(bins), [*labels, "(missing)"])


def _number_bands(feature: Number, most_levels: int) -> tuple[list[int], list[str]]:
    size = len(feature.centres)
    if feature.discrete and size <= most_levels:
        return list(range(size)), [feature.show(value) for value in feature.centres]
    middles = np.cumsum(feature.shares) - feature.shares / 2
    band = np.unique((middles * BANDS).astype(int), return_inverse=True)[1]
    edges = [feature.show(round_edge(feature, int(e))) for e in np.flatnonzero(np.diff(band))]
    if not edges:
        return band.tolist(), [_span(feature.show(feature.low), feature.show(feature.high))]
    inner = [f"{low} to < {high}" for low, high in pairwise(edges)]
    return band.tolist(), [f"< {edges[0]}", *inner, f">= {edges[-1]}"]
