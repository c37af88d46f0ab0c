"""The estimator of Zhou, Zhang, Tao and Yang: LightGBM on the hits, then isotonic calibration."""

from dataclasses import dataclass

import numpy as np

from covermap.core.arrays import Bools, Floats, Ints
from covermap.core.boosting import Trees, boost
from covermap.core.features import Features
from covermap.core.folds import split
from covermap.core.parallel import parallel_map
from covermap.core.state import storable

FOLDS = 5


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


def boosted_isotonic(
    X: Features, covered: Bools, clusters: Ints, seed: int
) -> tuple[Floats, list[BoostedIsotonic]]:
    """Out-of-fold eta_hat, and each fold's model. The isotonic fit has rows of its own."""
    from sklearn.isotonic import IsotonicRegression  # slow to import

    fold, hits = split(clusters, [1] * FOLDS, seed), covered.astype(float)

    def fit(k: int) -> BoostedIsotonic:
        others = np.flatnonzero(fold != k)
        part = split(clusters[others], [3, 1], [seed, k])
        grow, mend = others[part == 0], others[part == 1]
        trees = boost(
            X.take(grow), hits[grow], clusters=clusters[grow], seed=seed, objective="binary"
        )
        curve = IsotonicRegression().fit(trees.predict(X.take(mend)), hits[mend])
        return BoostedIsotonic(trees, curve.X_thresholds_, curve.y_thresholds_)

    eta, models = np.empty(len(X)), parallel_map(fit, range(FOLDS))
    for k, model in enumerate(models):
        eta[fold == k] = model.coverage(X.take(fold == k))
    return eta, models
