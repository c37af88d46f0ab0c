"""The conformal certificate that a model will have the least loss on the next outcome."""

import math
from dataclasses import dataclass

import numpy as np

from covermap.comparison.inputs import NOBODY, Observed, of_model
from covermap.comparison.localisers import Localiser, LocalScores
from covermap.comparison.losses import Score
from covermap.core.arrays import Floats, Ints
from covermap.core.conformal import conformal_quantile
from covermap.core.features import Features
from covermap.core.folds import sample
from covermap.core.state import storable

MOST_ROWS = 50_000
CERTIFICATE_CAVEAT = (
    "The realised winner is the model likely to be closer to a policy's next outcome. It is no "
    "advice on price: where most policies make no claim, the lower price is usually closer, "
    "however inadequate it is. For pricing, use the expected winner."
)


@dataclass(frozen=True)
class Evidence:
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
        cls, localiser: Localiser, score: Score, rows: Observed, alphas: list[float], seed: int
    ) -> "Certificate":
        rows = rows.take(sample(np.arange(len(rows)), MOST_ROWS, seed))
        local = localiser(rows.X, rows.predictions, alphas)
        scores = of_model(score(rows.y, rows.predictions), local.candidate)
        # The conformal rank allows for one unseen row. A new id brings as many as its like have.
        unseen = math.ceil(np.bincount(rows.clusters)[rows.clusters].mean()) - 1
        residuals = [
            np.r_[(scores - centre) / local.scale, np.full(unseen, np.inf)]
            for centre in local.centres
        ]
        quantiles = list(map(conformal_quantile, residuals, alphas))
        return cls(localiser, alphas, quantiles, np.sort(residuals[0]))

    def __call__(self, X: Features, predictions: Floats, *, every_alpha: bool = False) -> Evidence:
        alphas = self.alphas if every_alpha else self.alphas[:1]
        local = self.localiser(X, predictions, alphas)
        tied = (predictions == of_model(predictions, local.candidate)).sum(axis=0) > 1
        # centre + q × scale, written so that no rounding can part it from the p-value.
        margins = -local.centres / local.scale
        bounds = local.scale * (np.array(self.quantiles[: len(alphas)])[:, None] - margins)
        n = len(self.residuals)
        p_value = (1 + n - self.residuals.searchsorted(margins[0])) / (n + 1)
        bounds = np.where(tied, np.maximum(bounds, 0), bounds)
        return Evidence(local, dict(zip(alphas, bounds, strict=True)), np.where(tied, 1, p_value))
