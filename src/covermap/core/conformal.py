"""The conformal rank and quantile."""

import math
from fractions import Fraction

import numpy as np

from covermap.core.arrays import Floats


def exact(alpha: float) -> Fraction:
    """The level as the user meant it: 1 - 0.9 is one tenth, whatever its float says."""
    return Fraction(f"{alpha:.13g}")


def conformal_rank(n: int, alpha: float) -> int:
    """⌈(n + 1)(1 − α)⌉, free of float rounding.

    >>> conformal_rank(19, 0.05), conformal_rank(99, 0.1), conformal_rank(18, 0.05)
    (19, 90, 19)
    """
    return math.ceil((n + 1) * (1 - exact(alpha)))


def rows_needed(alpha: float) -> int:
    """The fewest calibration rows that give a finite bound.

    >>> rows_needed(0.005)
    199
    """
    return math.ceil(1 / exact(alpha)) - 1


def conformal_quantile(scores: Floats, alpha: float) -> float:
    """The score at the conformal rank, or infinity where the rank exceeds the number of scores."""
    rank = conformal_rank(len(scores), alpha)
    return math.inf if rank > len(scores) else float(np.partition(scores, rank - 1)[rank - 1])
