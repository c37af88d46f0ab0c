"""Search for the short rules under which a signal stands out most.

The search overfits by design: confirm what it finds on other rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from covermap.features.encoding import MISSING, Category, Features
from covermap.features.rules import Rule, condition_on
from covermap.utils.arrays import Bools, Floats

MAX_CONDITIONS = 3  # as many as a reader can hold in mind
MAX_LEVELS_NAMED = 12  # as many as fit on a line or two
STARTS = 3  # first conditions, since the best alone may not start the best rule


@dataclass(frozen=True, eq=False)
class _Cut:
    """The bins of one feature that a rule keeps, and what naming them costs in z²."""

    feature: int
    keeps: Bools
    cost: float


class _Search:
    """Boxes among some rows, valued at z² less the cost of their conditions."""

    def __init__(self, X: Features, gain: Floats, variance: Floats, least_variance: float) -> None:
        features = X.encoder.features
        self.bins, self.gain, self.variance = X.bins, gain, variance
        self.least_variance = least_variance
        self.summands = np.array([gain, variance, gain**2, np.ones(len(gain))])
        self.known_sums: dict[frozenset[_Cut], Floats] = {}
        sizes = np.array([feature.n_bins for feature in features])
        self.shape = len(features), int(sizes.max())
        self.is_category = np.array([isinstance(feature, Category) for feature in features])
        places = np.arange(self.shape[1])
        self.nameable = places < (sizes - self.is_category)[:, None]
        # A condition costs twice the log of the number of distinct ones that the search tried.
        named, levels = places + 1, sizes[:, None] - 1
        subsets = (
            gammaln(levels + 1) - gammaln(named + 1) - gammaln(np.maximum(levels - named, 0) + 1)
        )
        subsets = np.where(named <= MAX_LEVELS_NAMED, np.maximum(subsets, 0), np.inf)
        cuts = np.log(np.minimum(sizes - 2, 8).clip(1))[:, None]
        self.costs = 2 * (
            np.log(len(features) + 1) + np.where(self.is_category[:, None], subsets, cuts)
        )

    def inside(self, cuts: list[_Cut]) -> Bools:
        inside = np.ones(len(self.bins), bool)
        for cut in cuts:
            inside &= cut.keeps.take(self.bins[:, cut.feature])
        return inside

    def strength(self, gain: Floats, variance: Floats) -> Floats:
        z_squared = gain * np.abs(gain) / np.maximum(variance, 1e-300)
        return np.where(variance >= self.least_variance, z_squared, -np.inf)

    def sums(self, cuts: list[_Cut]) -> Floats:
        """Of the gain, the variance, the squared gain and 1, over the box."""
        key = frozenset(cuts)
        if key not in self.known_sums:
            self.known_sums[key] = self.summands @ self.inside(cuts)
        return self.known_sums[key]

    def noise(self, cuts: list[_Cut]) -> float:
        """Rows that stand out may also vary more, and then a lucky cut among them looks better."""
        gain, variance, squares, count = self.sums(cuts)
        return max(1.0, (squares - gain**2 / count) / variance) if variance else 1.0

    def value(self, cuts: list[_Cut]) -> float:
        costs = [cut.cost * self.noise(cuts[:k] + cuts[k + 1 :]) for k, cut in enumerate(cuts)]
        return float(self.strength(*self.sums(cuts)[:2])) - sum(costs)

    def histograms(self, cuts: list[_Cut]) -> Floats:
        """The gain and the variance over the box, each by feature and bin."""
        rows = np.flatnonzero(self.inside(cuts))
        gain, variance = self.gain[rows], self.variance[rows]
        sums = np.empty((2, *self.shape))
        for j, column in enumerate(self.bins.T):
            bins = column.take(rows).astype(np.intp)
            sums[0, j] = np.bincount(bins, gain, self.shape[1])
            sums[1, j] = np.bincount(bins, variance, self.shape[1])
        return sums

    def best_cuts(self, cuts: list[_Cut], count: int) -> list[_Cut]:
        """The best further condition on each of the `count` most promising features."""
        width, depth = self.shape
        gain, variance = self.histograms(cuts)
        # Every candidate is a prefix of an order of the bins: rising, falling, or missing alone.
        rising = np.roll(np.arange(depth), -1)
        orders = np.stack([rising, np.r_[rising[-2::-1], MISSING], np.arange(depth)])
        orders = np.repeat(orders[:, None], width, axis=1)
        usable = self.nameable & (variance > 0)
        merit = np.where(usable, gain / np.sqrt(variance + self.least_variance + 1e-300), -np.inf)
        orders[0, self.is_category] = np.argsort(-merit[self.is_category], kind="stable")
        rows = np.arange(width)[:, None]
        values = self.strength(gain[rows, orders].cumsum(2), variance[rows, orders].cumsum(2))
        values = np.where(usable[rows, orders], values - self.costs, -np.inf)
        values[:2, ~self.is_category, -1] = values[2, :, 1:] = values[1, self.is_category] = -np.inf
        best = values.max(axis=(0, 2))
        found = []
        for j in np.argsort(-best, kind="stable")[: min(count, np.isfinite(best).sum())]:
            order, last = np.unravel_index(values[:, j].argmax(), (3, depth))
            keeps = np.zeros(depth, bool)
            keeps[orders[order, j, : last + 1]] = True
            found.append(_Cut(int(j), keeps, float(self.costs[j, last])))
        return found

    def grow(self, first: _Cut) -> list[_Cut]:
        """Add conditions to a first one, then reconsider each in the light of the others."""
        boxes = [[first]]
        while len(boxes[-1]) < MAX_CONDITIONS and (more := self.best_cuts(boxes[-1], 1)):
            boxes.append(boxes[-1] + more)
            if self.value(boxes[-1]) < self.value(boxes[-2]):
                break
        box = max(boxes, key=self.value)
        for _ in range(len(box) if len(box) > 1 else 0):
            others = box[1:]
            options = [others + box[:1], others, others + self.best_cuts(others, 1)]
            box = max(options, key=self.value)
        return box

    def best_box(self) -> list[_Cut]:
        return max([[], *map(self.grow, self.best_cuts([], STARTS))], key=self.value)


def find_rules(
    X: Features, gain: Floats, variance: Floats, *, most: int = 5, least_share: float = 0.005
) -> list[Rule]:
    """Rules with the highest z = Σ gain / √(Σ variance), best first.

    `gain` has mean zero and that `variance` on a row where there is nothing to find. Each rule is
    sought among the rows that the earlier ones left, and holds at least `least_share` of the
    variance. A rule with no condition means that the rows left stand out as a whole.
    """
    rules: list[Rule] = []
    least_variance = least_share * float(variance.sum())
    while len(rules) < most and len(X) and X.encoder.features:
        search = _Search(X, gain, variance, least_variance)
        box = search.best_box()
        if search.value(box) <= 1:
            break
        keeps: dict[int, Bools] = {}
        for cut in sorted(box, key=lambda cut: cut.feature):
            keeps[cut.feature] = keeps.get(cut.feature, cut.keeps) & cut.keeps
        rules.append(Rule([condition_on(X.encoder.features[j], bins) for j, bins in keeps.items()]))
        left = ~search.inside(box)
        X, gain, variance = X.take(left), gain[left], variance[left]
    return rules
