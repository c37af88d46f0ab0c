"""One quantile for each group: the user's segments, or bands of prediction."""

from typing import Any

import numpy as np
import pandas as pd

from covermap.features.bands import BANDS, quantile_edges
from covermap.features.encoding import Category
from covermap.intervals.method import Policies, register_method
from covermap.intervals.plain import Scaled
from covermap.stats.conformal import conformal_quantile, rows_needed, weights_of
from covermap.utils.arrays import Floats, Ints, side_by_side, to_floats
from covermap.utils.errors import InputError, check_choice

ROWS_PER_BAND = 200  # twenty misses at 90%
MAX_CODES = 60  # a number with more distinct values than this is banded
MIN_MISSES = 5  # a group too small to expect this many misses shares a pooled quantile
GROUP = 2


@register_method("mondrian")
class Mondrian(Scaled):
    """The weighted Pearson score, calibrated within each group.

    Where zeros are common the score is |y − μ| / μ. All zeros then tie, so no threshold can shut
    zero out of the intervals at the top of a band.
    """

    def fit(self, policies: Policies, y: Floats, clusters: Ints) -> None:
        point, design = policies.point, self.design
        self.least_point = float(point[point > 0].min(initial=np.inf))
        self.exponent = 1.0 if np.mean(y == 0) > design.alphas[0] else design.power / 2
        if design.kind == "real" or self.least_point == np.inf:
            self.exponent = 0.0
        self.groupings = [_learn_grouping(column) for column in self._columns(policies)]
        if np.prod([float(_size(grouping)) for grouping in self.groupings]) > 2**52:
            raise InputError(f"The columns {list(design.by)} define too many groups. Name fewer.")

    def _columns(self, policies: Policies) -> list[pd.Series]:
        if not self.design.by:
            return [pd.Series(policies.point, copy=False)]
        frame = policies.frame
        for name in self.design.by:
            check_choice("column for mondrian's groups:", name, frame.columns)
        return [frame[name] for name in self.design.by]

    def prepare(self, policies: Policies, alpha: float) -> Floats:
        group = np.zeros(len(policies.point))
        for grouping, column in zip(self.groupings, self._columns(policies), strict=True):
            group = group * _size(grouping) + _codes(grouping, column)
        scale = np.maximum(policies.point, self.least_point) ** self.exponent
        return side_by_side(policies.point, scale, group)

    def calibrate(
        self, prepared: Floats, scores: Floats, alpha: float, weights: Floats | None = None
    ) -> dict[str, Any]:
        def quantile(rows: Ints) -> float:
            return conformal_quantile(scores[rows], alpha, weights_of(weights, rows))

        groups, places, sizes = np.unique(
            prepared[:, GROUP], return_inverse=True, return_counts=True
        )
        large = sizes >= MIN_MISSES * (rows_needed(alpha) + 1)
        members = np.split(np.argsort(places, kind="stable"), np.cumsum(sizes)[:-1])
        own = [quantile(members[g]) for g in np.flatnonzero(large)]
        # Small groups may be the risky ones, so they must also be covered as a class.
        pooled = conformal_quantile(scores, alpha, weights)
        small = np.flatnonzero(~large[places])
        if len(small) >= rows_needed(alpha):
            pooled = max(pooled, quantile(small))
        return {"groups": groups[large], "quantiles": np.array([*own, pooled])}

    def quantiles(self, prepared: Floats, threshold: dict[str, Any]) -> Floats:
        places = pd.Index(threshold["groups"]).get_indexer(pd.Index(prepared[:, GROUP]))
        return np.asarray(threshold["quantiles"][places])  # -1 is the pooled one


Grouping = Category | Floats


def _learn_grouping(column: pd.Series) -> Grouping:
    is_named = column.name is not None
    if is_named and (not pd.api.types.is_numeric_dtype(column) or column.nunique() <= MAX_CODES):
        return Category.learn(str(column.name), column)
    values = column.dropna().to_numpy(dtype=float)
    bands = int(np.clip(len(values) // ROWS_PER_BAND, 1, BANDS))
    return np.unique(quantile_edges(values, bands))


def _size(grouping: Grouping) -> int:
    return len(grouping.levels if isinstance(grouping, Category) else grouping) + 2


def _codes(grouping: Grouping, column: pd.Series) -> Ints:
    if isinstance(grouping, Category):
        return grouping.positions(column)
    values = to_floats(repr(column.name), column)
    return np.where(np.isnan(values), 0, np.searchsorted(grouping, values) + 1)
