"""A feature as one axis of a map: its cells, and how far each extends."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from covermap.core.arrays import Ints
from covermap.core.features import Category, Features, Number
from covermap.core.rules import InRange, round_edge


@dataclass(frozen=True, eq=False)
class Axis:
    """Each row's cell, and a table with each cell's `level` and extent, `low` to `high`.

    The extent of a category's level is its place, give or take a half. Missing has none.
    """

    name: str
    codes: Ints
    table: pd.DataFrame

    @classmethod
    def of(cls, X: Features, name: str, most: int) -> "Axis":
        feature = X.encoder[name]
        if isinstance(feature, Category):
            bins = X.bins[:, X.encoder.names.index(name)].astype(np.intp)
            named = feature.levels[:most]
            codes = np.minimum(bins, len(named) + 1) - 1
            rows = [(level, j - 0.5, j + 0.5) for j, level in enumerate([*named, "(other)"])]
        else:
            values, edges = feature.values(X.frame[name]), _edges(feature, most)
            codes = np.where(np.isnan(values), -1, np.searchsorted(edges, values, "right"))
            rows = _ranges(feature, edges)
        table = pd.DataFrame(
            [*rows, ("(missing)", np.nan, np.nan)], columns=["level", "low", "high"]
        )
        return cls(name, codes % len(table), table)

    def __len__(self) -> int:
        return len(self.table)


def _edges(feature: Number, most: int) -> list[float]:
    """Halfway between equal counts and equal widths, which suits a skewed feature and a map."""
    cuts = np.arange(len(feature.edges))
    if len(cuts) >= most:
        low, high = _extent(feature)
        along = np.clip((feature.edges - low) / ((high - low) or 1), 0, 1)
        place = (np.cumsum(feature.shares)[:-1] + along) / 2
        cuts = np.unique(np.abs(place - np.arange(1, most)[:, None] / most).argmin(axis=1))
    return [round_edge(feature, int(cut)) for cut in cuts]


def _extent(feature: Number) -> tuple[float, float]:
    """The range of all but the outermost values."""
    low, high = feature.centres[np.cumsum(feature.shares).searchsorted([0.002, 0.998])]
    return float(low), float(high)


def _ranges(feature: Number, edges: list[float]) -> list[tuple[str, float, float]]:
    least, most = _extent(feature)
    step = float(np.diff(edges).min()) if len(edges) > 1 else (most - least) or 1.0
    if edges:
        least, most = min(least, edges[0] - step), max(most, edges[-1] + step)
    ranges = []
    for low, high in pairwise([-math.inf, *edges, math.inf]):
        inside = feature.centres[(feature.centres >= low) & (feature.centres < high)]
        single = feature.discrete and len(inside) == 1
        level = feature.show(inside[0]) if single else str(InRange(feature, low, high))
        ranges.append((level, max(low, least), min(high, most)))
    return ranges
