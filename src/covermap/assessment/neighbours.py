"""How a policy's neighbours were covered, where neighbours are those that share a leaf.

The trees are grown on the prediction, so they cut along the features that matter, and they never
see an outcome. One forest therefore serves every fold and every set of intervals, and a leaf's
mean without a row's own cluster is honestly out of sample.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from covermap.features.encoding import Features
from covermap.learners.forest import grow_forest
from covermap.stats.gini import tied_ranks
from covermap.utils.arrays import Floats, Ints
from covermap.utils.folds import repeated, sample

GROWN_ROWS = 30_000  # further rows only fill the leaves
FOREST_SIZE, MIN_TREES, MAX_TREES = 450_000, 12, 32  # trees times rows, as in an ensemble
LEAF_ROWS, TRIED_SHARE = 4, 0.3  # small leaves found the most on real tables
POCKET_TREES = 8  # for each pair of folds; three times as many gained nothing
PRIOR_ROWS = 2  # each leaf's mean is drawn to zero as by so many rows


class Neighbours:
    """The forest, and the leaves of the assessed rows."""

    def __init__(self, X: Features, point: Floats, clusters: Ints, seed: int) -> None:
        rows = sample(np.arange(len(X)), GROWN_ROWS, seed)
        trees = int(np.clip(FOREST_SIZE // len(X), MIN_TREES, MAX_TREES))
        # The jitter keeps the trees growing where predictions tie.
        target = tied_ranks(point[rows]) + np.random.default_rng(seed).random(len(rows))
        grown, _ = grow_forest(
            X.take(rows),
            target,
            None,
            rows,
            trees=trees,
            leaf_rows=LEAF_ROWS,
            tried_share=TRIED_SHARE,
            seed=seed,
            out_of_bag=False,
        )
        self.forest = replace(grown, value=np.zeros(0))
        self._leaves = self.forest.leaves(X).astype(np.intp)
        # Each row's cluster within its leaf, where ids repeat.
        self._cells = None
        if repeated(clusters, np.arange(len(X))) is not None:
            keys = self._leaves * (clusters.max() + 1) + clusters
            self._cells = pd.factorize(keys.ravel())[0].reshape(keys.shape)

    def averager(self, among: Ints | None = None) -> Averager:
        """For these rows, or all, the map from their values to their neighbours' mean value."""
        leaves = self._leaves if among is None else self._leaves[:, among]
        cells = self._cells if among is None or self._cells is None else self._cells[:, among]
        return Averager.of(leaves, cells, len(self.forest.left))


@dataclass(frozen=True, eq=False)
class Averager:
    """Mean over trees of (the leaf's sum less the row's own cluster's) / (the others + prior)."""

    to_leaves: Any
    from_leaves: Any
    to_cells: Any
    from_cells: Any

    @classmethod
    def of(cls, leaves: Ints, cells: Ints | None, nodes: int) -> Averager:
        trees, n = leaves.shape
        own = 1 if cells is None else np.bincount(cells.ravel())[cells]
        share = (1 / trees / (np.bincount(leaves.ravel())[leaves] - own + PRIOR_ROWS)).astype(
            np.float32
        )
        ones = np.ones_like(share)
        if cells is None:
            rows = np.arange(n)[None]
            by_cell = _matrix(rows, ones[:1], n).T, _matrix(rows, share.sum(axis=0)[None], n)
        else:
            size = int(cells.max()) + 1
            by_cell = _matrix(cells, ones, size).T, _matrix(cells, share, size)
        return cls(_matrix(leaves, ones, nodes).T, _matrix(leaves, share, nodes), *by_cell)

    def __call__(self, values: Floats) -> Floats:
        return np.asarray(
            self.from_leaves @ (self.to_leaves @ values)
            - self.from_cells @ (self.to_cells @ values)
        )

    def leaf_means(self, values: Floats) -> Floats:
        """What a new row gets from each leaf."""
        counts = self.to_leaves @ np.ones(len(values))
        return np.asarray(self.to_leaves @ values / (counts + PRIOR_ROWS), np.float32)


def _matrix(columns: Ints, values: Floats, width: int) -> Any:
    """A sparse matrix with a row for each policy, and an entry in it for each tree."""
    trees, n = columns.shape
    starts = np.arange(n + 1) * trees
    return sparse.csr_array((values.T.ravel(), columns.T.ravel(), starts), shape=(n, width))


class Pockets:
    """Trees grown on how far out in a law the outcomes lie, and so around its faults.

    They have seen the outcomes of the `seen` rows, and speak only of the `unseen` ones.
    """

    def __init__(self, X: Features, extremity: Floats, seen: Ints, unseen: Ints, seed: int) -> None:
        grown = sample(np.arange(len(seen)), GROWN_ROWS // 3, seed)
        forest, _ = grow_forest(
            X.take(seen[grown]),
            extremity[grown],
            None,
            grown,
            trees=POCKET_TREES,
            leaf_rows=LEAF_ROWS,
            tried_share=TRIED_SHARE,
            seed=seed,
            out_of_bag=False,
        )
        self.forest = replace(forest, value=np.zeros(0))
        nodes = len(forest.left)
        own, other = (forest.leaves(X.take(rows)) for rows in (seen, unseen))
        self._to_leaves = _matrix(own, 1 / (np.bincount(own.ravel())[own] + PRIOR_ROWS), nodes).T
        self._from_leaves = _matrix(other, np.full(other.shape, 1 / POCKET_TREES), nodes)

    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        """Each leaf's mean of the seen rows' values, and what the unseen rows get of those."""
        means = self._to_leaves @ values
        return means.astype(np.float32), self._from_leaves @ means
