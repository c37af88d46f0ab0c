"""One flexible Newton step for any parameter: a stack of four learners.

Given each row's gradient g and information h, each learner fits the step g / h with weights h.
Their out-of-fold predictions are combined by non-negative least squares, whose weights may sum
to less than 1, and the result is shrunk by 1 − 1/z², where z is its agreement with g.

They see different things: a forest small pockets, boosting interactions, a GLM many small effects,
and surfaces smooth maps. The settings were chosen on real tables; see docs/benchmarks.md.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from covermap.features.encoding import Features
from covermap.learners.additive import Additive
from covermap.learners.boosting import Trees, boost_by_folds
from covermap.learners.forest import Forest, grow_forest
from covermap.learners.glm import fit_glm
from covermap.learners.surfaces import fit_surfaces
from covermap.stats.clustered import cluster_totals
from covermap.stats.regression import nonnegative_solution
from covermap.utils.arrays import Floats, Ints
from covermap.utils.folds import split
from covermap.utils.parallel import parallel_map
from covermap.utils.state import storable

MIN_ROWS = 150  # with fewer, nothing passes the probe
MAX_ROWS = 50_000  # bounds the time of a step
FOLDS = 5
PROBE_TREES, PROBE_Z = 16, 2.0  # a small forest first looks whether there is anything to find
# Trees times rows. Many small trees are needed on a small book, and few on a large one.
FOREST_SIZE, MIN_TREES, MAX_TREES = 600_000, 24, 80
MAX_LEAVES = 4_000  # in one tree, which bounds the stored size


@dataclass(frozen=True)
class Detail:
    """How fine a structure to look for. The noisier the gradient, the coarser."""

    leaf_rows: int
    tried_share: float
    boosted_leaves: int


FINE = Detail(2, 0.5, 24)
MEDIUM = Detail(5, 0.3, 8)
COARSE = Detail(20, 0.3, 8)


@storable("ensemble")
@dataclass(frozen=True, eq=False)
class Ensemble:
    """Σ weight × member."""

    members: list[Any]
    weights: list[float]

    def predict(self, X: Features) -> Floats:
        total = np.zeros(len(X))
        for member, weight in zip(self.members, self.weights, strict=True):
            is_additive = isinstance(member, Additive)
            total += weight * (
                member.predict(X.bins, 0 * total) if is_additive else member.predict(X)
            )
        return total


@dataclass(frozen=True, eq=False)
class _Step:
    """The step g / h, centred and of unit size, and its weights, on the rows in use."""

    X: Features
    target: Floats
    weight: Floats
    clusters: Ints
    rows: Ints
    size: float

    @classmethod
    def of(
        cls, X: Features, gradient: Floats, information: Floats, clusters: Ints | None, seed: int
    ) -> _Step:
        ids = np.arange(len(X)) if clusters is None else clusters
        share = MAX_ROWS / len(X)
        rows = (
            np.arange(len(X))
            if share >= 1
            else np.flatnonzero(split(ids, [share, 1 - share], seed) == 0)
        )
        weight = information[rows] / information[rows].mean()
        # A shift of all rows is for calibration to mend, and would let trees of noise pass.
        target = gradient[rows] / information[rows] - gradient[rows].sum() / information[rows].sum()
        size = float(np.sqrt(np.mean(weight * target**2))) or 1.0
        return cls(X.take(rows), target / size, weight, ids[rows], rows, size)

    def forest(self, detail: Detail, trees: int, seed: int) -> tuple[Forest, Floats]:
        return grow_forest(
            self.X,
            self.target,
            self.weight,
            self.clusters,
            trees=trees,
            leaf_rows=max(detail.leaf_rows, len(self.X) // MAX_LEAVES),
            tried_share=detail.tried_share,
            seed=seed,
        )

    def z(self, out_of_fold: Floats) -> float:
        agreement = cluster_totals(out_of_fold * self.target * self.weight, self.clusters)
        return float(agreement.sum() / (np.sqrt(agreement @ agreement) or 1))


def has_structure(
    X: Features,
    gradient: Floats,
    information: Floats,
    clusters: Ints | None,
    detail: Detail,
    seed: int,
) -> bool:
    """Whether a small forest finds anything in the gradient, on rows that it did not see."""
    if len(X if clusters is None else np.unique(clusters)) < MIN_ROWS:
        return False
    step = _Step.of(X, gradient, information, clusters, seed)
    coarser = replace(detail, leaf_rows=max(2 * detail.leaf_rows, len(step.X) // 500))
    return step.z(step.forest(coarser, PROBE_TREES, seed)[1]) > PROBE_Z


def fit_ensemble(
    X: Features,
    gradient: Floats,
    information: Floats,
    clusters: Ints | None,
    detail: Detail,
    seed: int,
) -> tuple[Ensemble, Floats]:
    """The ensemble, and its step for each row as if that row's cluster had not been seen."""
    step = _Step.of(X, gradient, information, clusters, seed)
    fold = split(step.clusters, [1] * FOLDS, [seed, 1])
    trees = int(np.clip(FOREST_SIZE // len(step.X), MIN_TREES, MAX_TREES))
    learners = [
        partial(step.forest, detail, trees, seed),
        partial(_boosted, step, fold, detail, seed),
        partial(_glm, step, fold),
        partial(fit_surfaces, step.X, step.target, step.weight, fold),
    ]
    members, predictions = zip(*parallel_map(lambda learn: learn(), learners), strict=True)
    out_of_fold = np.array(predictions)
    weighted = out_of_fold * step.weight
    weights = nonnegative_solution(
        weighted @ out_of_fold.T + np.eye(len(members)) * 1e-6, weighted @ step.target
    )
    weights *= step.size * max(0, 1 - 1 / max(step.z(weights @ out_of_fold) ** 2, 1))
    used = np.flatnonzero(weights)
    ensemble = Ensemble([members[k] for k in used], weights[used].tolist())
    values = np.empty(len(X))
    unseen = np.setdiff1d(np.arange(len(X)), step.rows)
    values[step.rows] = weights @ out_of_fold
    values[unseen] = ensemble.predict(X.take(unseen))
    return ensemble, values


def _boosted(step: _Step, fold: Ints, detail: Detail, seed: int) -> tuple[Trees, Floats]:
    """Random cuts make the sum of the trees smoother, which suits real tables."""
    trees, out_of_fold = boost_by_folds(
        step.X,
        step.target,
        step.weight,
        fold,
        seed,
        extra_trees=True,
        num_leaves=detail.boosted_leaves,
        min_data_in_leaf=3 * detail.leaf_rows,
        min_data_per_group=10,
        feature_fraction=0.8,
    )
    return trees, _centred_by_fold(out_of_fold, fold)


def _glm(step: _Step, fold: Ints) -> tuple[Additive, Floats]:
    out_of_fold = np.empty(len(fold))
    for held_out in (fold == k for k in range(FOLDS)):
        model = fit_glm(step.X.take(~held_out), step.target[~held_out], step.weight[~held_out], 0)
        out_of_fold[held_out] = model.predict(step.X.bins[held_out], np.zeros(held_out.sum()))
    return fit_glm(step.X, step.target, step.weight, 0), _centred_by_fold(out_of_fold, fold)


def _centred_by_fold(values: Floats, fold: Ints) -> Floats:
    """The other folds' mean is opposite to a fold's own, which would count against the learner."""
    return np.asarray(values - (np.bincount(fold, values) / np.bincount(fold))[fold])
