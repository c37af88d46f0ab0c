"""The signed root of the Tweedie unit deviance at mean one, and its inverse."""

from functools import lru_cache

import numpy as np
from scipy.special import exprel

from covermap.utils.arrays import Floats

LOG_RANGE = 300.0  # of y / μ; twice as far, a float would overflow
NEWTON_STEPS = 3  # a fixed count, so that a row's bound does not depend on its batch


def root_deviance(ratio: Floats, power: float) -> Floats:
    """sign(u − 1) √d(u, 1) for u = y / μ. Multiply by μ^(1 − p/2) for any other mean."""
    positive = ratio > 0
    roots = _from_log(np.log(np.where(positive, ratio, 1)), power)
    return np.where(positive, roots, _at_zero(power))


def ratio_at(root: Floats, power: float) -> Floats:
    """The inverse of `root_deviance`; zero where even y = 0 does not reach so low."""
    logs, roots = _table(power)
    ratio = np.where(root >= roots[-1], np.inf, 0.0)
    rows = np.flatnonzero((root > max(roots[0], _at_zero(power))) & (root < roots[-1]))
    aim = root[rows]
    w = np.interp(aim, roots, logs)
    for _ in range(NEWTON_STEPS):
        reached = _from_log(w, power)
        slope = np.exp(w) * exprel((1 - power) * w)
        slope *= np.divide(w, reached, out=np.ones(len(w)), where=reached != 0)
        w -= np.clip((reached - aim) / np.maximum(slope, 1e-300), -1, 1)
    ratio[rows] = np.exp(w)
    return ratio


def _at_zero(power: float) -> float:
    return -float(np.sqrt(2 / (2 - power))) if power < 2 else -np.inf


def _from_log(w: Floats, power: float) -> Floats:
    if abs(power - 1) < 1e-9:
        half = w * np.exp(w) - np.expm1(w)
    else:
        half = w * (exprel((2 - power) * w) - exprel(w)) / (1 - power)
    return np.copysign(np.sqrt(2 * np.maximum(half, 0)), w)


@lru_cache(maxsize=8)
def _table(power: float) -> tuple[Floats, Floats]:
    logs = np.sinh(np.linspace(-1, 1, 4001) * np.arcsinh(LOG_RANGE))
    return logs, np.maximum.accumulate(_from_log(logs, power))
