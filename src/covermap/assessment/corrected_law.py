"""The simplest part of eta_hat: read coverage off a law of y, and let the misses correct it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from covermap.distribution.law import Law
from covermap.features.encoding import Features, Number
from covermap.learners.additive import Additive
from covermap.learners.stepwise import Stepwise
from covermap.learners.term_search import TermSearch
from covermap.utils.arrays import Bools, Floats, Ints
from covermap.utils.state import storable

ROUNDS = 6  # searches for new terms, as in the law
SUREST = 5e-4  # no law is trusted to be surer than this
PRIOR_SD = (1.0, 0.25)  # of the correction's intercept about the overall gap, and its slope about 1
WIDTH = "(width)"


def as_logit(coverage: Floats) -> Floats:
    return np.asarray(logit(coverage.clip(SUREST, 1 - SUREST)))


@storable("corrected-law")
@dataclass(frozen=True, eq=False)
class CorrectedLaw:
    """logit η = a + b × logit(the law's coverage) + terms in the features, point and width."""

    law: Law
    width_bins: Number
    correction: Additive

    def predict(self, X: Features, lower: Floats, upper: Floats, point: Floats) -> Floats:
        baseline = as_logit(self.law.coverage(self.law.parameters(X, point), lower, upper))
        X = X.with_number(self.law.point_bins, point).with_number(self.width_bins, upper - lower)
        return np.asarray(expit(self.correction.predict(X.bins, baseline)))


def fit_correction(
    X: Features, covered: Bools, law_logit: Floats, clusters: Ints | None
) -> Additive:
    """A sparse logistic model of the hits, which starts from the law's coverage."""
    level = float(as_logit(np.array([covered.mean(), expit(law_logit).mean()])) @ [1, -1])
    fit = Stepwise(TermSearch(X), law_logit, clusters, start=(level, 1), prior_sd=PRIOR_SD)
    for turn in range(2 * ROUNDS):
        eta = expit(fit.value)
        # Where the law is sure and wrong, its own information would leave it stuck.
        information = np.maximum(eta * (1 - eta), (covered - eta) ** 2 / 20)
        if not fit.step(covered - eta, information, explore=turn < ROUNDS):
            break
    return fit.model()
