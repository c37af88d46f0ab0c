"""The default localiser: fit the law of the outcome, and read the scores off it.

Given the predictions, every score is a known function of y. So one law serves any loss, score and
number of models, and nothing is spent on learning where the models disagree.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from scipy.special import ndtr

from covermap.comparison.certificate.localisers import (
    LocalScores,
    in_blocks,
    least_scale,
    summarise,
)
from covermap.comparison.certificate.scores import Score
from covermap.comparison.inputs import ComparedRows, of_model
from covermap.distribution.fitting import fit_law
from covermap.distribution.law import SKEW, SPREAD, ZERO, Law
from covermap.features.encoding import Features, Number, learn_number
from covermap.stats.target import TargetKind
from covermap.utils.arrays import Floats
from covermap.utils.folds import sample
from covermap.utils.state import storable

MAX_ROWS = 40_000  # the law need only be rough, since the certificate is calibrated
# α holds on average, so more of it is spent on the rows where it buys a winner.
SPENT_ON_WINNERS, SPENT_ELSEWHERE = 1.3, 0.8

STEP = 0.02  # spread and skew are rounded to it, so that rows share their slow quantiles
NORMAL_SCORES = np.linspace(-3.0, 3.0, 21)
DRAW_WEIGHTS = np.diff(ndtr((NORMAL_SCORES[1:] + NORMAL_SCORES[:-1]) / 2), prepend=0, append=1)


@storable("law-localiser")
@dataclass(frozen=True, eq=False)
class ByLaw:
    """The law starts from the models' mean; each one's lead over the champion is a feature."""

    score: Score
    law: Law
    lead_bins: list[Number]
    least_scale: float

    @classmethod
    def fit(cls, rows: ComparedRows, score: Score, kind: TargetKind, seed: int) -> ByLaw:
        rows = rows.take(sample(np.arange(len(rows)), MAX_ROWS, seed))
        leads = _leads(rows.predictions, kind != "real")
        bins = [learn_number(f"(lead {j})", lead) for j, lead in enumerate(leads)]
        X = reduce(lambda X, pair: X.with_number(*pair), zip(bins, leads, strict=True), rows.X)
        point = mean_of_models(rows.predictions)
        everyone = np.arange(len(rows))
        law = fit_law(X, rows.y, point, rows.clusters, everyone, kind=kind, seed=seed).law
        return cls(score, law, bins, least_scale(score(rows.y, rows.predictions)))

    def __call__(self, X: Features, predictions: Floats, alphas: list[float]) -> LocalScores:
        law = self.law
        for bins, lead in zip(
            self.lead_bins, _leads(predictions, law.support.nonnegative), strict=True
        ):
            X = X.with_number(bins, lead)
        parameters = law.parameters(X, mean_of_models(predictions))
        zero = parameters[:, ZERO].copy()
        parameters[:, ZERO] = 0
        parameters[:, [SPREAD, SKEW]] = np.round(parameters[:, [SPREAD, SKEW]] / STEP) * STEP

        def draw(block: slice) -> tuple[Floats, Floats]:
            own = parameters[block]
            chances = np.tile(ndtr(-NORMAL_SCORES), len(own))
            y = law.isf(own.repeat(len(DRAW_WEIGHTS), axis=0), chances).reshape(
                -1, len(DRAW_WEIGHTS)
            )
            y = np.where(np.isinf(y), np.nan, y)  # the law's far end may be infinite
            y = np.nan_to_num(np.fmax.accumulate(y, axis=1))
            return y, (1 - zero[block, None]) * DRAW_WEIGHTS

        return scores_of_draws(
            draw, zero if law.claim else None, self.score, predictions, alphas, self.least_scale
        )


def scores_of_draws(
    draw: Callable[[slice], tuple[Floats, Floats]],
    zero: Floats | None,
    score: Score,
    predictions: Floats,
    alphas: list[float],
    least: float,
) -> LocalScores:
    """Local scores, from each row's chance of `zero` and weighted draws of its other outcomes.

    The centre is a local upper quantile of the score, not its mean. Scores are skewed one way or
    the other from policy to policy, so no one multiple of the scale would suit them all.
    """

    def local(block: slice) -> LocalScores:
        y, weights = draw(block)
        if zero is not None:
            # A weightless zero on either side keeps interpolation flat across the mass at zero.
            none = np.zeros(len(y))
            y, weights = np.c_[none, none, none, y], np.c_[none, zero[block], none, weights]
        scores = score(y, predictions[:, block, None])
        found = summarise(scores, weights, alphas)
        return replace(found, centres=_centres(of_model(scores, found.candidate), weights, alphas))

    return in_blocks(local, predictions.shape[1], len(DRAW_WEIGHTS) * len(predictions), least)


def mean_of_models(predictions: Floats) -> Floats:
    """Summed model by model, so that no row's mean depends on its batch."""
    return np.asarray(sum(predictions) / len(predictions))


def _leads(predictions: Floats, are_amounts: bool) -> Floats:
    """Each challenger less the champion: relative to their sum, for amounts."""
    champion, challengers = predictions[0], predictions[1:]
    size = np.abs(challengers) + np.abs(champion) + 1e-300 if are_amounts else 1
    return np.asarray((challengers - champion) / size, np.float32).astype(float)


def _centres(scores: Floats, weights: Floats, alphas: list[float]) -> Floats:
    """Each row's weighted upper quantile for each α. np.quantile would loop over the rows."""
    order = scores.argsort(axis=1, kind="stable")
    rows = np.arange(len(scores))
    scores = np.take_along_axis(scores, order, 1)
    weights = np.take_along_axis(weights, order, 1)
    middles = weights.cumsum(axis=1) - weights / 2

    def exceeded_with(chance: float) -> Floats:
        after = (middles < 1 - chance).sum(axis=1).clip(1, scores.shape[1] - 1)
        start, end = middles[rows, after - 1], middles[rows, after]
        along = ((1 - chance - start) / np.maximum(end - start, 1e-12)).clip(0, 1)
        return scores[rows, after - 1] + along * (scores[rows, after] - scores[rows, after - 1])

    centres = []
    for alpha in alphas:
        bold = exceeded_with(SPENT_ON_WINNERS * alpha)
        centres.append(np.where(bold < 0, bold, exceeded_with(SPENT_ELSEWHERE * alpha)))
    return np.array(centres)
