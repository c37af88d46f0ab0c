"""The conformal certificate that a model will have the least loss on the next outcome."""

import math
from dataclasses import dataclass

import numpy as np

from covermap.comparison.certificate.localisers import Localiser, LocalScores
from covermap.comparison.certificate.scores import Score
from covermap.comparison.inputs import NOBODY, ComparedRows, of_model
from covermap.features.encoding import Features
from covermap.stats.conformal import conformal_quantile
from covermap.utils.arrays import Floats, Ints
from covermap.utils.folds import sample
from covermap.utils.state import storable

MAX_ROWS = 50_000  # fixes the rate of false winners within 0.3 points


@dataclass(frozen=True)
class Certification:
    """The case for each row's candidate: the bound on its score at each α, and the p-value."""

    local: LocalScores
    bounds: dict[float, Floats]
    p_value: Floats

    def winner(self, alpha: float) -> Ints:
        return np.where(self.bounds[alpha] < 0, self.local.candidate, NOBODY)


@storable("certificate")
@dataclass(frozen=True, eq=False)
class Certificate:
    """A localiser, calibrated on other rows at each of `alphas`. The first α is the user's.

    One candidate is chosen for each row before calibration, so α holds over all models at once.
    `residuals` are the candidates' scores less the first centre, over the scale, in order.
    """

    localiser: Localiser
    alphas: list[float]
    quantiles: list[float]
    residuals: Floats

    @classmethod
    def calibrate(
        cls, localiser: Localiser, score: Score, rows: ComparedRows, alphas: list[float], seed: int
    ) -> Certificate:
        rows = rows.take(sample(np.arange(len(rows)), MAX_ROWS, seed))
        local = localiser(rows.X, rows.predictions, alphas)
        scores = of_model(score(rows.y, rows.predictions), local.candidate)
        # The conformal rank allows for one unseen row. A new id brings as many as its like have.
        unseen = math.ceil(np.bincount(rows.clusters)[rows.clusters].mean()) - 1
        residuals = [
            np.r_[(scores - centre) / local.scale, np.full(unseen, np.inf)]
            for centre in local.centres
        ]
        quantiles = list(map(conformal_quantile, residuals, alphas, strict=True))
        return cls(localiser, alphas, quantiles, np.sort(residuals[0]))

    def __call__(
        self, X: Features, predictions: Floats, *, every_alpha: bool = False
    ) -> Certification:
        alphas = self.alphas if every_alpha else self.alphas[:1]
        local = self.localiser(X, predictions, alphas)
        tied = (predictions == of_model(predictions, local.candidate)).sum(axis=0) > 1
        # centre + q × scale, written so that no rounding can part it from the p-value.
        margins = -local.centres / local.scale
        bounds = local.scale * (np.array(self.quantiles[: len(alphas)])[:, None] - margins)
        n = len(self.residuals)
        p_value = (1 + n - self.residuals.searchsorted(margins[0])) / (n + 1)
        bounds = np.where(tied, np.maximum(bounds, 0), bounds)
        return Certification(
            local, dict(zip(alphas, bounds, strict=True)), np.where(tied, 1, p_value)
        )
