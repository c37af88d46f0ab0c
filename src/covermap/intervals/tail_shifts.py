"""Correct each bound against its own misses, until an ensemble finds no more.

Let u be the law's chance of an outcome further into the tail than y, and b the tail's budget. A
miss is Φ⁻¹(u) < Φ⁻¹(b). Smoothed, it is Φ((Φ⁻¹(b) − Φ⁻¹(u)) / h), which also counts near misses.
Were the law right, its mean would be Φ(c), with c = Φ⁻¹(b) / √(1 + h²), and moving Φ⁻¹(b) by δ
would move that by δ φ(c) / √(1 + h²). That gives a Newton step for δ(x).
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from covermap.distribution.families import TAIL
from covermap.features.encoding import Features
from covermap.learners.ensemble import MEDIUM, MIN_ROWS, Ensemble, fit_ensemble, has_structure
from covermap.utils.arrays import Floats, Ints

SMOOTHING = 0.3  # h, in normal scores: a third of the way from a 90% bound to a 99% one
MIN_MISSES = 30  # expected in the tail
MAX_ROUNDS = 2  # a second round seldom finds anything


def fit_tail_shift(
    X: Features, tail: Floats, budget: Floats, clusters: Ints | None, seed: int, *, is_rich: bool
) -> Ensemble | None:
    """δ(x), to add to Φ⁻¹(budget); or None where the misses fall as the law says.

    `is_rich` says that the table has shown structure beyond simple terms, so no probe is needed.
    """
    if budget.sum() < MIN_MISSES or len(X if clusters is None else np.unique(clusters)) < MIN_ROWS:
        return None
    scale = np.sqrt(1 + SMOOTHING**2)
    aim = ndtri(budget)
    position = ndtri(tail.clip(TAIL, 1 - TAIL))
    information = np.exp(-((aim / scale) ** 2) / 2) / (np.sqrt(2 * np.pi) * scale)
    # A leaf should expect a quarter of a miss, however small the budget.
    detail = replace(MEDIUM, leaf_rows=max(MEDIUM.leaf_rows, round(0.25 / budget.mean())))
    members: list[Any] = []
    weights: list[float] = []
    shift: Floats = np.zeros(len(X))
    for turn in range(MAX_ROUNDS):
        gradient = ndtr(aim / scale) - ndtr((aim + shift - position) / SMOOTHING)
        problem = X, gradient, information, clusters, detail, seed + 10 * (turn + 1)
        if not ((is_rich and not turn) or has_structure(*problem)):
            break
        ensemble, step = fit_ensemble(*problem)
        members = members + ensemble.members
        weights = weights + ensemble.weights
        shift = shift + step
    return Ensemble(members, weights) if members else None
