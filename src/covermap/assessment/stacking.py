"""Weigh the parts of eta_hat by how well they foretell the hits of rows that they did not see.

With each part centred, η = level + Σ wⱼ partⱼ. The weights solve least squares for the hits, under
w ≥ 0 and a normal prior around w₀ = (1, 0, 0): the law alone. Each then moves back towards w₀ by
1/z², where z measures its distance from there. So a weight stays put unless the rows move it, and
all fall to zero where the parts foretell nothing.
"""

from dataclasses import dataclass

import numpy as np

from covermap.stats.clustered import cluster_totals, variance_of_sum
from covermap.stats.regression import nonnegative_solution
from covermap.utils.arrays import Bools, Floats, Ints

START = np.array([1.0, 0.0, 0.0])
PRIOR_SD = np.array([0.3, 0.4, 0.4])  # the weights that real tables gave lie within two of these


@dataclass(frozen=True)
class Stack:
    """`level` is η where every part is at its centre."""

    level: float
    weights: Floats


def fit_stack(parts: Floats, covered: Bools, clusters: Ints | None, target: float) -> Stack:
    """`parts` has a row for each part, centred."""
    coverage = float(covered.mean())
    hits = covered - coverage
    variance = max(variance_of_sum(hits, clusters) / len(hits), 1 / len(hits))
    prior = np.diag(variance / PRIOR_SD**2)
    gram = parts @ parts.T + prior
    weights = nonnegative_solution(gram, parts @ hits + prior @ START)
    scores = np.array([cluster_totals(part * (hits - weights @ parts), clusters) for part in parts])
    inverse = np.linalg.inv(gram)
    weights = START + _shrunk(weights - START, np.diag(inverse @ scores @ scores.T @ inverse))
    # The overall gap is shrunk too, except as far as the law is believed, whose sure rows need it.
    gap = coverage - target
    kept = max(
        abs(float(_shrunk(np.array(gap), np.array(variance / len(hits))))),
        min(weights[0], 1) * abs(gap),
    )
    return Stack(target + float(np.copysign(kept, gap)), weights)


def _shrunk(estimate: Floats, variance: Floats) -> Floats:
    """estimate × (1 − 1/z²), or zero where |z| < 1."""
    return np.asarray(estimate * np.maximum(0, 1 - variance / (estimate**2 + 1e-300)))
