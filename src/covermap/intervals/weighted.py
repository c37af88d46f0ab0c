"""The weighted Pearson score over a spread learnt from the features."""

import numpy as np

from covermap.core.arrays import Floats, Ints
from covermap.core.features import learn_number
from covermap.core.folds import repeated, sample
from covermap.core.law import POINT
from covermap.core.stepwise import Stepwise
from covermap.core.target import TargetKind
from covermap.core.term_search import TermSearch
from covermap.intervals.method import Policies, register_method
from covermap.intervals.plain import Scaled, tweedie_scale, unsuitable_for_scaling

MOST_ROWS = 100_000
ROUNDS = 5


@register_method("lw_pearson")
class LocallyWeighted(Scaled):
    """|y − μ| / (μ^(p/2) ρ(x)), where ρ is the mean size of the weighted Pearson residual."""

    def unsuitable(self, kind: TargetKind, point: Floats) -> str | None:
        return unsuitable_for_scaling(kind, point) if self.design.power else None

    def fit(self, policies: Policies, y: Floats, clusters: Ints) -> None:
        X, point = policies.binned(), policies.point
        self.encoder, self.point_bins = X.encoder, learn_number(POINT, point)
        rows = sample(np.arange(len(y)), MOST_ROWS, self.design.seed)
        sizes = (np.abs(y - point) / tweedie_scale(policies, self.design.power))[rows]
        search = TermSearch(X.take(rows).with_number(self.point_bins, point[rows]))
        start = (float(np.log(sizes.mean() or 1)), 0.0)
        fit = Stepwise(search, np.zeros(len(rows)), repeated(clusters, rows), start=start)
        for _ in range(ROUNDS):
            ratio = sizes * np.exp(-fit.value)
            # One huge claim must not set the spread of its whole segment.
            ratio = np.minimum(ratio, np.quantile(ratio, 0.999))
            precision = 1 / max(ratio.var(), 0.1)
            information = np.full(len(rows), precision)
            if not fit.step((ratio - 1) * precision, information, explore=True):
                break
        self.spread = fit.model()

    def prepare(self, policies: Policies, alpha: float) -> Floats:
        point = policies.point
        bins = policies.binned(self.encoder).with_number(self.point_bins, point).bins
        spread = np.exp(self.spread.predict(bins, np.zeros(len(point))))
        return np.c_[point, tweedie_scale(policies, self.design.power) * spread]
