"""Fit the law of y given x, one parameter at a time."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from covermap.core.additive import Additive
from covermap.core.arrays import Floats, Ints
from covermap.core.boosting import Trees
from covermap.core.families import TAIL, Count, Family, Gamma, Student
from covermap.core.features import Features, Number, learn_number
from covermap.core.folds import repeated, sample
from covermap.core.law import (
    LOCATION,
    POINT,
    SPREAD,
    SPREAD_RANGE,
    Law,
    ResidualLaw,
    bend,
    body_guide,
    claim_chance,
)
from covermap.core.refinement import refine
from covermap.core.stepwise import Stepwise
from covermap.core.support import Support
from covermap.core.term_search import TermSearch

MOST_ROWS = 150_000
PILOT_ROWS = 2_000
ROUNDS = 6
FREEDOMS = (3.0, 6.0, 12.0, 50.0)


def fit_law(
    X: Features,
    y: Floats,
    point: Floats,
    clusters: Ints,
    rows: Ints,
    *,
    point_bins: Number | None = None,
    seed: int = 0,
) -> Law:
    """The law learnt from the given rows, at most MOST_ROWS of them. Recoveries count as zeros."""
    rows = sample(rows, MOST_ROWS, seed)
    point_bins = point_bins or learn_number(POINT, point[rows])
    X, y, point = X.take(rows).with_number(point_bins, point[rows]), y[rows], point[rows]
    support, clusters, rng = Support.learn(X, y, point), clusters[rows], np.random.default_rng(seed)
    search, everyone = TermSearch(X), np.arange(len(y))

    claim, body = None, everyone
    chance: Floats = np.ones(len(y))
    if support.has_zeros(y):
        claimed = y > 0 if support.nonnegative else y != 0
        guide = support.guide(point) * support.nonnegative
        fit = _fit_claim(search, claimed, guide, repeated(clusters, everyone))
        claim, chance = fit.model(), claim_chance(fit.value)
        body = everyone if support.counts else np.flatnonzero(claimed)
    if not len(body):
        flat, normal = Additive(0.0, 0.0, [], []), ResidualLaw.learn(np.array([-1.0, 1.0]))
        return Law(support, point_bins, Gamma(), claim, flat, flat, flat, normal)
    if len(body) < len(y):
        X = X.take(body)
        search = TermSearch(X)
    guide, smooth = body_guide(support, point, chance)[body], _smoothed(support, X, y[body], rng)
    data = _Body(search, smooth, guide, repeated(clusters, body))
    family: Family = Student(False, FREEDOMS[1])
    if support.nonnegative:
        family = Count() if support.counts else _pilot(X, data, seed)
    family, location, spread = _fit_body(data, family, ROUNDS)
    values = {LOCATION: location.value, SPREAD: spread.value.clip(*SPREAD_RANGE)}
    refinements = _refine(X, data, family, values, seed)

    shown = np.flatnonzero(data.y > 0) if support.counts else np.arange(len(body))
    where = values[LOCATION][shown], values[SPREAD][shown].clip(*SPREAD_RANGE)
    residuals = family.residual(data.y[shown], *where)
    if support.counts:  # Spread each count over its step of the distribution function.
        low, high = ndtr(family.residual(data.y[shown] - 1, *where)), ndtr(residuals)
        residuals = ndtri((low + (high - low) * rng.random(len(shown))).clip(TAIL, 1 - TAIL))
    residual_law = ResidualLaw.learn(residuals)
    skew = _fit_skew(data, shown, residual_law.score(residuals))
    models = claim, location.model(), spread.model(), skew
    return Law(support, point_bins, family, *models, residual_law, refinements)


def _smoothed(support: Support, X: Features, y: Floats, rng: np.random.Generator) -> Floats:
    """Outcomes on a family's scale, as they might have been before rounding or a limit."""
    if support.counts:
        return support.plain(np.maximum(y, 0))
    if support.step:
        y = y + support.step * rng.uniform(-0.5, 0.5, len(y))
    if (limited := y >= support.limits(X)).any():
        # The law is cut at the limit again, so any plausible tail will do.
        y = y * np.exp(limited * rng.exponential(0.6 * np.log(y).std() + 0.01, len(y)))
    return (y - support.origin) / support.unit


def _fit_claim(
    search: TermSearch, claimed: np.ndarray, guide: Floats, clusters: Ints | None
) -> Stepwise:
    share = (claimed.sum() + 0.5) / (len(claimed) + 1)
    level = np.log(-np.log1p(-share)) - 0.7 * guide.mean()
    fit = Stepwise(search, guide, clusters, start=(level, 0.7))
    for turn in range(2 * ROUNDS):
        chance = claim_chance(fit.value)
        rate = -np.log1p(-chance)
        gradient, information = rate * (claimed / chance - 1), rate**2 * (1 / chance - 1)
        if not fit.step(gradient, information, explore=0 < turn <= ROUNDS) and turn:
            break
    return fit


@dataclass(frozen=True)
class _Body:
    """The rows that location, spread and skew are learnt from."""

    search: TermSearch
    y: Floats
    guide: Floats
    clusters: Ints | None


def _refine(
    X: Features, data: _Body, family: Family, values: dict[int, Floats], seed: int
) -> dict[int, Trees]:
    """Trees for the location and the spread, where they help. They are added to `values`."""
    found = {}
    for which, scores in ((LOCATION, family.location_scores), (SPREAD, family.spread_scores)):
        gradient, information = scores(data.y, *values.values())
        # A shift of all rows is the residual law's to mend, and would let trees of noise pass.
        gradient = gradient - information * gradient.sum() / information.sum()
        step, weight = gradient / information, information / information.mean()
        if trees := refine(X, step, gradient, data.clusters, seed, weight=weight, objective="l2"):
            found[which], values[which] = trees, values[which] + trees.predict(X)
    return found


def _pilot(X: Features, data: _Body, seed: int) -> Family:
    """Log-t or gamma for positive amounts: whichever is likelier, given the same features."""
    rows = sample(np.arange(len(X)), PILOT_ROWS, seed)
    search = data.search if len(rows) == len(X) else TermSearch(X.take(rows))
    few = _Body(search, data.y[rows], data.guide[rows], None)
    student, location, spread = _fit_body(few, Student(True, FREEDOMS[1]), rounds=1)
    gamma = _fit_body(replace(few, guide=location.value), Gamma(), 0, spread.value)

    def likelihood(fit: tuple[Any, Stepwise, Stepwise]) -> float:
        return float(fit[0].log_likelihood(few.y, fit[1].value, fit[2].value.clip(*SPREAD_RANGE)))

    return max([(student, location, spread), gamma], key=likelihood)[0]


def _fit_body(
    data: _Body, family: Family, rounds: int, spread_guide: Floats | None = None
) -> tuple[Family, Stepwise, Stepwise]:
    """Location and spread by turns, looking for new terms in at most `rounds` of them."""
    y, guide = data.y, data.guide
    spread_guide = np.zeros(len(y)) if spread_guide is None else spread_guide - spread_guide.mean()
    if isinstance(family, Student):
        errors = family.residual(y, guide, np.zeros(len(y)))
        level, longest = float(np.median(errors)), np.inf
        deviations = np.abs(errors - level)
        typical = 1.3 * float(np.median(deviations) or deviations.mean())
    else:
        level, longest = float(np.log(y.sum() / np.exp(guide).sum())), 2.5
        typical = 1.0 if isinstance(family, Count) else float(np.std(y / np.exp(guide + level)))
        typical = min(typical, 1.5)
    start = float(np.log(max(typical, np.exp(SPREAD_RANGE[0]))))
    location = Stepwise(data.search, guide, data.clusters, start=(level, 1), longest_step=longest)
    spread = Stepwise(
        data.search, spread_guide, data.clusters, start=(start, 0.7), longest_step=1.5
    )
    moving = [True, True]
    for turn in range(2 * rounds + 2):
        searching = [0 < turn <= rounds and (turn < 3 or m) for m in moving]
        scores = family.location_scores(y, location.value, spread.value.clip(*SPREAD_RANGE))
        moving[0] = location.step(*scores, explore=searching[0])
        scores = family.spread_scores(y, location.value, spread.value.clip(*SPREAD_RANGE))
        moving[1] = spread.step(*scores, explore=searching[1])
        if isinstance(family, Student) and turn in (1, 2):
            few = y[:PILOT_ROWS], location.value[:PILOT_ROWS], spread.value[:PILOT_ROWS]
            family = _best_freedom(family, *few)
        if turn and not any(moving):
            break
    return family, location, spread


def _best_freedom(family: Student, y: Floats, location: Floats, spread: Floats) -> Student:
    """The likeliest degrees of freedom, each with the spread that keeps the same 80% point."""

    def likelihood(option: Student) -> float:
        shift = np.log((1 + 0.5 / family.freedom) / (1 + 0.5 / option.freedom))
        return option.log_likelihood(y, location, spread.clip(*SPREAD_RANGE) + shift)

    return max((Student(family.logged, freedom) for freedom in FREEDOMS), key=likelihood)


def _fit_skew(data: _Body, shown: Ints, z: Floats) -> Additive:
    """One scoring step from no skew, which the residual law has made right on average."""
    z = z.clip(-4, 4)
    gradient, information = np.zeros((2, len(data.y)))
    gradient[shown] = z * bend(z) - z / np.sqrt(1 + z**2)
    information[shown] = np.mean(gradient[shown] ** 2)
    fit = Stepwise(data.search, np.zeros(len(data.y)), data.clusters, start=(0, 0))
    for _ in range(2):
        if not fit.step(gradient - information * fit.value, information, explore=True):
            break
    return fit.model()
