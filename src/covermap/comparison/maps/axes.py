"""A feature as one axis of a map: its cells, and how far each extends."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from covermap.features.bands import extent_of, map_edges
from covermap.features.encoding import Category, Features, Number
from covermap.features.rules import InRange
from covermap.utils.arrays import Ints


@dataclass(frozen=True, eq=False)
class Axis:
    """Each row's cell, and a table with each cell's `level` and extent, `low` to `high`.

    The extent of a category's level is its place, give or take a half. Missing has none.
    """

    name: str
    codes: Ints
    table: pd.DataFrame

    @classmethod
    def of(cls, X: Features, name: str, most: int) -> Axis:
        feature = X.encoder[name]
        if isinstance(feature, Category):
            bins = X.bins[:, X.encoder.names.index(name)].astype(np.intp)
            named = feature.levels[:most]
            codes = np.minimum(bins, len(named) + 1) - 1
            rows = [(level, j - 0.5, j + 0.5) for j, level in enumerate([*named, "(other)"])]
        else:
            values = feature.values(X.frame[name])
            edges = map_edges(feature, most)
            codes = np.where(np.isnan(values), -1, np.searchsorted(edges, values, "right"))
            rows = _ranges(feature, edges)
        table = pd.DataFrame(
            [*rows, ("(missing)", np.nan, np.nan)], columns=["level", "low", "high"]
        )
        return cls(name, codes % len(table), table)

    def __len__(self) -> int:
        return len(self.table)


def _ranges(feature: Number, edges: list[float]) -> list[tuple[str, float, float]]:
    least, most = extent_of(feature)
    step = float(np.diff(edges).min()) if len(edges) > 1 else (most - least) or 1.0
    if edges:
        least = min(least, edges[0] - step)
        most = max(most, edges[-1] + step)
    ranges = []
    for low, high in pairwise([-math.inf, *edges, math.inf]):
        inside = feature.centres[(feature.centres >= low) & (feature.centres < high)]
        single = feature.discrete and len(inside) == 1
        level = feature.show(inside[0]) if single else str(InRange(feature, low, high))
        ranges.append((level, max(low, least), min(high, most)))
    return ranges
