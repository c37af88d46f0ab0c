"""CVI and ERT: how far coverage strays from its target t."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from covermap.assessment.binomial import CONFIDENCE, likeness
from covermap.core.arrays import Bools, Floats, Ints

# Each fold's model is fitted on the others' outcomes, which can double the variance of a sum.
CROSS_FIT_INFLATION = 2.0
LEAST_CHANCE = 1e-4


def cvi_parts(eta: Floats, alpha: float, gamma: float) -> dict[str, Any]:
    """CVI = mean |η − t| = cvi_u + cvi_o + cvi_band, parted at (1 − γ)t and (1 + γ)t.

    >>> parts = cvi_parts(np.array([0.7, 0.88, 0.9, 1.0]), alpha=0.1, gamma=0.1)
    >>> [round(parts[name], 3) for name in ("cvi", "cvi_u", "cvi_o", "cvi_band", "pi_minus", "cmu")]
    [0.08, 0.05, 0.025, 0.005, 0.25, 0.2]
    """
    target = 1 - alpha
    gap, under, over = np.abs(eta - target), eta < (1 - gamma) * target, eta > (1 + gamma) * target
    cvi_u, cvi_o, cvi_band = (float(np.mean(gap * rows)) for rows in (under, over, ~(under | over)))
    pi_minus, pi_plus = float(under.mean()), float(over.mean())
    return {
        "cvi": cvi_u + cvi_o + cvi_band,
        "cvi_u": cvi_u,
        "cvi_o": cvi_o,
        "cvi_band": cvi_band,
        "pi_minus": pi_minus,
        "pi_plus": pi_plus,
        "cmu": cvi_u / pi_minus if pi_minus else 0.0,
        "cmo": cvi_o / pi_plus if pi_plus else 0.0,
    }


def standard_error(values: Floats, clusters: Ints | None) -> float:
    """Of a mean of cross-fitted terms, each id counted once."""
    errors = values - values.mean()
    variance = errors @ errors
    if clusters is not None:
        sizes, totals = np.bincount(clusters), np.bincount(clusters, errors)
        design_effect = 1 + likeness(errors, clusters) * (sizes @ sizes / len(errors) - 1)
        variance = max(totals @ totals, variance * design_effect)
    return float(np.sqrt(CROSS_FIT_INFLATION * variance) / len(values))


def l1_gain(eta: Floats, covered: Bools, target: float) -> Floats:
    return np.sign(eta - target) * (covered - target)


def ert_table(eta: Floats, covered: Bools, alpha: float, clusters: Ints | None) -> pd.DataFrame:
    """The loss of predicting t minus that of predicting η̂, on all rows and on either side of t."""
    target = 1 - alpha
    given = np.where(covered, eta, 1 - eta).clip(LEAST_CHANCE)
    gains = {
        "l1": l1_gain(eta, covered, target),
        "brier": (covered - target) ** 2 - (covered - eta) ** 2,
        "log": np.log(given / np.where(covered, target, alpha)),
    }
    sides = {"both": np.ones(len(eta)), "under": eta < target, "over": eta > target}
    z, rows = ndtri((1 + CONFIDENCE) / 2), []
    for loss, gain in gains.items():
        for side, inside in sides.items():
            ert, margin = np.mean(gain * inside), z * standard_error(gain * inside, clusters)
            rows.append((loss, side, ert, ert - margin, ert + margin))
    return pd.DataFrame(rows, columns=["loss", "side", "ert", "ert_low", "ert_high"])
