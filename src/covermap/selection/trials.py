"""One candidate's CVI over the repeated half splits of the pool."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from covermap.assessment.crossfit import CrossFit
from covermap.assessment.indices import cvi_parts, l1_gain
from covermap.assessment.model import with_certainties
from covermap.assessment.outcomes import Observed, Outcomes
from covermap.core.arrays import Bools, Floats
from covermap.core.errors import InputError
from covermap.intervals import IntervalPredictor, Policies


@dataclass(frozen=True, eq=False)
class Trials:
    """`splits` has a row for each split; `loss` and `evidence` have one for each row of the pool.

    `loss` is |eta_hat − t|, weighted, and averaged over the splits. `evidence` is the term of the
    L1 ERT, weighted alike: it estimates the same thing from the hits and misses themselves.
    """

    splits: pd.DataFrame
    loss: Floats
    evidence: Floats


@dataclass(frozen=True, eq=False)
class Pool:
    """What every candidate shares: the rows, the splits, and the judge."""

    policies: Policies
    observed: Observed
    halves: list[Bools]
    judge: CrossFit
    gamma: float
    under_weight: float

    def run(self, predictor: IntervalPredictor) -> Trials:
        y = self.observed.y
        level = predictor.levels_for(y)[0]
        alpha, target = level.alpha, 1 - level.alpha
        prepared = np.asarray(level.method.prepare(self.policies, alpha))
        scores = level.scores(prepared, y)
        whole = Outcomes(self.observed, *level.bounds(prepared, level.threshold(prepared, scores)))
        # The halves' thresholds differ little, so one correction of the judge serves them all.
        corrections = self.judge.correct(whole.lower, whole.upper, whole.covered)

        rows, loss, times = [], np.zeros(len(y)), np.zeros(len(y))
        for number, half in enumerate(self.halves):
            threshold = level.threshold(prepared[~half], scores[~half])
            lower, upper = np.full((2, len(y)), np.nan)
            lower[half], upper[half] = level.bounds(prepared[half], threshold)
            eta = with_certainties(self.judge.eta(corrections, lower, upper), lower, upper)[half]
            own = Outcomes(self.observed.take(half), lower[half], upper[half])
            losses = np.abs(eta - target) * self._weights(eta, target)
            loss[half], times[half] = loss[half] + losses, times[half] + 1
            rows.append(
                {"split": number, **cvi_parts(eta, alpha, self.gamma), "criterion": losses.mean()}
                | {"shortfall": np.maximum(target - eta, 0).mean(), "coverage": own.covered.mean()}
                | {"width": own.width.mean(), "interval_score": own.interval_score(alpha)}
            )
        eta = self.judge.eta(corrections, whole.lower, whole.upper)
        if not np.isfinite(eta).all():
            raise InputError("Its coverage could not be estimated.")
        weights = self._weights(eta, target)
        loss = np.where(times > 0, loss / np.maximum(times, 1), np.abs(eta - target) * weights)
        return Trials(pd.DataFrame(rows), loss, l1_gain(eta, whole.covered, target) * weights)

    def _weights(self, eta: Floats, target: float) -> Floats:
        return np.where(eta < target, self.under_weight, 1.0)
