"""The population stability index."""

import numpy as np

from covermap.utils.arrays import Floats


def psi(before: Floats, now: Floats) -> float:
    """Σ (p − q) log(p / q) over bands, with half a row in each band that only one side has."""
    used = (before > 0) | (now > 0)
    p, q = (np.maximum(counts[used], 0.5) / counts.sum() for counts in (before, now))
    return float((p - q) @ np.log(p / q))


SHIFTS = ("moderate shift", "large shift")  # how an index is read, where it is not stable
NO_FACTORS = ("(prediction)", "(outcome)")  # they have an index too, but are no part of the mix
