"""What kind of outcome a book has."""

from typing import Literal

import numpy as np

from covermap.core.arrays import Floats

TargetKind = Literal["cost", "severity", "count", "real"]
TWEEDIE_POWER: dict[TargetKind, float] = {"cost": 1.5, "severity": 2.0, "count": 1.0, "real": 0.0}
STRAY_RECOVERIES, MOST_RECOVERIES = 0.005, 0.05
LARGEST_TYPICAL_COUNT = 50


def target_kind(y: Floats) -> TargetKind:
    """Claim `cost` with zeros, positive `severity`, a `count`, or any `real` number.

    A few negative amounts in what is otherwise a claims book are recoveries, and leave it one.

    >>> target_kind(np.array([0, 0, 1, 2])), target_kind(np.array([0, 0, 812.5]))
    ('count', 'cost')
    """
    negative, zero, positive = np.mean(y < 0), np.mean(y == 0), y[y > 0]
    if not len(positive):
        return "real" if negative else "cost"
    if negative:
        is_skewed = positive.mean() > 1.25 * np.median(positive)
        like_claims = zero > 2 * negative or (is_skewed and _stand_apart(y))
        is_few = negative <= MOST_RECOVERIES or 2 * negative < min(zero, len(positive) / len(y))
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
