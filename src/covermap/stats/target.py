"""What kind of outcome a book has."""

from typing import Literal

import numpy as np

from covermap.utils.arrays import Floats
from covermap.utils.errors import check_choice

TargetKind = Literal["cost", "severity", "count", "real"]
TWEEDIE_POWER: dict[TargetKind, float] = {"cost": 1.5, "severity": 2.0, "count": 1.0, "real": 0.0}
# Shares of the rows: negatives this rare are always recoveries, and commoner ones seldom.
STRAY_RECOVERIES, MAX_RECOVERIES = 0.005, 0.05
LARGEST_TYPICAL_COUNT = 50  # beyond this, one step holds too little chance to matter


def target_kind(y: Floats) -> TargetKind:
    """Claim `cost` with zeros, positive `severity`, a `count`, or any `real` number.

    A few negative amounts in what is otherwise a claims book are recoveries, and leave it one.

    >>> target_kind(np.array([0, 0, 1, 2])), target_kind(np.array([0, 0, 812.5]))
    ('count', 'cost')
    """
    negative = np.mean(y < 0)
    zero = np.mean(y == 0)
    positive = y[y > 0]
    if not len(positive):
        return "real" if negative else "cost"
    if negative:
        is_skewed = positive.mean() > 1.25 * np.median(positive)
        like_claims = zero > 2 * negative or (is_skewed and _stand_apart(y))
        is_few = negative <= MAX_RECOVERIES or 2 * negative < min(zero, len(positive) / len(y))
        if not (is_few and like_claims):
            return "real"
    elif np.all(positive % 1 == 0) and np.median(positive) <= LARGEST_TYPICAL_COUNT:
        return "count"
    return "cost" if zero or negative else "severity"


def _stand_apart(y: Floats) -> bool:
    """Recoveries are rare beside claims of their size. A real number's law just runs past zero."""
    sizes = -y[y < 0]
    alike = np.sum((y > 0) & (y <= np.median(sizes)))
    return bool(len(sizes) <= STRAY_RECOVERIES * len(y) or alike > 3 * len(sizes))


def kind_for(y: Floats, kind: TargetKind | None) -> TargetKind:
    """The caller's kind, or else these outcomes'. A call decides it once, and passes it down."""
    if kind is None:
        return target_kind(y)
    check_choice("kind", kind, TWEEDIE_POWER)
    return kind
