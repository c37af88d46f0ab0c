"""The weighted Pearson score over a spread learnt from the features."""

import numpy as np

from covermap.distribution.law import POINT
from covermap.features.encoding import learn_number
from covermap.intervals.method import Policies, register_method
from covermap.intervals.plain import Scaled, tweedie_scale, unsuitable_for_scaling
from covermap.learners.stepwise import Stepwise
from covermap.learners.term_search import TermSearch
from covermap.stats.target import TargetKind
from covermap.utils.arrays import Floats, Ints
from covermap.utils.folds import repeated, sample

MAX_ROWS = 100_000  # bounds the time of the fit
ROUNDS = 5  # searches for new terms


@register_method("lw_pearson")
class LocallyWeighted(Scaled):
    """|y − μ| / (μ^(p/2) ρ(x)), where ρ is the mean size of the weighted Pearson residual."""

    def unsuitable(self, kind: TargetKind, point: Floats) -> str | None:
        return unsuitable_for_scaling(kind, point) if self.design.power else None

    def fit(self, policies: Policies, y: Floats, clusters: Ints) -> None:
        X, point = policies.binned(), policies.point
        self.encoder = X.encoder
        self.point_bins = learn_number(POINT, point)
        rows = sample(np.arange(len(y)), MAX_ROWS, self.design.seed)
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
