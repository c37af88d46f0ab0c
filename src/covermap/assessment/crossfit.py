"""The default eta_hat: read coverage off a law of y, and let the misses correct it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from covermap.core.additive import Additive
from covermap.core.arrays import Bools, Floats, Ints
from covermap.core.features import Features, Number, learn_number
from covermap.core.folds import repeated, sample, split
from covermap.core.law import POINT, ZERO, Law
from covermap.core.law_fitting import fit_law
from covermap.core.parallel import parallel_map
from covermap.core.state import storable
from covermap.core.stepwise import Stepwise
from covermap.core.term_search import TermSearch

FOLDS = 4
MOST_OF_A_KIND = 30_000  # hits, and misses, that the correction learns from
ROUNDS = 6
BRIEF_LAW_ROWS, BRIEF_CORRECTION_ROWS = 8_000, 25_000  # where threads begin to pay, on two cores
SUREST = 5e-4
WIDTH = "(width)"


def as_guide(coverage: Floats) -> Floats:
    return np.asarray(logit(coverage.clip(SUREST, 1 - SUREST)))


@storable("corrected-law")
@dataclass(frozen=True, eq=False)
class CorrectedLaw:
    """logit η = a + b × logit(the law's coverage) + terms in the features, point and width."""

    law: Law
    width_bins: Number
    correction: Additive

    def predict(self, X: Features, lower: Floats, upper: Floats, point: Floats) -> Floats:
        guide = as_guide(self.law.coverage(self.law.parameters(X, point), lower, upper))
        X = X.with_number(self.law.point_bins, point).with_number(self.width_bins, upper - lower)
        return np.asarray(expit(self.correction.predict(X.bins, guide)))


@dataclass(frozen=True, eq=False)
class Corrections:
    """Each fold's model, and what it does to each of its held-out rows' guide."""

    models: list[CorrectedLaw]
    offset: Floats
    slope: Floats


class CrossFit:
    """A law for each fold, fitted on the others, to be shared by any number of intervals.

    No row influences the law or the correction that scores it.
    """

    def __init__(self, X: Features, y: Floats, point: Floats, clusters: Ints, seed: int) -> None:
        self.clusters, point_bins = clusters, learn_number(POINT, point)
        self.X = X.with_number(point_bins, point)
        fold = split(clusters, [1] * FOLDS, seed)
        self.held_out: list[Ints] = [np.flatnonzero(fold == k) for k in range(FOLDS)]
        self.others, self.seed = [np.flatnonzero(fold != k) for k in range(FOLDS)], seed

        def fit(k: int) -> tuple[Law, Floats]:
            law = fit_law(X, y, point, clusters, self.others[k], point_bins=point_bins, seed=seed)
            return law, law.parameters(X, point)

        fitted = parallel_map(fit, range(FOLDS), brief=len(X) < BRIEF_LAW_ROWS)
        self.laws, self.parameters = zip(*fitted, strict=True)

    def zero_chance(self) -> Floats:
        """P(y = 0) for each row."""
        chance = np.empty(len(self.X))
        for rows, parameters in zip(self.held_out, self.parameters, strict=True):
            chance[rows] = parameters[rows, ZERO]
        return chance

    def correct(self, lower: Floats, upper: Floats, covered: Bools) -> Corrections:
        width_bins = learn_number(WIDTH, upper - lower)
        X = self.X.with_number(width_bins, upper - lower)
        offset, slope = np.empty((2, len(X)))

        def fit(k: int) -> CorrectedLaw:
            rows, bias = _hits_and_misses(self.others[k], covered, self.seed)
            guide = self._guide(k, rows, lower[rows], upper[rows])
            clusters = repeated(self.clusters, rows)
            correction = _fit_correction(X.take(rows), covered[rows], guide, bias, clusters)
            return CorrectedLaw(self.laws[k], width_bins, correction)

        models = parallel_map(fit, range(FOLDS), brief=len(X) < BRIEF_CORRECTION_ROWS)
        for rows, model in zip(self.held_out, models, strict=True):
            offset[rows] = model.correction.predict(X.take(rows).bins, np.zeros(len(rows)))
            slope[rows] = model.correction.slope
        return Corrections(models, offset, slope)

    def eta(self, corrections: Corrections, lower: Floats, upper: Floats) -> Floats:
        """Out-of-fold coverage of these bounds, which may differ a little from the corrected ones.

        A row whose bounds are NaN is skipped, and gets NaN.
        """
        guide = np.full(len(lower), np.nan)
        for k, held_out in enumerate(self.held_out):
            rows = held_out[~np.isnan(lower[held_out])]
            guide[rows] = self._guide(k, rows, lower[rows], upper[rows])
        return np.asarray(expit(corrections.offset + corrections.slope * guide))

    def _guide(self, k: int, rows: Ints, lower: Floats, upper: Floats) -> Floats:
        return as_guide(self.laws[k].coverage(self.parameters[k][rows], lower, upper))


def _hits_and_misses(rows: Ints, covered: Bools, seed: int) -> tuple[Ints, float]:
    """A sample that keeps the rarer kind, and what that adds to the log odds of a hit."""
    kinds = rows[covered[rows]], rows[~covered[rows]]
    kept = [sample(kind, MOST_OF_A_KIND, seed) for kind in kinds]
    hits, misses = (max(len(kept[k]), 1) / max(len(kinds[k]), 1) for k in range(2))
    return np.sort(np.concatenate(kept)), float(np.log(hits / misses))


def _fit_correction(
    X: Features, covered: Bools, guide: Floats, bias: float, clusters: Ints | None
) -> Additive:
    foreseen = expit(guide + bias).mean()
    level = float(as_guide(np.array([covered.mean(), foreseen])) @ [1, -1])
    fit = Stepwise(TermSearch(X), guide, clusters, start=(level, 1), doubt=(1.0, 0.25))
    for turn in range(2 * ROUNDS):
        eta = expit(fit.value + bias)
        # Where the law is sure and wrong, its own information would leave it stuck.
        information = np.maximum(eta * (1 - eta), (covered - eta) ** 2 / 20)
        if not fit.step(covered - eta, information, explore=turn < ROUNDS):
            break
    return fit.model()
