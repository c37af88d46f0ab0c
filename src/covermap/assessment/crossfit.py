"""The default eta_hat: three estimates of each row's coverage, stacked.

1. A law of y gives the interval's coverage, and the misses correct it (`corrected_law`).
2. The row's `Neighbours` were covered more or less than others.
3. So were the rows in its `Pockets`.

The last two average a soft hit, which also counts near misses and so is less noisy than a hit.

The ids are dealt into four folds, and parts 1 and 3 are fitted on each of the six pairs of folds. A
row of fold k gets the mean of the three pairs without k. Its weights come from the other folds:
fold j, as the one pair without j and k sees it. So no outcome influences anything that scores it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import expit, ndtr, ndtri

from covermap.assessment.corrected_law import WIDTH, CorrectedLaw, as_logit, fit_correction
from covermap.assessment.neighbours import Averager, Neighbours, Pockets
from covermap.assessment.outcomes import Outcomes
from covermap.assessment.stacking import Stack, fit_stack
from covermap.distribution.families import TAIL
from covermap.distribution.fitting import fit_law
from covermap.distribution.law import POINT, ZERO, Law
from covermap.features.encoding import Features, learn_number
from covermap.learners.additive import Additive
from covermap.learners.forest import Forest
from covermap.stats.target import TargetKind
from covermap.utils.arrays import Bools, Floats, Ints
from covermap.utils.folds import repeated, sample, split
from covermap.utils.parallel import parallel_map
from covermap.utils.state import storable

FOLDS = 4
PAIRS = list(combinations(range(FOLDS), 2))
MAX_PAIR_ROWS = 60_000  # bounds the time of each fit; the six together see more
BRIEF_LAW_ROWS, BRIEF_CORRECTION_ROWS = 3_000, 15_000  # where threads begin to pay, on two cores
SOFTNESS = 0.4  # in normal scores. Softer hits are less noisy, but say less of the bound itself
RANK_STEPS = 1_000  # fine enough for a level of 99.5%
FAR_OUT = 1.5  # the normal score from which an outcome counts as extreme under a law


@storable("stacked-coverage")
@dataclass(frozen=True, eq=False)
class StackedCoverage:
    """η of a new policy: intercept + weight × the laws' mean + each forest's leaf values."""

    intercept: float
    weight: float
    laws: list[CorrectedLaw]
    forests: list[Forest]
    leaf_values: list[Floats]

    def predict(self, X: Features, lower: Floats, upper: Floats, point: Floats) -> Floats:
        eta = np.full(len(X), self.intercept)
        for law in self.laws if self.weight else []:
            eta += self.weight / len(self.laws) * law.predict(X, lower, upper, point)
        X = X.with_number(self.laws[0].law.point_bins, point)
        for forest, values in zip(self.forests, self.leaf_values, strict=True):
            eta += forest.predict(X, values)
        return eta.clip(0, 1)


@dataclass(frozen=True, eq=False)
class CoverageEstimate:
    """Out-of-fold `eta`; its `noise`, a standard error from the laws' disagreement; and models."""

    eta: Floats
    noise: Floats
    models: Sequence[Any]


@dataclass(frozen=True, eq=False)
class _Pair:
    """What two folds teach. `parameters` are the law's for every row."""

    seen: Ints
    unseen: Ints
    law: Law
    parameters: Floats
    pockets: Pockets

    def coverage(self, rows: Ints, lower: Floats, upper: Floats) -> Floats:
        return self.law.coverage(self.parameters[rows], lower, upper)


class CrossFit:
    """The laws and the forests, which any number of intervals on these rows share."""

    def __init__(
        self, X: Features, y: Floats, point: Floats, clusters: Ints, kind: TargetKind, seed: int
    ) -> None:
        self.clusters = clusters
        self.seed = seed
        point_bins = learn_number(POINT, point)
        self.X = X.with_number(point_bins, point)
        self.held_out = held_out_folds(clusters, seed)
        self.others = [
            np.setdiff1d(np.arange(len(X)), rows, assume_unique=True) for rows in self.held_out
        ]

        def fit_pair(pair: tuple[int, int]) -> _Pair:
            inside, outside = (
                np.concatenate(
                    [rows for k, rows in enumerate(self.held_out) if (k in pair) == side]
                )
                for side in (True, False)
            )
            seen = sample(np.sort(inside), MAX_PAIR_ROWS, seed)
            law = fit_law(
                X, y, point, clusters, seen, kind=kind, point_bins=point_bins, seed=seed
            ).law
            parameters = law.parameters(X, point)
            extremity = _extremity(law, parameters[seen], y[seen])
            return _Pair(
                seen,
                outside,
                law,
                parameters,
                Pockets(self.X, extremity, seen, outside, seed + PAIRS.index(pair)),
            )

        def find_neighbours() -> tuple[Forest, Averager, list[Averager]]:
            neighbours = Neighbours(self.X, point, clusters, seed)
            among_others = [neighbours.averager(rows) for rows in self.others]
            return neighbours.forest, neighbours.averager(), among_others

        tasks: list[Callable[[], Any]] = [
            find_neighbours,
            *(partial(fit_pair, pair) for pair in PAIRS),
        ]
        neighbours, *pairs = parallel_map(lambda task: task(), tasks, brief=len(X) < BRIEF_LAW_ROWS)
        self.pairs: dict[tuple[int, int], _Pair] = dict(zip(PAIRS, pairs, strict=True))
        self.forest: Forest
        self.among_all: Averager
        self.among_others: list[Averager]
        self.forest, self.among_all, self.among_others = neighbours

    def zero_chance(self) -> Floats:
        """P(y = 0) for each row."""
        chance = np.zeros(len(self.X))
        for pair in self.pairs.values():
            chance[pair.unseen] += pair.parameters[pair.unseen, ZERO] / (FOLDS - 1)
        return chance

    def law_coverage(self, rows: Bools, lower: Floats, upper: Floats) -> Floats:
        """These rows' coverage under one law that has not seen them: enough for a small change."""
        found = np.empty(len(self.X))
        for pair in (self.pairs[0, 1], self.pairs[2, 3]):
            own = pair.unseen[rows[pair.unseen]]
            found[own] = pair.coverage(own, lower[own], upper[own])
        return found[rows]

    def estimate(self, outcomes: Outcomes, alpha: float) -> CoverageEstimate:
        width_bins = learn_number(WIDTH, outcomes.width)
        X = self.X.with_number(width_bins, outcomes.width)
        fits = parallel_map(
            lambda pair: self._fit_pair(pair, X, outcomes),
            self.pairs.values(),
            brief=len(X) < BRIEF_CORRECTION_ROWS,
        )
        parts = {pair: fit[0] for pair, fit in zip(PAIRS, fits, strict=True)}
        eta, noise = np.empty((2, len(X)))
        intercepts, weights = [], []
        for k, rows in enumerate(self.held_out):
            soft = _soft_hits(outcomes, self.others[k])
            stack, centres = self._stack(k, parts, soft, outcomes.covered, 1 - alpha)
            by_law, by_pockets = np.array(
                [parts[pair][:, rows] for pair in PAIRS if k not in pair]
            ).swapaxes(0, 1)
            own = np.array(
                [by_law.mean(axis=0), self.among_all(soft)[rows], by_pockets.mean(axis=0)]
            )
            intercepts.append(stack.level - stack.weights @ centres)
            weights.append(stack.weights)
            eta[rows] = intercepts[-1] + stack.weights @ own
            # Any two of the three pairs share a fold, so their mean varies 4/3 as much as they
            # differ.
            noise[rows] = np.sqrt(4 / 3 * by_law.var(axis=0, ddof=1))

        of_law, of_neighbours, of_pockets = np.mean(weights, axis=0)
        laws = [
            CorrectedLaw(pair.law, width_bins, fit[1])
            for pair, fit in zip(self.pairs.values(), fits, strict=True)
        ]
        forests, values = [], []
        if of_neighbours:
            forests.append(self.forest)
            values.append(
                self.among_all.leaf_means(of_neighbours * _soft_hits(outcomes, np.arange(len(X))))
            )
        if of_pockets:
            forests += [pair.pockets.forest for pair in self.pairs.values()]
            values += [np.float32(of_pockets / len(PAIRS)) * fit[2] for fit in fits]
        model = StackedCoverage(float(np.mean(intercepts)), float(of_law), laws, forests, values)
        return CoverageEstimate(eta.clip(0, 1), noise, [model])

    def _fit_pair(
        self, pair: _Pair, X: Features, outcomes: Outcomes
    ) -> tuple[Floats, Additive, Floats]:
        """The law's and the pockets' parts for the unseen rows; the correction; the leaf values."""
        seen, unseen = pair.seen, pair.unseen
        known, new = (
            as_logit(pair.coverage(rows, outcomes.lower[rows], outcomes.upper[rows]))
            for rows in (seen, unseen)
        )
        rows = X.take(seen)
        correction = fit_correction(
            rows, outcomes.covered[seen], known, repeated(self.clusters, seen)
        )
        # The pockets get what the law leaves of the soft hits.
        fitted = expit(correction.predict(rows.bins, known))
        soft = _soft_hits(outcomes, seen, seen)
        fitted = fitted - fitted.mean()
        parts = np.full((2, len(X)), np.nan)
        leaf_values, parts[1, unseen] = pair.pockets(
            soft - fitted * (soft @ fitted) / (fitted @ fitted + 1e-12)
        )
        parts[0, unseen] = expit(correction.predict(X.take(unseen).bins, new))
        return parts, correction, leaf_values

    def _stack(
        self, k: int, parts: dict[Any, Floats], soft: Floats, covered: Bools, target: float
    ) -> tuple[Stack, Floats]:
        """Fold k's weights, and the centre of each part, from the other folds alone."""
        others = self.others[k]
        seen_by_none = np.empty((3, len(covered)))
        seen_by_none[1, others] = self.among_others[k](soft[others])
        centres = np.zeros(3)
        for j, rows in enumerate(self.held_out):
            if j != k:
                pair = tuple(fold for fold in range(FOLDS) if fold not in (j, k))
                seen_by_none[::2, rows] = parts[pair][:, rows]
                centre = seen_by_none[:, rows].mean(axis=1)
                seen_by_none[:, rows] -= centre[:, None]
                centres += centre * len(rows) / len(others)
        clusters = repeated(self.clusters, others)
        return fit_stack(seen_by_none[:, others], covered[others], clusters, target), centres


def held_out_folds(clusters: Ints, seed: int) -> list[Ints]:
    fold = split(clusters, [1] * FOLDS, seed)
    return [np.flatnonzero(fold == k) for k in range(FOLDS)]


def _extremity(law: Law, parameters: Floats, y: Floats) -> Floats:
    """Near 1 for an outcome far out in either tail of the law, and near 0 in its middle."""
    tail = np.minimum(law.sf_inclusive(parameters, y), 1 - law.sf(parameters, y))
    return np.asarray(ndtr((-ndtri(tail.clip(TAIL, 1 - TAIL)) - FAR_OUT) / SOFTNESS))


def _soft_hits(outcomes: Outcomes, known: Ints, rows: Ints | slice = slice(None)) -> Floats:
    """Φ((Φ⁻¹(coverage) − Φ⁻¹(rank of the overshoot)) / h), ranked and centred on the known rows."""
    ordered = np.sort(outcomes.overshoot[known])
    places = np.linspace(0, len(ordered) - 1, RANK_STEPS).astype(int)
    ranks = (np.r_[0, places + 1] + 0.5) / (len(ordered) + 1)
    coverage = (outcomes.covered[known].sum() + 0.5) / (len(ordered) + 1)
    by_step = ndtr((ndtri(coverage) - ndtri(ranks)) / SOFTNESS)
    soft = by_step[np.searchsorted(ordered[places], outcomes.overshoot)]
    return np.asarray(soft[rows] - soft[known].mean())
