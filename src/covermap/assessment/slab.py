"""Worst-slab coverage, after Cauchois, Gupta and Duchi."""

import numpy as np

from covermap.features.encoding import Category, Features
from covermap.learners.shapes import shapes_of
from covermap.utils.arrays import Bools, Floats, Ints
from covermap.utils.folds import sample

DIRECTIONS = 200  # random ones, besides the axes
SLICES, MIN_SLICES = 20, 2  # so that a slab holds at least a tenth of the rows
MAX_SEARCH_ROWS = 5_000  # each is projected on every direction


class Slabs:
    """Slabs {x : a <= v·x <= b} along each axis and along random directions v."""

    def __init__(self, X: Features, confirming: Bools, seed: int) -> None:
        rng = np.random.default_rng(seed)
        # A category has no order, so its levels get random places.
        self.tables = [
            rng.normal(size=f.n_bins) if isinstance(f, Category) else shapes_of(f).trend
            for f in X.encoder.features
        ]
        width = len(self.tables)
        self.directions = np.r_[np.eye(width), rng.normal(size=(DIRECTIONS, width))]
        self.X, self.confirming = X, np.flatnonzero(confirming)
        self.searched = sample(np.flatnonzero(~confirming), MAX_SEARCH_ROWS, seed)
        places = self.directions @ self._coordinates(self.searched)
        ranks = np.arange(1, SLICES) * len(self.searched) // SLICES
        self.edges = np.sort(places)[:, ranks]
        slices = [np.searchsorted(*pair) for pair in zip(self.edges, places, strict=True)]
        self.cells = np.array(slices) + SLICES * np.arange(len(places))[:, None]
        self.sizes = self._spans(self.cells)

    def _coordinates(self, rows: Ints) -> Floats:
        bins = self.X.take(rows).bins
        values = [table.take(bins[:, j]) for j, table in enumerate(self.tables)]
        return np.array(values).reshape(len(self.tables), len(rows))

    def _spans(self, cells: Ints) -> Ints:
        """For each direction, the count of these rows from slice a up to, but not in, slice b."""
        counts = np.bincount(cells.ravel(), minlength=len(cells) * SLICES).reshape(-1, SLICES)
        running = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))
        return running[:, None, :] - running[:, :, None]

    def worst_coverage(self, covered: Bools) -> float:
        """The slab with most misses on the searched rows, measured on the confirming rows."""
        misses = self._spans(self.cells[:, ~covered[self.searched]])
        large = self.sizes >= max(len(self.searched) * MIN_SLICES // SLICES, 1)
        rates = np.where(large, misses / np.maximum(self.sizes, 1), -1)
        direction, first, end = np.unravel_index(rates.argmax(), rates.shape)
        places = np.zeros(len(self.confirming))  # feature by feature, which needs little memory
        for weight, table, bins in zip(
            self.directions[direction], self.tables, self.X.bins.T, strict=True
        ):
            places += (weight * table).take(bins[self.confirming])
        slices = np.searchsorted(self.edges[direction], places)
        inside = covered[self.confirming[(slices >= first) & (slices < end)]]
        return float(inside.mean()) if len(inside) else np.nan
