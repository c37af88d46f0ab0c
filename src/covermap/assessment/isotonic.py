"""The estimator of Zhou, Zhang, Tao and Yang: LightGBM on the hits, then isotonic calibration."""

from dataclasses import dataclass

import numpy as np

from covermap.assessment.crossfit import CoverageEstimate
from covermap.features.encoding import Features
from covermap.learners.boosting import Trees, boost
from covermap.utils.arrays import Bools, Floats, Ints
from covermap.utils.folds import sample, split
from covermap.utils.parallel import parallel_map
from covermap.utils.state import storable

FOLDS = 5  # as in the paper


@storable("boosted-isotonic")
@dataclass(frozen=True, eq=False)
class BoostedIsotonic:
    trees: Trees
    scores: Floats
    chances: Floats

    def predict(self, X: Features, lower: Floats, upper: Floats, point: Floats) -> Floats:
        return self.coverage(X)

    def coverage(self, X: Features) -> Floats:
        return np.asarray(np.interp(self.trees.predict(X), self.scores, self.chances))


def boosted_isotonic(X: Features, covered: Bools, clusters: Ints, seed: int) -> CoverageEstimate:
    """Out-of-fold eta_hat, and each fold's model. The isotonic fit has rows of its own."""
    from sklearn.isotonic import IsotonicRegression  # slow to import

    fold = split(clusters, [1] * FOLDS, seed)
    hits = covered.astype(float)

    def fit(k: int) -> BoostedIsotonic:
        others = np.flatnonzero(fold != k)
        part = split(clusters[others], [3, 1], [seed, k])
        grow, mend = others[part == 0], others[part == 1]
        trees = boost(
            X.take(grow), hits[grow], clusters=clusters[grow], seed=seed, objective="binary"
        )
        curve = IsotonicRegression().fit(trees.predict(X.take(mend)), hits[mend])
        return BoostedIsotonic(trees, curve.X_thresholds_, curve.y_thresholds_)

    eta = np.empty(len(X))
    models = parallel_map(fit, range(FOLDS))
    for k, model in enumerate(models):
        eta[fold == k] = model.coverage(X.take(fold == k))
    # The jackknife, on a sample, since each model must score the same rows.
    some = X.take(sample(np.arange(len(X)), 2_000, seed))
    noise = np.sqrt((FOLDS - 1) * np.var([model.coverage(some) for model in models], axis=0))
    return CoverageEstimate(eta, noise, models)
