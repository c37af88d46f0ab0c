"""The default localiser: boost a rough law of the outcome, and read the scores off it.

Given the predictions, every score is a known function of y. So three boosters serve any loss,
score and number of models, and nothing is spent on learning where the models disagree.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit, ndtr

from covermap.comparison.inputs import Observed, of_model
from covermap.comparison.localisers import LocalScores, in_blocks, least_scale, summarise
from covermap.comparison.losses import Score
from covermap.core.arrays import Floats, Ints
from covermap.core.boosting import Trees, boost
from covermap.core.features import Features, Number, learn_number
from covermap.core.folds import sample
from covermap.core.state import storable
from covermap.core.target import target_kind

MOST_ROWS = 100_000
FEWEST_FOR_TREES = 100
BOOSTING: dict[str, Any] = {"learning_rate": 0.15, "patience": 6, "rounds": 150}
# α holds on average, so more of it is spent on the rows where it buys a winner.
SPENT_ON_WINNERS, SPENT_ELSEWHERE = 1.3, 0.8
_NORMAL_SCORES = np.linspace(-3.0, 3.0, 21)
_WEIGHTS = np.diff(ndtr((_NORMAL_SCORES[1:] + _NORMAL_SCORES[:-1]) / 2), prepend=0, append=1)


@storable("boosted-term")
@dataclass(frozen=True, eq=False)
class Term:
    """A constant on the link scale, and trees where the rows were enough for them."""

    start: float
    trees: Trees | None

    @classmethod
    def fit(
        cls, X: Features, target: Floats, start: float, objective: str, clusters: Ints, seed: int
    ) -> "Term":
        if len(X) < FEWEST_FOR_TREES or not np.ptp(target):
            return cls(start, None)
        offset = np.full(len(X), start)
        options = {**BOOSTING, "objective": objective}
        return cls(start, boost(X, target, offset=offset, clusters=clusters, seed=seed, **options))

    def __call__(self, X: Features) -> Floats:
        return self.start + (self.trees.predict(X) if self.trees else np.zeros(len(X)))


@storable("boosted-guides")
@dataclass(frozen=True, eq=False)
class Guides:
    """The predictions as features: their mean, and each one's lead over the champion.

    Amounts are taken in logs, and anything else in units of the typical error.
    """

    logged: bool
    unit: float
    bins: list[Number]

    @classmethod
    def learn(cls, rows: Observed) -> "Guides":
        logged = target_kind(rows.y) != "real" and bool((rows.y > 0).any())
        sizes = rows.y if logged else np.abs(rows.y - rows.predictions).min(axis=0)
        plain = cls(logged, float(np.abs(sizes).mean()) or 1.0, [])
        values = plain.values(rows.predictions)
        return replace(plain, bins=[learn_number(f"(guide {j})", v) for j, v in enumerate(values)])

    def scaled(self, amounts: Floats, least: float = 0.0) -> Floats:
        ratios = amounts / self.unit
        return np.log(np.maximum(ratios, least)) if self.logged else ratios

    def unscaled(self, values: Floats) -> Floats:
        return self.unit * (np.exp(np.minimum(values, 50)) if self.logged else values)

    def values(self, predictions: Floats) -> Floats:
        scaled = self.scaled(predictions, least=1e-4)
        return np.array([sum(scaled) / len(scaled), *(scaled[1:] - scaled[0])])

    def added_to(self, X: Features, values: Floats) -> Features:
        for feature, column in zip(self.bins, values, strict=True):
            X = X.with_number(feature, column)
        return X


@storable("boosted-localiser")
@dataclass(frozen=True, eq=False)
class Boosted:
    """y is zero, or else location + spread × one of `residuals`, in logs for amounts.

    The centre is a local upper quantile of the score, not its mean. Scores are skewed one way
    or the other from policy to policy, so no one multiple of the scale would suit them all.
    """

    score: Score
    guides: Guides
    blend: Floats
    claim: Term | None
    location: Term
    spread: Term
    residuals: Floats
    least_scale: float

    @classmethod
    def fit(cls, rows: Observed, score: Score, seed: int) -> "Boosted":
        rows = rows.take(sample(np.arange(len(rows)), MOST_ROWS, seed))
        guides = Guides.learn(rows)
        values = guides.values(rows.predictions)
        X, claim = guides.added_to(rows.X, values), None
        body = rows.y > 0 if guides.logged else np.ones(len(rows), bool)
        if not body.all():
            claim = Term.fit(
                X, 1.0 * body, float(logit(body.mean())), "binary", rows.clusters, seed
            )

        X, values, clusters = X.take(body), values[:, body], rows.clusters[body]
        target = guides.scaled(rows.y[body])
        blend = _blend(values, target)
        errors = target - _blended(blend, values)
        tamed = errors.clip(*np.quantile(errors, [0.005, 0.995]))
        location = Term.fit(X, tamed, float(tamed.mean()), "l2", clusters, seed)
        errors = errors - location(X)
        sizes = np.abs(errors) + 0.05 * (np.abs(errors).mean() or 1e-6)
        spread = Term.fit(X, sizes, float(np.log(sizes.mean())), "gamma", clusters, seed)
        residuals = np.quantile(errors / np.exp(spread(X)), ndtr(_NORMAL_SCORES))
        least = least_scale(score(rows.y, rows.predictions))
        return cls(score, guides, blend, claim, location, spread, residuals, least)

    def __call__(self, X: Features, predictions: Floats, alphas: list[float]) -> LocalScores:
        values = self.guides.values(predictions)
        X = self.guides.added_to(X, values)
        location = _blended(self.blend, values) + self.location(X)
        spread = np.exp(self.spread(X))
        chance = expit(self.claim(X)) if self.claim else np.ones(len(X))

        def local(block: slice) -> LocalScores:
            y = self.guides.unscaled(location[block, None] + spread[block, None] * self.residuals)
            weights = chance[block, None] * _WEIGHTS
            if self.claim:
                # A weightless zero on either side keeps interpolation flat across the mass at zero.
                none = np.zeros(len(y))
                y, weights = (
                    np.c_[none, none, none, y],
                    np.c_[none, 1 - chance[block], none, weights],
                )
            scores = self.score(y, predictions[:, block, None])
            found = summarise(scores, weights, alphas)
            centres = _centres(of_model(scores, found.candidate), weights, alphas)
            return replace(found, centres=centres)

        return in_blocks(local, len(X), len(_WEIGHTS) * len(predictions), self.least_scale)


def _blend(values: Floats, target: Floats) -> Floats:
    """Ridge weights on the guides, which give the trees a smooth start."""
    centred = values - values.mean(axis=1, keepdims=True)
    gram = centred @ centred.T
    penalty = np.diag(np.diag(gram) / len(target) ** 2 + 1.0)
    return np.linalg.solve(gram + penalty, centred @ (target - target.mean()))


def _blended(blend: Floats, values: Floats) -> Floats:
    return np.asarray(sum(weight * column for weight, column in zip(blend, values, strict=True)))


def _centres(scores: Floats, weights: Floats, alphas: list[float]) -> Floats:
    """Each row's weighted upper quantile for each α. np.quantile would loop over the rows."""
    order, rows = scores.argsort(axis=1, kind="stable"), np.arange(len(scores))
    scores, weights = np.take_along_axis(scores, order, 1), np.take_along_axis(weights, order, 1)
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
