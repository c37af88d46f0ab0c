"""Fit the law that `law` defines, one parameter at a time.

The chance of a claim comes first. Then location and spread take Fisher scoring steps by turns on
the claims, trees or ensembles refine them, the residuals give their own law, and the skew is fitted
last.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from covermap.distribution.additive_fits import (
    FREEDOMS,
    ROUNDS,
    Body,
    choose_family,
    claim_scores,
    fit_body,
    fit_claim,
    fit_skew,
)
from covermap.distribution.families import TAIL, Count, Family, Gamma, Student
from covermap.distribution.law import (
    LIMIT,
    LOCATION,
    MAX_SKEW,
    POINT,
    SKEW,
    SPREAD,
    ZERO,
    Law,
    ResidualLaw,
    body_baseline,
    claim_chance,
)
from covermap.distribution.refining import Refined, refine_by_ensembles, refine_by_trees
from covermap.distribution.support import Support
from covermap.features.encoding import Features, Number, learn_number
from covermap.learners.additive import Additive
from covermap.learners.boosting import Trees
from covermap.learners.ensemble import COARSE, Ensemble, fit_ensemble, has_structure
from covermap.learners.term_search import TermSearch
from covermap.stats.target import TargetKind
from covermap.utils.arrays import Floats, Ints
from covermap.utils.folds import repeated, sample

MIN_INFORMATION = 1e-3  # or the step of a claim that was thought impossible would have no bound
MAX_ROWS = 150_000  # more moved true CVI by under a twentieth of a point on additive laws


@dataclass(frozen=True, eq=False)
class FittedLaw:
    """A law, the `rows` that it learnt from, and what its ensembles would say of them unseen."""

    law: Law
    rows: Ints
    _out_of_fold: dict[int, tuple[Ints, Floats]]

    def parameters(self, X: Features, point: Floats) -> Floats:
        """`Law.parameters` for those rows, with no ensemble scoring a row that it has seen."""
        parameters: Floats
        if self._out_of_fold and not self.law.claim:  # then every row has its values already
            parameters = np.zeros((len(self.rows), LIMIT + 1))
            parameters[:, LIMIT] = self.law.support.limits(X.take(self.rows))
        else:
            parameters = self.law.parameters(X.take(self.rows), point[self.rows])
        for column, (places, values) in self._out_of_fold.items():
            parameters[places, column] = values
        return parameters


def fit_law(
    X: Features,
    y: Floats,
    point: Floats,
    clusters: Ints,
    rows: Ints,
    *,
    kind: TargetKind,
    point_bins: Number | None = None,
    ensembles: bool = False,
    seed: int = 0,
) -> FittedLaw:
    """The law learnt from the given rows, at most MAX_ROWS of them. Recoveries count as zeros.

    With `ensembles` it is more accurate on real tables, and about ten times as slow there.
    """
    rows = sample(rows, MAX_ROWS, seed)
    point_bins = point_bins or learn_number(POINT, point[rows])
    X = X.take(rows).with_number(point_bins, point[rows])
    y = y[rows]
    point = point[rows]
    support = Support.learn(X, y, point, kind)
    clusters = clusters[rows]
    rng = np.random.default_rng(seed)
    search, everyone = TermSearch(X), np.arange(len(y))
    refinements: dict[int, Trees | Ensemble] = {}
    out_of_fold: dict[int, tuple[Ints, Floats]] = {}

    claim, body = None, everyone
    chance: Floats = np.ones(len(y))
    if support.has_zeros(y):
        claimed = y > 0 if support.nonnegative else y != 0
        ids = repeated(clusters, everyone)
        fit = fit_claim(search, claimed, support.baseline(point) * support.nonnegative, ids)
        claim, chance = fit.model(), claim_chance(fit.value)
        body = everyone if support.counts else np.flatnonzero(claimed)
        gradient, information = claim_scores(claimed, fit.value)
        scores = gradient, np.maximum(information, MIN_INFORMATION)
        if ensembles and has_structure(X, *scores, ids, COARSE, seed):
            refinements[ZERO], step = fit_ensemble(X, *scores, ids, COARSE, seed)
            out_of_fold[ZERO] = everyone, 1 - claim_chance(fit.value + step)
    if not len(body):
        flat = Additive(0.0, 0.0, [], [])
        normal = ResidualLaw.learn(np.array([-1.0, 1.0]))
        return FittedLaw(
            Law(support, point_bins, Gamma(), claim, flat, flat, flat, normal), rows, {}
        )
    if len(body) < len(y):
        X = X.take(body)
        search = TermSearch(X)
    baseline = body_baseline(support, point, chance)[body]
    smooth = _smoothed(support, X, y[body], rng)
    data = Body(search, smooth, baseline, repeated(clusters, body))
    family: Family = Student(False, FREEDOMS[1])
    if support.nonnegative:
        family = Count() if support.counts else choose_family(X, data, seed)
    family, location, spread = fit_body(data, family, ROUNDS)
    refined = (refine_by_ensembles if ensembles else refine_by_trees)(
        X, data, family, location, spread, seed
    )

    shown, residuals = _residuals(support, family, refined, rng)
    residual_law = ResidualLaw.learn(residuals)
    skew = fit_skew(refined.data, shown, residual_law.score(residuals))
    skews = skew.predict(refined.data.search.bins, np.zeros(len(body))).clip(-MAX_SKEW, MAX_SKEW)
    out_of_fold |= {
        LOCATION: (body, refined.location),
        SPREAD: (body, refined.spread),
        SKEW: (body, skews),
    }
    models = claim, location.model(), refined.spread_model, skew
    law = Law(
        support,
        point_bins,
        family,
        *models,
        residual_law,
        refinements | refined.refinements,
        refined.location_bins,
    )
    return FittedLaw(law, rows, out_of_fold)


def _residuals(
    support: Support, family: Family, refined: Refined, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """The rows with a claim, and their residuals. A count is spread over its step at random."""
    y = refined.data.y
    shown = np.flatnonzero(y > 0) if support.counts else np.arange(len(y))
    where = refined.location[shown], refined.spread[shown]
    residuals = family.residual(y[shown], *where)
    if support.counts:
        low = ndtr(family.residual(y[shown] - 1, *where))
        high = ndtr(residuals)
        residuals = ndtri((low + (high - low) * rng.random(len(shown))).clip(TAIL, 1 - TAIL))
    return shown, residuals


def _smoothed(support: Support, X: Features, y: Floats, rng: np.random.Generator) -> Floats:
    """Outcomes on a family's scale, as they might have been before rounding or a limit."""
    if support.counts:
        return support.plain(np.maximum(y, 0))
    if support.step:
        y = y + support.step * rng.uniform(-0.5, 0.5, len(y))
    if (limited := y >= support.limits(X)).any():
        # The law is cut at the limit again, so any plausible tail will do. A normal tail's mean
        # excess is about 0.6 standard deviations.
        y = y * np.exp(limited * rng.exponential(0.6 * np.log(y).std() + 0.01, len(y)))
    return (y - support.origin) / support.unit
