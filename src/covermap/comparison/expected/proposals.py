"""Search the rows for segments where one model looks best. `confirmation` tests them."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations

import numpy as np

from covermap.comparison.expected.segments import narrowed
from covermap.comparison.inputs import ComparedRows
from covermap.features.encoding import Features
from covermap.features.rule_search import find_rules
from covermap.features.rules import Rule
from covermap.stats.gains import Gains
from covermap.stats.losses import Loss
from covermap.utils.arrays import Bools, Floats

MAX_SEGMENTS = 8  # more than a committee would act on
MIN_Z = 2.0  # a weaker proposal could not be confirmed
CONDITION_COST = 6.0  # in z², to rank rules that came from different searches


@dataclass(frozen=True)
class _Signal:
    """Each row's gain from using one model rather than another, and the variance of that gain."""

    gain: Floats
    variance: Floats
    uncapped: Floats

    def z(self, rows: Bools) -> float:
        """A gain that rests on a few claims is weighed against their own size."""
        gain = self.gain[rows]
        return float(gain.sum() / np.sqrt(max(self.variance[rows].sum(), gain @ gain, 1e-300)))


@dataclass(frozen=True)
class _Option:
    value: float
    rule: Rule
    model: int


def propose(rows: ComparedRows, loaded: Floats, loss: Loss) -> list[tuple[Rule, int]]:
    """Rules, each with the model that it favours. A rule takes only rows that earlier ones left."""
    models = range(len(rows.predictions))
    signals: list[list[_Signal]] = [[] for _ in models]
    for ours, theirs in combinations(models, 2):
        signal = _signal(rows, loaded, loss, *rows.predictions[[ours, theirs]])
        signals[ours].append(signal)
        signals[theirs].append(_Signal(-signal.gain, signal.variance, -signal.uncapped))

    found: list[tuple[Rule, int]] = []
    left = np.ones(len(rows), bool)
    while len(found) < MAX_SEGMENTS and left.any():
        if not (best := _best(rows, left, dict(enumerate(signals)))):
            break
        rule = _widened(best.rule, rows.X, left, signals[best.model])
        model = best.model
        # A broad winner must not swallow a pocket that another model wins, so that goes first.
        others = {other: rivals for other, rivals in enumerate(signals) if other != model}
        pocket = _best(rows, left & rule.matches(rows.X.frame), others)
        if pocket and pocket.value > CONDITION_COST:
            nested = Rule(reduce(narrowed, pocket.rule.conditions, rule.conditions))
            rule = _widened(nested, rows.X, left, signals[pocket.model])
            model = pocket.model
        tied = (rows.predictions == rows.predictions[model]).sum(axis=0) > 1
        rule = _without_ties(rule, rows.X, left, tied, signals[model])
        found.append((rule, model))
        left &= ~rule.matches(rows.X.frame)
    return found


def _best(rows: ComparedRows, among: Bools, signals: dict[int, list[_Signal]]) -> _Option | None:
    """The most convincing rule among these rows, for any of these models."""
    options = []
    for model, rivals in signals.items():
        for rule in _rules_to_try(rows, among, rivals):
            z = _least_z(rivals, among & rule.matches(rows.X.frame))
            if z > MIN_Z:
                options.append(_Option(z**2 - CONDITION_COST * len(rule.conditions), rule, model))
    return max(options, key=lambda option: option.value, default=None)


def _least_z(rivals: list[_Signal], rows: Bools) -> float:
    return min(rival.z(rows) for rival in rivals)


def _rules_to_try(rows: ComparedRows, left: Bools, rivals: list[_Signal]) -> list[Rule]:
    """The best rule against the toughest rival, the toughest two, and all of them together."""
    X, rules = rows.X.take(left), []
    rivals = sorted(rivals, key=lambda rival: rival.z(left))
    for count in sorted({1, min(2, len(rivals)), len(rivals)}):
        gain = np.sum([rival.gain[left] for rival in rivals[:count]], axis=0)
        variance = np.sum([np.sqrt(rival.variance[left]) for rival in rivals[:count]], axis=0) ** 2
        if variance.any():
            rules += find_rules(X, gain, variance, most=1) if X.encoder.features else [Rule([])]
        if gain.sum() < 0 < variance.sum():
            # Where a model loses overall, no first condition shows a win: seek its best part.
            rules += find_rules(X, gain - variance * gain.sum() / variance.sum(), variance, most=1)
    return rules


def _widened(rule: Rule, X: Features, left: Bools, rivals: list[_Signal]) -> Rule:
    """The rule without the conditions that only shut out weaker evidence of the same winner.

    The search maximises z, so it likes to shed noisy rows, such as those of short exposure.
    """
    inside = left & rule.matches(X.frame)
    for dropped in rule.conditions:
        wider = Rule([condition for condition in rule.conditions if condition is not dropped])
        added = left & wider.matches(X.frame) & ~inside
        if not added.any() or all(_belong(added, inside, rival) for rival in rivals):
            return _widened(wider, X, left, rivals)
    return rule


def _belong(added: Bools, inside: Bools, rival: _Signal) -> bool:
    """Whether rows lean the winner's way, or hardly count and do not clearly lean the other."""
    kept = rival.z(inside | added) / max(rival.z(inside), MIN_Z)
    # The cap falls hardest on rows of small prediction, so it is not held against them.
    lean = max(rival.z(added), replace(rival, gain=rival.uncapped).z(added))
    return (lean > 0 and kept > 0.8) or (lean > -2.5 and kept > 0.97)


def _without_ties(rule: Rule, X: Features, left: Bools, tied: Bools, rivals: list[_Signal]) -> Rule:
    """The rule less the rows where a rival predicts the same, if a few words can part them."""
    inside = left & rule.matches(X.frame)
    ties = tied[inside]
    if not 0 < ties.mean() < 1:
        return rule
    variance = np.full(len(ties), ties.var())
    for part in find_rules(X.take(inside), ties.mean() - ties, variance, most=1):
        kept = inside & part.matches(X.frame)
        if _least_z(rivals, kept) > _least_z(rivals, inside):
            return Rule(reduce(narrowed, part.conditions, rule.conditions))
    return rule


def _signal(
    rows: ComparedRows, loaded: Floats, loss: Loss, ours: Floats, theirs: Floats
) -> _Signal:
    gains = Gains.of(loss, loaded, ours, theirs, rows.weights, rows.repeats)
    # Rows where the models agree count against a rule, so that it names no winner for them.
    variance = np.where(ours == theirs, gains.variance.mean(), gains.variance)
    return _Signal(gains.gain, variance, loss.gap(rows.y, theirs, ours) * rows.weights)
