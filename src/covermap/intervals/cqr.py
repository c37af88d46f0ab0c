"""Conformalised quantile regression."""

import numpy as np

from covermap.distribution.law import POINT
from covermap.features.encoding import Features, learn_number
from covermap.intervals.method import Method, Pair, Policies, register_method
from covermap.learners.boosting import Trees, boost
from covermap.utils.arrays import Floats, Ints
from covermap.utils.parallel import parallel_map

MAX_ROWS = 50_000  # quantile trees are slow, and gain little beyond this
MOSTLY_ZERO = 0.5


@register_method("cqr")
class QuantileRegression(Method):
    """Boosted quantiles of y / μ, or of y − μ for a real target, moved out by the score."""

    def fit(self, policies: Policies, y: Floats, clusters: Ints) -> None:
        point, design = policies.point, self.design
        X = policies.binned()
        self.encoder = X.encoder
        self.point_bins = learn_number(POINT, point)
        self.relative = design.kind != "real" and bool((point > 0).any())
        errors = np.abs(y - point)
        self.unit = float(point[point > 0].min() if self.relative else errors.mean() or 1)
        # Where most outcomes are zero, so is the lower quantile, and all of α can go above.
        self.one_sided = design.upper_only or (self.relative and np.mean(y == 0) > MOSTLY_ZERO)
        origin, scale = self._origin_and_scale(point)
        X = X.with_number(self.point_bins, point)

        def fit_quantile(level: float) -> Trees:
            return boost(
                X,
                (y - origin) / scale,
                clusters=clusters,
                seed=design.seed,
                max_rows=MAX_ROWS,
                rounds=150,
                patience=8,
                min_data_in_leaf=int(np.clip(5 / min(level, 1 - level), 20, max(len(y) / 8, 20))),
                objective="quantile",
                alpha=level,
                learning_rate=0.15,
            )

        levels = [level for alpha in design.alphas for level in self._levels(alpha)]
        self.trees = dict(zip(levels, parallel_map(fit_quantile, levels), strict=True))

    def _levels(self, alpha: float) -> list[float]:
        return [1 - alpha] if self.one_sided else [alpha / 2, 1 - alpha / 2]

    def _origin_and_scale(self, point: Floats) -> Pair:
        if self.relative:
            return np.zeros(len(point)), np.maximum(point, self.unit)
        return point, np.full(len(point), self.unit)

    def _features(self, policies: Policies) -> Features:
        return policies.binned(self.encoder).with_number(self.point_bins, policies.point)

    def prepare(self, policies: Policies, alpha: float) -> Floats:
        X = self._features(policies)
        (origin, scale) = self._origin_and_scale(policies.point)
        ends = [origin + scale * self.trees[level].predict(X) for level in self._levels(alpha)]
        if self.one_sided:
            return np.c_[np.full(len(X), -np.inf), ends[0], scale]
        return np.c_[np.minimum(*ends), np.maximum(*ends), scale]

    def scores(self, prepared: Floats, y: Floats) -> Pair:
        low, high, scale = prepared.T
        return (low - y) / scale, (y - high) / scale

    def bounds(self, prepared: Floats, q: Floats) -> Pair:
        low, high, scale = prepared.T
        return low - q * scale, high + q * scale
