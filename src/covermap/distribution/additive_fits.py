"""Each parameter of the law as a sparse additive model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from covermap.distribution.families import Count, Family, Gamma, Student
from covermap.distribution.law import SPREAD_RANGE, bend, claim_chance
from covermap.features.encoding import Features
from covermap.learners.additive import Additive
from covermap.learners.stepwise import Stepwise
from covermap.learners.term_search import TermSearch
from covermap.utils.arrays import Bools, Floats, Ints
from covermap.utils.folds import sample

PILOT_ROWS = 2_000  # enough to tell the families apart
ROUNDS = 6  # searches for new terms; products of three features need four
# The prior slope on a baseline that tells only part of the story, as a price does of frequency.
PARTIAL_SLOPE = 0.7
MAD_TO_SCALE = 1.3  # a t with 6 degrees of freedom has a median size of about 1 / 1.3
# The furthest that one step may move a log mean, and a log spread. Scoring overshoots from afar.
MAX_LOCATION_STEP, MAX_SPREAD_STEP = 2.5, 1.5
MAX_START_SPREAD = 1.5  # a coefficient of variation above this is the work of a few huge claims
EARLY_TURNS = 2  # in these both parameters search, and the degrees of freedom are chosen
FREEDOMS = (3.0, 6.0, 12.0, 50.0)  # from the heaviest tail with a variance to nearly normal


@dataclass(frozen=True)
class Body:
    """The rows that location, spread and skew are learnt from."""

    search: TermSearch
    y: Floats
    baseline: Floats
    clusters: Ints | None


def choose_family(X: Features, data: Body, seed: int) -> Family:
    """Log-t or gamma for positive amounts: whichever is likelier, given the same features."""
    rows = sample(np.arange(len(X)), PILOT_ROWS, seed)
    search = data.search if len(rows) == len(X) else TermSearch(X.take(rows))
    few = Body(search, data.y[rows], data.baseline[rows], None)
    student, location, spread = fit_body(few, Student(True, FREEDOMS[1]), rounds=1)
    gamma = fit_body(replace(few, baseline=location.value), Gamma(), 0, spread.value)

    def likelihood(fit: tuple[Any, Stepwise, Stepwise]) -> float:
        return float(fit[0].log_likelihood(few.y, fit[1].value, fit[2].value.clip(*SPREAD_RANGE)))

    return max([(student, location, spread), gamma], key=likelihood)[0]


def fit_body(
    data: Body, family: Family, rounds: int, spread_baseline: Floats | None = None
) -> tuple[Family, Stepwise, Stepwise]:
    """Location and spread by turns, looking for new terms in at most `rounds` of them."""
    y, baseline = data.y, data.baseline
    spread_baseline = (
        np.zeros(len(y)) if spread_baseline is None else spread_baseline - spread_baseline.mean()
    )
    if isinstance(family, Student):
        errors = family.residual(y, baseline, np.zeros(len(y)))
        level, longest = float(np.median(errors)), np.inf
        deviations = np.abs(errors - level)
        typical = MAD_TO_SCALE * float(np.median(deviations) or deviations.mean())
    else:
        level = float(np.log(y.sum() / np.exp(baseline).sum()))
        longest = MAX_LOCATION_STEP
        typical = 1.0 if isinstance(family, Count) else float(np.std(y / np.exp(baseline + level)))
        typical = min(typical, MAX_START_SPREAD)
    start = float(np.log(max(typical, np.exp(SPREAD_RANGE[0]))))
    location = Stepwise(data.search, baseline, data.clusters, start=(level, 1), max_step=longest)
    spread = Stepwise(
        data.search,
        spread_baseline,
        data.clusters,
        start=(start, PARTIAL_SLOPE),
        max_step=MAX_SPREAD_STEP,
    )
    moving = [True, True]
    for turn in range(2 * rounds + 2):
        searching = [0 < turn <= rounds and (turn <= EARLY_TURNS or m) for m in moving]
        scores = family.location_scores(y, location.value, spread.value.clip(*SPREAD_RANGE))
        moving[0] = location.step(*scores, explore=searching[0])
        scores = family.spread_scores(y, location.value, spread.value.clip(*SPREAD_RANGE))
        moving[1] = spread.step(*scores, explore=searching[1])
        if isinstance(family, Student) and 0 < turn <= EARLY_TURNS:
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


def fit_skew(data: Body, shown: Ints, z: Floats) -> Additive:
    """Two scoring steps from no skew, which the residual law has made right on average.

    At k = 0 the score of the skew is z b(z) − b'(z), where b is `bend`.
    """
    z = z.clip(-4, 4)
    gradient, information = np.zeros((2, len(data.y)))
    gradient[shown] = z * bend(z) - z / np.sqrt(1 + z**2)
    information[shown] = np.mean(gradient[shown] ** 2)
    fit = Stepwise(data.search, np.zeros(len(data.y)), data.clusters, start=(0, 0))
    for _ in range(2):
        if not fit.step(gradient - information * fit.value, information, explore=True):
            break
    return fit.model()


def fit_claim(
    search: TermSearch, claimed: np.ndarray, baseline: Floats, clusters: Ints | None
) -> Stepwise:
    """A Bernoulli model with the complementary log-log link: π = 1 − exp(−rate)."""
    share = (claimed.sum() + 0.5) / (len(claimed) + 1)
    level = np.log(-np.log1p(-share)) - PARTIAL_SLOPE * baseline.mean()
    fit = Stepwise(search, baseline, clusters, start=(level, PARTIAL_SLOPE))
    for turn in range(2 * ROUNDS):
        if not fit.step(*claim_scores(claimed, fit.value), explore=0 < turn <= ROUNDS) and turn:
            break
    return fit


def claim_scores(claimed: Bools, log_rate: Floats) -> tuple[Floats, Floats]:
    """The gradient and the information of the log rate, under π = 1 − exp(−rate)."""
    chance = claim_chance(log_rate)
    rate = -np.log1p(-chance)
    return rate * (claimed / chance - 1), rate**2 * (1 / chance - 1)


def refit_spread(data: Body, family: Family, location: Floats, start: float) -> Stepwise:
    """The spread alone, about a location that is given."""
    fit = Stepwise(
        data.search,
        np.zeros(len(location)),
        data.clusters,
        start=(start, 0),
        max_step=MAX_SPREAD_STEP,
    )
    for turn in range(2 * ROUNDS):
        scores = family.spread_scores(data.y, location, fit.value.clip(*SPREAD_RANGE))
        if not fit.step(*scores, explore=turn < ROUNDS) and turn:
            break
    return fit
