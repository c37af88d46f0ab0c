"""Intervals for a small book, in which every row both teaches and calibrates.

The ids are dealt to five folds. For each of the ten pairs of folds, a member learns from the other
three and is calibrated on the pair, so each is a split conformal predictor. The bounds are the
medians of the members'. An outcome outside them is missed by at least half the members, so by
Markov's inequality it has a chance of at most 2α. That is the guarantee of CV+ too (Barber and
others, 2021), and as there, coverage is close to 1 − α in practice.

A method that learns nothing needs no folds: all rows calibrate it, and 1 − α is guaranteed.
"""

from copy import copy
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.features.encoding import as_features, index_of
from covermap.intervals.level import Level
from covermap.intervals.method import Method, Pair, Policies
from covermap.intervals.predictor import IntervalPredictor, checked_rows, on_empty_intervals
from covermap.stats.conformal import weights_of
from covermap.stats.target import kind_for
from covermap.utils.arrays import Bools, Floats, Ints
from covermap.utils.errors import InputError
from covermap.utils.folds import as_clusters, split
from covermap.utils.state import storable

FOLDS = 5  # members then learn from 60% of the rows; 80% gained a twentieth of the true CVI
PAIRS = list(combinations(range(FOLDS), 2))
STREAM = 7_004


@storable("cross-fitted-predictor")
@dataclass(eq=False)
class CrossFittedPredictor(IntervalPredictor):
    """An `IntervalPredictor` whose `fit` also calibrates, on the same rows.

    A new row's interval holds its outcome with probability at least 1 − 2α, and about 1 − α.
    """

    members: list[IntervalPredictor] = field(default_factory=list, repr=False)
    fold: Ints | None = field(default=None, repr=False)

    @property
    def needs_fit(self) -> bool:
        return not self.members

    def fit(
        self, X: Any, y: ArrayLike, point: ArrayLike, *, groups: ArrayLike | None = None
    ) -> Self:
        """Learn and calibrate. `point` must be out of sample."""
        policies, y = checked_rows(as_features(X) if self._method.needs_fit else X, y, point)
        clusters = as_clusters(groups, index_of(X))
        if clusters.max() < FOLDS - 1:
            raise InputError(f"Cross-fitting needs {FOLDS} or more different ids.")
        self.fitted_kind = kind_for(y, self.kind)
        fold = self.fold = split(clusters, [1] * FOLDS, [self.seed, STREAM])
        options: dict[str, Any] = self.get_params() | {"kind": self.fitted_kind}
        self.members = []
        for pair in PAIRS if self._method.needs_fit else [()]:
            seen = ~np.isin(fold, pair)
            own = policies.take(seen)
            self.members.append(
                IntervalPredictor(**options).fit(own.X, y[seen], own.point, groups=clusters[seen])
            )
        self.calibrate(policies.X, y, policies.point)
        return self

    def set_thresholds(self, policies: Policies, y: Floats, weights: Floats | None) -> None:
        """Calibrate again on the rows of `fit`. A row of no weight is left out."""
        fold, members = self._folds(len(y)), []
        used = np.ones(len(y), bool) if weights is None else weights > 0
        for pair, member in zip(PAIRS, self.members, strict=False):
            rows = used & np.isin(fold, pair) if self._method.needs_fit else used
            members.append(_calibrated(member, policies, y, rows, weights))
        self.members = members
        # One member's intervals may be emptier than their median.
        self.notes = [note for note in members[0].notes if "[0, 0]" not in note]
        if np.any(y == 0):
            for alpha, (_, upper) in zip(self._alphas, self.all_bounds(policies), strict=True):
                self.notes += on_empty_intervals(alpha, y, upper)

    def out_of_fold(self, X: Any, y: ArrayLike, point: ArrayLike) -> pd.DataFrame:
        """`predict_levels` for the rows of `fit`, each by members that never saw its fold.

        For fold k, those of the pairs (k, j) are calibrated on fold j alone.
        """
        policies, y = checked_rows(X, y, point)
        fold = self._folds(len(y))
        bounds = np.empty((len(self._alphas), 2, len(y)))
        for k in range(FOLDS):
            if self._method.needs_fit:
                voters = [(self._member(k, j), fold == j) for j in range(FOLDS) if j != k]
            else:
                voters = [(self.members[0], fold != k)]
            own = policies.take(fold == k)
            votes = [
                _calibrated(member, policies, y, rows).all_bounds(own) for member, rows in voters
            ]
            bounds[:, :, fold == k] = _median(np.array(votes))
        return self._by_level(policies.point, bounds)

    def levels_for(self, y: Floats) -> list[Level]:
        """For CC-Select: each row of `fit` is scored by a member that never saw it."""
        fold = self._folds(len(y))
        levels = self.members[0].levels_for(y)
        if not self._method.needs_fit:
            return levels
        methods = [self._member(k, (k + 1) % FOLDS)._method for k in range(FOLDS)]
        return [replace(level, method=_ByFold(methods, fold)) for level in levels]

    def _member(self, *pair: int) -> IntervalPredictor:
        return self.members[PAIRS.index((min(pair), max(pair)))]

    def _folds(self, n_rows: int) -> Ints:
        if self.fold is None or len(self.fold) != n_rows:
            raise InputError(
                "A cross-fitted predictor calibrates on the rows of fit. Call fit on these."
            )
        return self.fold

    def _bounds(self, policies: Policies, k: int) -> Pair:
        if not self.members:
            raise InputError("The predictor is not fitted. Call fit first.")
        lower, upper = _median(np.array([member._bounds(policies, k) for member in self.members]))
        return lower, upper


def _calibrated(
    member: IntervalPredictor,
    policies: Policies,
    y: Floats,
    rows: Bools,
    weights: Floats | None = None,
) -> IntervalPredictor:
    member = copy(member)
    member.set_thresholds(policies.take(rows), y[rows], weights_of(weights, rows))
    return member


def _median(votes: Floats) -> Floats:
    """Over the first axis. Between two counts, the inner one covers as much."""
    median = np.median(votes, axis=0)
    whole = (votes == np.round(votes)).all(axis=0)
    lower = np.ceil(median[..., 0, :])
    upper = np.floor(median[..., 1, :])
    return np.where(whole, np.stack([np.minimum(lower, upper), upper], axis=-2), median)


class _ByFold(Method):
    """One method for each fold. The first prepared column is the fold."""

    def __init__(self, methods: list[Method], fold: Ints) -> None:
        super().__init__(methods[0].design)
        self.methods, self.fold = methods, fold

    def prepare(self, policies: Policies, alpha: float) -> Floats:
        parts = [
            m.prepare(policies.take(self.fold == k), alpha) for k, m in enumerate(self.methods)
        ]
        places = np.argsort(np.argsort(self.fold, kind="stable"))
        self.row_shape = parts[0].shape[1:]
        return np.c_[self.fold, np.concatenate(parts)[places].reshape(len(places), -1)]

    def _inner(self, prepared: Floats) -> Floats:
        return prepared[:, 1:].reshape(len(prepared), *self.row_shape)

    def _each(self, name: str, prepared: Floats, values: Floats) -> Pair:
        first, second = np.empty((2, len(values)))
        for k, method in enumerate(self.methods):
            rows = prepared[:, 0] == k
            first[rows], second[rows] = getattr(method, name)(
                self._inner(prepared[rows]), values[rows]
            )
        return first, second

    def scores(self, prepared: Floats, y: Floats) -> Pair:
        return self._each("scores", prepared, y)

    def bounds(self, prepared: Floats, q: Floats) -> Pair:
        return self._each("bounds", prepared, q)

    def calibrate(
        self, prepared: Floats, scores: Floats, alpha: float, weights: Floats | None = None
    ) -> Any:
        return self.methods[0].calibrate(self._inner(prepared), scores, alpha)

    def quantiles(self, prepared: Floats, threshold: Any) -> Floats:
        return self.methods[0].quantiles(self._inner(prepared), threshold)
