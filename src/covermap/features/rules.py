"""Segments in the user's own terms, such as "age < 27 and sex = male"."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from covermap.features.encoding import MISSING, Category, Feature, Number
from covermap.utils.arrays import Bools
from covermap.utils.state import storable


@storable("range-condition")
@dataclass(frozen=True, eq=False)
class InRange:
    """low <= value < high. A missing value is in no range."""

    feature: Number
    low: float
    high: float

    def matches(self, frame: pd.DataFrame) -> Bools:
        values = self.feature.values(frame[self.feature.name])
        return (values >= self.low) & ((values < self.high) | (self.high == math.inf))

    def __str__(self) -> str:
        feature, name, show = self.feature, self.feature.name, self.feature.show
        inside = feature.centres[(feature.centres >= self.low) & (feature.centres < self.high)]
        if len(feature.centres) == 2 and feature.discrete and len(inside) == 1:
            return f"{name} = {show(inside[0])}"
        if self.low == -math.inf:
            return f"{name} is known" if self.high == math.inf else f"{name} < {show(self.high)}"
        if self.high == math.inf:
            return f"{name} >= {show(self.low)}"
        return f"{show(self.low)} <= {name} < {show(self.high)}"


@storable("levels-condition")
@dataclass(frozen=True, eq=False)
class InLevels:
    """The value falls in one of these bins: named levels, or missing."""

    feature: Feature
    bins: list[int]

    def matches(self, frame: pd.DataFrame) -> Bools:
        return np.isin(self.feature.bins(frame[self.feature.name]), self.bins)

    def __str__(self) -> str:
        name = self.feature.name
        if not isinstance(self.feature, Category) or self.bins == [MISSING]:
            return f"{name} is missing"
        levels = sorted(
            "(missing)" if b == MISSING else self.feature.levels[b - 1] for b in self.bins
        )
        others = sorted(set(self.feature.levels) - set(levels))
        if 0 < len(others) < len(levels) - 1 and MISSING not in self.bins:
            return f"{name} in {{all but {', '.join(others)}}}"
        return f"{name} = {levels[0]}" if len(levels) == 1 else f"{name} in {{{', '.join(levels)}}}"


@storable("rule")
@dataclass(frozen=True, eq=False)
class Rule:
    """The rows that meet every condition; with no condition, the whole book."""

    conditions: list[InRange | InLevels]

    def matches(self, frame: pd.DataFrame) -> Bools:
        inside = np.ones(len(frame), bool)
        for condition in self.conditions:
            inside &= condition.matches(frame)
        return inside

    def __str__(self) -> str:
        return " and ".join(map(str, self.conditions)) or "all policies"

    def neighbours(self) -> list[Rule]:
        """For two conditions or more, the rules in which one of them is turned round."""
        conditions = self.conditions
        return [
            Rule([*conditions[:k], turned, *conditions[k + 1 :]])
            for k, condition in enumerate(conditions)
            if len(conditions) > 1 and (turned := _opposite(condition))
        ]


def _opposite(condition: InRange | InLevels) -> InRange | InLevels | None:
    """The other side of a cut, or the other of two levels."""
    if isinstance(condition, InRange):
        if math.isinf(condition.low) == math.isinf(condition.high):
            return None
        if math.isinf(condition.low):
            return InRange(condition.feature, condition.high, math.inf)
        return InRange(condition.feature, -math.inf, condition.low)
    is_binary = isinstance(condition.feature, Category) and len(condition.feature.levels) == 2
    if is_binary and condition.bins in ([1], [2]):
        return InLevels(condition.feature, [3 - condition.bins[0]])
    return None


def condition_on(feature: Feature, chosen: Bools) -> InRange | InLevels:
    """The condition for a mask over the feature's bins; a number's bins must be adjacent."""
    bins = np.flatnonzero(chosen[: feature.n_bins]).tolist()
    if isinstance(feature, Category) or bins == [MISSING]:
        return InLevels(feature, bins)
    low = -math.inf if bins[0] == 1 else round_edge(feature, bins[0] - 2)
    high = math.inf if bins[-1] == feature.n_bins - 1 else round_edge(feature, bins[-1] - 1)
    return InRange(feature, low, high)


def round_edge(feature: Number, edge: int) -> float:
    """The shortest decimal that parts the centres of the bins on either side of an edge."""
    below, above = feature.centres[edge : edge + 2]
    # A discrete feature is cut at its next value; the margin absorbs the rounding of a mean.
    aim, margin = above if feature.discrete else feature.edges[edge], 1e-9 * (above - below)
    coarsest = 0 if feature.unit == "date" else -math.ceil(math.log10(above - below))
    for digits in range(coarsest, coarsest + 17):
        value = math.floor((aim + margin) * 10.0**digits + 0.5 * (not feature.discrete))
        value_at = round(value / 10.0**digits, digits)
        if below + margin < value_at <= above + (margin if abs(above - value_at) < margin else 0):
            return float(value_at)
    return float(feature.edges[edge])
