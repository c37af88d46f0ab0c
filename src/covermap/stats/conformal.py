"""The conformal rank and quantile."""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np

from covermap.utils.arrays import Floats


@lru_cache(maxsize=256)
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


def conformal_quantile(scores: Floats, alpha: float, weights: Floats | None = None) -> float:
    """The score at the conformal rank, or infinity where the rank exceeds the number of scores.

    With weights (Tibshirani and others, 2019), it is the least score that has a share 1 − α of the
    weight at or below it. The new row counts as an infinite score of the largest weight.

    >>> scores = np.arange(4.0)
    >>> conformal_quantile(scores, 0.5), conformal_quantile(scores, 0.5, weights=scores)
    (2.0, 3.0)
    """
    if weights is None:
        rank = conformal_rank(len(scores), alpha)
        return math.inf if rank > len(scores) else float(np.partition(scores, rank - 1)[rank - 1])
    order = np.argsort(scores, kind="stable")
    needed = float(1 - exact(alpha)) * (weights.sum() + weights.max(initial=0))
    place = np.searchsorted(np.cumsum(weights[order]), needed * (1 - 1e-12))
    return float(scores[order[place]]) if place < len(scores) else math.inf


def weights_of(weights: Floats | None, rows: np.ndarray) -> Floats | None:
    return None if weights is None else weights[rows]
