"""Tests of η ≡ t and η ≥ t, and the verdict."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri

from covermap.assessment.binomial import CONFIDENCE, Proportions, proportions
from covermap.assessment.indices import CROSS_FIT_INFLATION
from covermap.core.arrays import Bools, Floats, Ints

Verdict = Literal["under-covered", "no material under-coverage found", "insufficient evidence"]
SIGNIFICANCE = 1 - CONFIDENCE
MATERIAL = 0.2  # of α: a fifth more misses than promised
LEAST_ROWS = 800
LEAST_EXPECTED_MISSES = 40
# Three tests share the significance level: the suspected rows, the whole book, and the segments.
AIMED, OVERALL, SEGMENTS = 0.75, 0.15, 0.1
SUSPECT_SHORTFALL = 3  # times α: the weight of the worst group's rows, beside eta_hat's shortfall
DETECTED_SHARE, DETECTED_POWER = 0.1, 0.8


@dataclass(frozen=True)
class Evidence:
    p_value: float
    p_under: float
    verdict: Verdict
    suspect_coverage: float
    detectable_shortfall: float


def weigh_evidence(
    eta: Floats,
    suspicion: Floats,
    covered: Bools,
    alpha: float,
    clusters: Ints | None,
    p_segments: float,
) -> Evidence:
    """`p_segments` is the least adjusted p-value of a segment with a material shortfall."""
    target, overall = 1 - alpha, proportions(covered, clusters)
    expected = np.maximum(target - eta, 0) + SUSPECT_SHORTFALL * alpha * suspicion
    aimed = _aimed(covered, expected, clusters)
    shortfalls = [(aimed, AIMED), (overall, OVERALL)]
    p_under = min(1.0, p_segments / SEGMENTS, *(p.p_below(target)[0] / w for p, w in shortfalls))
    missed = Proportions(1 - overall.share, overall.size)
    excesses = [(_aimed(~covered, eta - target, clusters), 1 - OVERALL), (missed, OVERALL)]
    p_over = min(p.p_below(alpha)[0] / w for p, w in excesses)

    size = float(overall.size[0])
    material = p_segments < SIGNIFICANCE or any(
        p.share[0] <= target - MATERIAL * alpha and p.p_below(target)[0] < SIGNIFICANCE * w
        for p, w in shortfalls
    )
    verdict: Verdict = "no material under-coverage found"
    if p_under < SIGNIFICANCE and material:
        verdict = "under-covered"
    elif size < LEAST_ROWS or size * alpha < LEAST_EXPECTED_MISSES:
        verdict = "insufficient evidence"
    p_value = min(1.0, 2 * p_under, 2 * p_over)
    suspect = float(np.fmin(aimed.share[0], overall.share[0]))
    return Evidence(float(p_value), float(p_under), verdict, suspect, _detectable(size, alpha))


def _aimed(hit: Bools, expected_shortfall: Floats, clusters: Ints | None) -> Proportions:
    """The share of hits, with each row weighted by the shortfall expected of it."""
    rows = expected_shortfall > 0
    among = None if clusters is None else clusters[rows]
    found = proportions(hit[rows], among, weight=expected_shortfall[rows])
    return Proportions(found.share, found.size / CROSS_FIT_INFLATION, discrete=False)


def _detectable(size: float, alpha: float) -> float:
    """The shortfall on a tenth of the book that the aimed test finds four times in five.

    It supposes that eta_hat has located that tenth.
    """
    rows = DETECTED_SHARE * size / CROSS_FIT_INFLATION
    misses = np.linspace(alpha, 1, 20_001)
    needed = -ndtri(SIGNIFICANCE * AIMED) * np.sqrt(alpha * (1 - alpha))
    needed += ndtri(DETECTED_POWER) * np.sqrt(misses * (1 - misses))
    return float(misses[(misses - alpha) * np.sqrt(rows) >= needed].min(initial=1) - alpha)
