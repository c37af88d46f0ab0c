"""Rules made disjoint, in as few words as will do."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from covermap.comparison.inputs import NOBODY
from covermap.features.encoding import Category, Features
from covermap.features.rule_search import MAX_LEVELS_NAMED
from covermap.features.rules import InLevels, InRange, Rule
from covermap.utils.arrays import Bools, Ints
from covermap.utils.state import storable

Condition = InRange | InLevels


@storable("winner-segment")
@dataclass(frozen=True, eq=False)
class WinnerSegment:
    """The rows that meet the rule and none of the exceptions. No two segments overlap."""

    rule: Rule
    exceptions: list[Rule]
    model: int

    @classmethod
    def carve(cls, rule: Rule, earlier: list[Rule], model: int, X: Features) -> WinnerSegment:
        """What the earlier rules leave of this one: "age >= 35" rather than "except age < 35"."""
        conditions, exceptions = rule.conditions, []
        for other in earlier:
            if any(_exclusive(a, b) for a in conditions for b in other.conditions):
                continue
            shared = {str(condition) for condition in conditions}
            rest = [condition for condition in other.conditions if str(condition) not in shared]
            if len(rest) == 1 and (opposite := _opposite(rest[0], X, Rule(conditions))):
                conditions = narrowed(conditions, opposite)
            else:
                exceptions.append(Rule(rest))
        return cls(Rule(conditions), exceptions, model)

    @property
    def conditions(self) -> list[Condition]:
        """Those of the rule and of its exceptions."""
        return [
            condition for rule in (self.rule, *self.exceptions) for condition in rule.conditions
        ]

    def matches(self, frame: pd.DataFrame) -> Bools:
        inside = self.rule.matches(frame)
        for exception in self.exceptions:
            inside &= ~exception.matches(frame)
        return inside

    def __str__(self) -> str:
        exceptions = " or ".join(f"({rule})" for rule in self.exceptions)
        return f"{self.rule}, except {exceptions}" if exceptions else str(self.rule)


def locate(segments: list[WinnerSegment], X: Features) -> tuple[Ints, Ints]:
    """Each row's segment and that segment's model, or NOBODY."""
    place = np.full(len(X), NOBODY)
    for number, segment in enumerate(segments):
        place[segment.matches(X.frame)] = number
    return place, np.array([*(segment.model for segment in segments), NOBODY])[place]


def _opposite(condition: Condition, X: Features, within: Rule) -> Condition | None:
    """One condition that holds on just those of a rule's rows where this one fails, if any does."""
    inside, feature = within.matches(X.frame), condition.feature
    fails = inside & ~condition.matches(X.frame)
    options: list[Condition]
    if isinstance(condition, InRange):
        sides = (-math.inf, condition.low), (condition.high, math.inf)
        options = [InRange(condition.feature, low, high) for low, high in sides if low < high]
    elif isinstance(feature, Category):
        bins = np.unique(X.bins[fails, X.encoder.names.index(feature.name)]).tolist()
        nameable = 0 < len(bins) <= MAX_LEVELS_NAMED and feature.n_bins - 1 not in bins
        options = [InLevels(feature, bins)] if nameable else []
    else:
        options = [InRange(feature, -math.inf, math.inf)]
    return next((o for o in options if np.array_equal(inside & o.matches(X.frame), fails)), None)


def narrowed(conditions: list[Condition], new: Condition) -> list[Condition]:
    """The conditions and a new one, which absorbs any like it on the same feature."""
    kept = []
    for old in conditions:
        same = old.feature.name == new.feature.name
        if same and isinstance(old, InRange) and isinstance(new, InRange):
            new = InRange(new.feature, max(old.low, new.low), min(old.high, new.high))
        elif same and isinstance(old, InLevels) and isinstance(new, InLevels):
            new = InLevels(new.feature, sorted({*old.bins} & {*new.bins}))
        else:
            kept.append(old)
    return [*kept, new]


def _exclusive(a: Condition, b: Condition) -> bool:
    if a.feature.name != b.feature.name:
        return False
    if isinstance(a, InRange) and isinstance(b, InRange):
        return a.high <= b.low or b.high <= a.low
    if isinstance(a, InLevels) and isinstance(b, InLevels):
        return set(a.bins).isdisjoint(b.bins)
    return True  # a range of a number, and that number missing
