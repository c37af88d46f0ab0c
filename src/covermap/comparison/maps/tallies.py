"""Winners tallied by one feature, by two, and in a PCA projection. No table shows a policy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from covermap.comparison.inputs import coded
from covermap.comparison.maps.axes import Axis
from covermap.features.bands import bands_of
from covermap.features.embedding import axes_by_feature, embed
from covermap.features.encoding import Features, as_features
from covermap.utils.arrays import Floats, Ints
from covermap.utils.display import MIN_SHOWN, typed
from covermap.utils.errors import InputError, check_choice
from covermap.utils.folds import sample

SHARES = ["realised_share", "expected_share", "realised_frequency", "expected_frequency"]
_CELL = {"model": str, "n": int, **dict.fromkeys(SHARES, float)}
_AXIS = {"name": str, "level": str, "low": float, "high": float}
FEATURE_COLUMNS = {"feature": str, "level": str, "order": int, **_CELL}
GRID_COLUMNS = {f"{a}_{name}": kind for a in "xy" for name, kind in _AXIS.items()} | _CELL
LONGITUDE, LATITUDE = ("long", "lon", "lng", "longitude"), ("lat", "latitude")
ROWS_PER_CELL = 50  # a share within about 15 points
MAX_CELLS_A_SIDE = 16  # as many as a printed panel shows
ROWS_AT_ONCE = 10_000  # bounds the memory of the embedding


@dataclass(frozen=True, eq=False)
class WinnerMaps:
    """Tables with one row for each cell and model. Cells of under five policies are left out.

    Args:
        models: The models' names.
        winners: `Comparison.predict` on the same rows, once for each seed. A `_share` is the
            part of the cell that the model wins under the first; a `_frequency` is the mean of
            that over all the seeds.
    """

    models: list[str]
    winners: Sequence[pd.DataFrame]

    @staticmethod
    def nothing() -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """The three tables with no rows, for where no models were compared."""
        return typed([], FEATURE_COLUMNS), typed([], GRID_COLUMNS), typed([], GRID_COLUMNS)

    def by_feature(self, X: Any) -> pd.DataFrame:
        """The winners in bands of each feature."""
        X, tables = self._features(X), []
        for name in X.encoder.names:
            bands = bands_of(X, name)
            order, cells = self._tally(bands.codes)
            levels = np.array(bands.labels)[order]
            tables.append(cells.assign(feature=name, level=levels, order=order))
        return typed(pd.concat(tables) if tables else [], FEATURE_COLUMNS)

    def by_two(self, X: Any, names: Sequence[str] = ()) -> pd.DataFrame:
        """The winners on a grid of two features.

        By default they are longitude and latitude, or else the two along which winners vary most.
        """
        X = self._features(X)
        if len(names) not in (0, 2):
            raise InputError(f"A map by two features needs two names; got {list(names)}.")
        for name in names:
            check_choice("feature to map by", name, X.encoder.names)
        if len(X.encoder.names) < 2:
            return typed([], GRID_COLUMNS)
        side = min(max(math.isqrt(len(X) // ROWS_PER_CELL), 3), MAX_CELLS_A_SIDE)
        across, up = (Axis.of(X, name, side) for name in names or self._telling_pair(X))
        place, cells = self._tally(across.codes * len(up) + up.codes)
        axes = [
            axis.table.assign(name=axis.name).iloc[at].add_prefix(prefix).reset_index(drop=True)
            for axis, at, prefix in ((across, place // len(up), "x_"), (up, place % len(up), "y_"))
        ]
        return typed(pd.concat([*axes, cells], axis=1), GRID_COLUMNS)

    def by_components(self, X: Any) -> pd.DataFrame:
        """The winners on a grid of the features' first two principal components."""
        X = self._features(X)
        if len(X.encoder.names) < 2:
            return typed([], GRID_COLUMNS)
        components, (across, up) = principal_components(X)
        return self.by_two(components, ["PC1", "PC2"]).assign(x_name=across, y_name=up)

    @cached_property
    def _wins(self) -> Floats:
        """Each of SHARES, by model and row."""
        models = np.arange(len(self.models))[:, None]
        won = np.array(
            [
                [coded(found[column], self.models) == models for found in self.winners]
                for column in ("realised_winner", "expected_winner")
            ]
        )
        return np.concatenate([won[:, 0], won.mean(axis=1)])

    def _features(self, X: Any) -> Features:
        X = as_features(X)
        if {len(found) for found in self.winners} != {len(X)}:
            raise InputError("X and every table of winners must hold the same rows.")
        return X

    def _totals(self, codes: Ints) -> Floats:
        return np.array([[np.bincount(codes, wins) for wins in kind] for kind in self._wins])

    def _tally(self, codes: Ints) -> tuple[Ints, pd.DataFrame]:
        """The table of cells, and the code of each of its rows."""
        counts = np.bincount(codes)
        shown = np.flatnonzero(counts >= MIN_SHOWN)
        shares = self._totals(codes)[:, :, shown] / counts[shown]
        place = shown.repeat(len(self.models))
        cells = {"model": self.models * len(shown), "n": counts[place]}
        cells |= {name: share.T.ravel() for name, share in zip(SHARES, shares, strict=True)}
        return place, pd.DataFrame(cells)

    def _telling_pair(self, X: Features) -> list[str]:
        lower = {name.lower(): name for name in X.encoder.names}
        place = [
            [lower[word] for word in words if word in lower] for words in (LONGITUDE, LATITUDE)
        ]
        if all(place):
            return [names[0] for names in place]

        bands = {name: bands_of(X, name) for name in X.encoder.names}

        def variation(codes: Ints) -> float:
            """The sum of squares between cells, mostly of expected winners, less 1 a cell."""
            counts = np.bincount(codes)
            between = (self._totals(codes) ** 2 / counts.clip(1)).sum(axis=(1, 2))
            return round(float(between @ [0, 0, 0.1, 1] - np.count_nonzero(counts)), 6)

        first = max(bands, key=lambda name: variation(bands[name].codes))
        across = bands.pop(first)
        paired = {name: across.codes + len(across.labels) * up.codes for name, up in bands.items()}
        return [first, max(paired, key=lambda name: variation(paired[name]))]


def principal_components(X: Features) -> tuple[pd.DataFrame, list[str]]:
    """PC1 and PC2 of the embedded features, and titles that say what weighs most in each."""
    some = X.take(sample(np.arange(len(X)), ROWS_AT_ONCE, 0))
    points = embed(some)
    centre = points.mean(axis=0)
    variances, vectors = np.linalg.eigh((points - centre).T @ (points - centre))
    axes = vectors[:, :-3:-1]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])  # eigh's signs are arbitrary
    blocks = np.array_split(np.arange(len(X)), math.ceil(len(X) / ROWS_AT_ONCE))
    projected = np.concatenate([(embed(X.take(rows)) - centre) @ axes for rows in blocks])

    table = pd.DataFrame(projected.round(9), columns=["PC1", "PC2"])
    titles = []
    owner = np.repeat(X.encoder.names, [len(part) for part in axes_by_feature(some)])
    for name, axis, variance in zip(table, axes.T, variances[::-1], strict=False):
        leading = pd.Series(axis**2).groupby(owner).sum().nlargest(2).index
        share = max(variance, 0) / (variances.sum() or 1)
        titles.append(f"{name} ({share:.0%} of variance; led by {' and '.join(leading)})")
    return table, titles
