"""Extremely randomised trees, grown by scikit-learn and kept as plain arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from covermap.features.encoding import Features
from covermap.utils.arrays import Floats, Ints
from covermap.utils.folds import split
from covermap.utils.state import storable

BLOCK = 2**15  # rows times trees, so that a walk down the trees stays in the cache
STRIDE = 4  # steps down, before the rows that have reached a leaf are dropped
QUARTERS = 4
NO_CUT = 2**16 - 1


@storable("forest")
@dataclass(frozen=True, eq=False)
class Forest:
    """The mean of the trees' leaf values. All the trees' nodes are numbered together.

    A row goes from a node to `left`, or to `left + 1` where its bin of `feature` is above `cut`.
    A leaf is its own left child, and no bin is above its cut.
    """

    roots: Ints
    feature: Ints
    cut: Ints
    left: Ints
    value: Floats

    def leaves(self, X: Features) -> Ints:
        """The node that each row ends in, with a row for each tree."""
        bins = np.ascontiguousarray(X.bins).ravel()
        width = X.bins.shape[1]
        feature = self.feature.astype(np.intp)
        left = self.left.astype(np.intp)
        found = np.empty((len(self.roots), len(X)), np.int32)
        size = max(BLOCK // len(self.roots), 1)
        for first in range(0, len(X), size):
            rows = np.arange(first, min(first + size, len(X)))
            ends = np.repeat(self.roots.astype(np.intp), len(rows))
            node = ends
            start = np.tile(rows * width, len(self.roots))
            place = np.arange(len(ends))
            while len(node):
                for _ in range(STRIDE):
                    node = left.take(node) + (
                        bins.take(start + feature.take(node)) > self.cut.take(node)
                    )
                ends[place] = node
                going = np.flatnonzero(left.take(node) != node)
                node = node.take(going)
                start = start.take(going)
                place = place.take(going)
            found[:, rows] = ends.reshape(-1, len(rows))
        return found

    def predict(self, X: Features, value: Floats | None = None) -> Floats:
        """The mean over the trees of each row's leaf value: the forest's own, or these."""
        value = self.value if value is None else value
        total = np.zeros(len(X))
        for first in range(0, len(X), BLOCK):
            rows = np.arange(first, min(first + BLOCK, len(X)))
            for leaves in self.leaves(X.take(rows)):  # tree by tree, so no sum depends on the batch
                total[first : first + BLOCK] += value.take(leaves)
        return total / len(self.roots)


def grow_forest(
    X: Features,
    target: Floats,
    weight: Floats | None,
    clusters: Ints,
    *,
    trees: int,
    leaf_rows: int,
    tried_share: float = 0.5,
    seed: int,
    out_of_bag: bool = True,
) -> tuple[Forest, Floats]:
    """The forest, and each row's prediction by the trees that did not see its cluster.

    Every four trees share a split of the clusters, and each leaves out one quarter of it. Each
    split of a tree takes the best of one random cut on each of `tried_share` of the features.
    Without `out_of_bag`, the predictions are left at zero.
    """
    from sklearn import config_context  # slow to import
    from sklearn.tree import ExtraTreeRegressor

    bins = np.asfortranarray(X.bins, dtype=np.float32)  # a split reads one feature for many rows
    grown, total = [], np.zeros(len(X))
    random = np.random.RandomState(seed % 2**32)  # one for all, since seeding is slow
    for turn in range(trees // QUARTERS):
        quarter = split(clusters, [1] * QUARTERS, [seed, turn])
        for left_out in (quarter == k for k in range(QUARTERS)):
            seen = np.flatnonzero(~left_out if not left_out.all() else left_out)
            learner = ExtraTreeRegressor(
                min_samples_leaf=leaf_rows,
                max_features=tried_share,
                random_state=random,
            )
            with config_context(skip_parameter_validation=True):
                tree = learner.fit(
                    bins.T.take(seen, axis=1).T,
                    target[seen],
                    None if weight is None else weight[seen],
                    check_input=False,
                ).tree_
            if out_of_bag:
                total[left_out] += tree.value.ravel()[tree.apply(bins)[left_out]]
            grown.append(tree)
    return _as_forest(grown), total / (trees // QUARTERS)


def _as_forest(trees: list[Any]) -> Forest:
    """scikit-learn's trees, renumbered so that each node's children are neighbours."""
    parts, first = [], 0
    for tree in trees:
        inner = np.flatnonzero(tree.children_left >= 0)
        old = np.r_[0, np.c_[tree.children_left[inner], tree.children_right[inner]].ravel()]
        new = first + np.argsort(old)
        is_leaf = tree.children_left[old] < 0
        feature = np.where(is_leaf, 0, tree.feature[old]).astype(np.uint16)
        cut = np.where(is_leaf, NO_CUT, np.floor(tree.threshold[old])).astype(np.uint16)
        left = np.where(is_leaf, new[old], new[tree.children_left[old]]).astype(np.int32)
        parts.append(([first], feature, cut, left, tree.value.ravel()[old].astype(np.float32)))
        first += len(old)
    return Forest(*map(np.concatenate, zip(*parts, strict=True)))
