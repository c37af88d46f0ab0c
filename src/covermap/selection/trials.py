"""One candidate's CVI over the repeated half splits of the pool."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from covermap.assessment.crossfit import CrossFit
from covermap.assessment.indices import cvi_parts, l1_gain
from covermap.assessment.isotonic import boosted_isotonic
from covermap.assessment.model import with_certainties
from covermap.assessment.outcomes import Observed, Outcomes
from covermap.features.encoding import Features
from covermap.intervals import IntervalPredictor, Policies
from covermap.utils.arrays import Bools, Floats
from covermap.utils.errors import InputError


@dataclass(frozen=True, eq=False)
class Trials:
    """`splits` has a row for each split; `loss` and `evidence` have one for each row of the pool.

    `loss` is |eta_hat − t|, weighted, and averaged over the splits. `evidence` is the term of the
    L1 ERT, weighted alike: it estimates the same thing from the hits and misses themselves.
    `outcomes` and `eta` are those of the intervals that the whole pool calibrates.
    """

    splits: pd.DataFrame
    loss: Floats
    evidence: Floats
    outcomes: Outcomes
    eta: Floats


@dataclass(frozen=True, eq=False)
class Pool:
    """What every candidate shares: the rows, the splits, and the judge."""

    policies: Policies
    observed: Observed
    halves: list[Bools]
    X: Features
    judge: CrossFit | None  # None is the paper's estimator
    seed: int
    gamma: float
    under_weight: float

    def run(self, predictor: IntervalPredictor) -> Trials:
        y = self.observed.y
        level = predictor.levels_for(y)[0]
        alpha, target = level.alpha, 1 - level.alpha
        prepared = np.asarray(level.method.prepare(self.policies, alpha))
        scores = level.scores(prepared, y)
        whole = Outcomes(self.observed, *level.bounds(prepared, level.threshold(prepared, scores)))
        whole_eta = self._eta(whole, np.ones(len(y), bool), alpha)
        if not np.isfinite(whole_eta).all():
            raise InputError("Its coverage could not be estimated.")
        if self.judge:
            # The halves' bounds differ little from the whole pool's, so the law gives the change.
            beyond_law = whole_eta - self.judge.law_coverage(
                np.ones(len(y), bool), whole.lower, whole.upper
            )

        rows, loss, times = [], np.zeros(len(y)), np.zeros(len(y))
        for number, half in enumerate(self.halves):
            threshold = level.threshold(prepared[~half], scores[~half])
            lower, upper = np.full((2, len(y)), np.nan)
            lower[half], upper[half] = level.bounds(prepared[half], threshold)
            own = Outcomes(self.observed.take(half), lower[half], upper[half])
            if self.judge:
                eta = (beyond_law[half] + self.judge.law_coverage(half, lower, upper)).clip(0, 1)
                eta = with_certainties(eta, own.lower, own.upper)
            else:
                eta = self._eta(own, half, alpha)
            losses = np.abs(eta - target) * self._weights(eta, target)
            loss[half], times[half] = loss[half] + losses, times[half] + 1
            rows.append(
                {"split": number, **cvi_parts(eta, alpha, self.gamma), "criterion": losses.mean()}
                | {"shortfall": np.maximum(target - eta, 0).mean(), "coverage": own.covered.mean()}
                | {"width": own.width.mean(), "interval_score": own.interval_score(alpha)}
            )
        eta = whole_eta
        weights = self._weights(eta, target)
        loss = np.where(times > 0, loss / np.maximum(times, 1), np.abs(eta - target) * weights)
        return Trials(
            pd.DataFrame(rows), loss, l1_gain(eta, whole.covered, target) * weights, whole, eta
        )

    def _eta(self, outcomes: Outcomes, rows: Bools, alpha: float) -> Floats:
        if self.judge:
            found = self.judge.estimate(outcomes, alpha)
        else:
            found = boosted_isotonic(
                self.X.take(rows), outcomes.covered, outcomes.observed.clusters, self.seed
            )
        return with_certainties(found.eta, outcomes.lower, outcomes.upper)

    def _weights(self, eta: Floats, target: float) -> Floats:
        return np.where(eta < target, self.under_weight, 1.0)
