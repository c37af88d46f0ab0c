"""Search some rows for segments where one model looks best. Other rows must confirm them."""

from dataclasses import dataclass
from functools import reduce
from itertools import combinations

import numpy as np

from covermap.comparison.inputs import Observed
from covermap.comparison.losses import Loss
from covermap.comparison.mean_bounds import cluster_totals
from covermap.comparison.segments import narrowed
from covermap.core.arrays import Bools, Floats
from covermap.core.features import Features
from covermap.core.rules import Rule
from covermap.core.segment_search import find_rules

MOST_SEGMENTS = 8
LARGE_CLAIMS = 0.02
BANDS = 8
LEAST_Z = 1.5
Z_KEPT = 0.8
CONDITION_COST = 6.0  # in z², to rank rules that came from different searches


@dataclass(frozen=True)
class _Signal:
    """Each row's gain from using one model rather than another, and the variance of that gain."""

    gain: Floats
    variance: Floats

    def z(self, rows: Bools) -> float:
        return float(self.gain[rows].sum() / np.sqrt(self.variance[rows].sum() + 1e-300))


def propose(rows: Observed, loss: Loss) -> list[tuple[Rule, int]]:
    """Rules, each with the model that it favours. A rule takes only rows that earlier ones left."""
    models = range(len(rows.predictions))
    signals: list[list[_Signal]] = [[] for _ in models]
    for ours, theirs in combinations(models, 2):
        signal = _signal(rows, loss, rows.predictions[ours], rows.predictions[theirs])
        signals[ours].append(signal)
        signals[theirs].append(_Signal(-signal.gain, signal.variance))

    found: list[tuple[Rule, int]] = []
    left = np.ones(len(rows), bool)
    while len(found) < MOST_SEGMENTS and left.any():
        options = []
        for model, rivals in enumerate(signals):
            for rule in _rules_to_try(rows, left, rivals):
                inside = left & rule.matches(rows.X.frame)
                z = min(rival.z(inside) for rival in rivals)
                if z > LEAST_Z:
                    options.append((z**2 - CONDITION_COST * len(rule.conditions), rule, model))
        if not options:
            break
        _, rule, model = max(options, key=lambda option: option[0])
        rule = _widened(rule, rows.X, left, signals[model])
        tied = (rows.predictions == rows.predictions[model]).sum(axis=0) > 1
        rule = _without_ties(rule, rows.X, left, tied, signals[model])
        found.append((rule, model))
        left &= ~rule.matches(rows.X.frame)
    return found


def _rules_to_try(rows: Observed, left: Bools, rivals: list[_Signal]) -> list[Rule]:
    """The best rule against the toughest rival, the toughest two, and all of them together."""
    X, rules = rows.X.take(left), []
    rivals = sorted(rivals, key=lambda rival: rival.z(left))
    for count in sorted({1, min(2, len(rivals)), len(rivals)}):
        gain = np.sum([rival.gain[left] for rival in rivals[:count]], axis=0)
        variance = np.sum([np.sqrt(rival.variance[left]) for rival in rivals[:count]], axis=0) ** 2
        if variance.any():
            rules += find_rules(X, gain, variance, most=1) if X.encoder.features else [Rule([])]
    return rules


def _widened(rule: Rule, X: Features, left: Bools, rivals: list[_Signal]) -> Rule:
    """The rule without the conditions that only shut out weaker evidence of the same winner.

    The search maximises z, so it likes to shed noisy rows, such as those of short exposure.
    """
    inside = left & rule.matches(X.frame)
    for dropped in rule.conditions:
        wider = Rule([condition for condition in rule.conditions if condition is not dropped])
        added = left & wider.matches(X.frame) & ~inside
        if not added.any() or all(
            rival.z(added) > 0
            and rival.z(inside | added) > Z_KEPT * rival.z(inside)
            and not find_rules(X.take(added), -rival.gain[added], rival.variance[added], most=1)
            for rival in rivals
        ):
            return _widened(wider, X, left, rivals)
    return rule


def _without_ties(rule: Rule, X: Features, left: Bools, tied: Bools, rivals: list[_Signal]) -> Rule:
    """The rule less the rows where a rival predicts the same, if a few words can part them."""
    inside = left & rule.matches(X.frame)
    ties = tied[inside]
    if not 0 < ties.mean() < 1:
        return rule
    variance = np.full(len(ties), ties.var())
    for part in find_rules(X.take(inside), ties.mean() - ties, variance, most=1):
        kept = inside & part.matches(X.frame)
        if min(rival.z(kept) for rival in rivals) > min(rival.z(inside) for rival in rivals):
            return Rule(reduce(narrowed, part.conditions, rule.conditions))
    return rule


def _signal(rows: Observed, loss: Loss, ours: Floats, theirs: Floats) -> _Signal:
    """The gain with large claims capped, and its variance among policies of like predictions."""
    step, luck = loss.factors(rows.y, ours, theirs)
    middle = (ours + theirs) / 2
    tail = LARGE_CLAIMS * min(float(np.mean(rows.y != 0)), 0.5)
    capped = luck.clip(*np.quantile(luck, [tail, 1 - tail]))
    # What the cap took off is spread over the book, or the lower price would gain by it.
    amounts = (middle > 0).all() and np.median(rows.y) >= 0
    loading = middle ** (2 - max(loss.power, 1)) if amounts else np.ones(len(middle))
    capped += (luck - capped).sum() * loading / loading.sum()

    band = np.quantile(middle, np.arange(1, BANDS) / BANDS).searchsorted(middle)
    band, weight = 2 * band + (step > 0), step**2 + 1e-300
    squares = np.bincount(band, weight * capped**2) / np.bincount(band, weight).clip(1e-300)
    variance = step**2 * (0.8 * squares[band] + 0.2 * np.average(capped**2, weights=weight))
    gain = -step * capped
    if noise := float(np.var(gain)) * len(gain):
        together = np.sum(cluster_totals(gain - gain.mean(), rows.clusters) ** 2)
        variance *= max(together / noise, 1)
    # Rows where the models agree count against a rule, so that it names no winner for them.
    return _Signal(gain, np.where(step == 0, variance.mean(), variance))
