"""A model's level is its total. Its shape is how it shares that total among the policies."""

import numpy as np

from covermap.stats.target import TargetKind
from covermap.utils.arrays import Floats

# Of a typical residual. Prices that differ by less, as through rounding, have one shape.
NEGLIGIBLE = 0.005


def rebased(
    predictions: Floats, to: Floats, kind: TargetKind, weights: Floats | None = None
) -> Floats:
    """The predictions with the total of `to`: by a factor or, for a signed target, by a shift.

    Where `to` has no claims, there is no level to take, and they stay as they are.

    >>> rebased(np.array([1.0, 3.0]), np.array([0.0, 8.0]), "cost")
    array([2., 6.])
    """
    ours, theirs = (np.average(values, weights=weights) for values in (predictions, to))
    if kind == "real" or ours <= 0:
        return np.asarray(predictions + (theirs - ours))
    return np.asarray(predictions * (theirs / ours)) if theirs > 0 else predictions


def are_alike(ours: Floats, theirs: Floats, y: Floats) -> bool:
    """Whether two models' predictions differ by too little to act on."""
    return bool(np.sqrt(np.mean((ours - theirs) ** 2)) <= NEGLIGIBLE * np.abs(y - theirs).mean())
