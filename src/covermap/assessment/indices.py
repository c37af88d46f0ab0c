"""CVI and ERT: how far coverage strays from its target t."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from covermap.stats.binomial import CONFIDENCE, Z_95
from covermap.stats.clustered import variance_of_sum
from covermap.utils.arrays import Bools, Floats, Ints

# Each fold's model is fitted on the others' outcomes, which can double the variance of a sum.
CROSS_FIT_INFLATION = 2.0
MIN_CHANCE = 1e-4  # keeps the log loss finite


def cvi_parts(eta: Floats, alpha: float, gamma: float) -> dict[str, Any]:
    """CVI = mean |η − t| = cvi_u + cvi_o + cvi_band, parted at (1 − γ)t and (1 + γ)t.

    >>> parts = cvi_parts(np.array([0.7, 0.88, 0.9, 1.0]), alpha=0.1, gamma=0.1)
    >>> [round(parts[name], 3) for name in ("cvi", "cvi_u", "cvi_o", "cvi_band", "pi_minus", "cmu")]
    [0.08, 0.05, 0.025, 0.005, 0.25, 0.2]
    """
    target = 1 - alpha
    gap = np.abs(eta - target)
    under = eta < (1 - gamma) * target
    over = eta > (1 + gamma) * target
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


def l1_gain(eta: Floats, covered: Bools, target: float) -> Floats:
    return np.sign(eta - target) * (covered - target)


def ert_table(eta: Floats, covered: Bools, alpha: float, clusters: Ints | None) -> pd.DataFrame:
    """The loss of predicting t minus that of predicting η̂, on all rows and on either side of t."""
    target = 1 - alpha
    given = np.where(covered, eta, 1 - eta).clip(MIN_CHANCE)
    gains = {
        "l1": l1_gain(eta, covered, target),
        "brier": (covered - target) ** 2 - (covered - eta) ** 2,
        "log": np.log(given / np.where(covered, target, alpha)),
    }
    sides = {"both": np.ones(len(eta)), "under": eta < target, "over": eta > target}
    z, rows = ndtri((1 + CONFIDENCE) / 2), []
    for loss, gain in gains.items():
        for side, inside in sides.items():
            ert = np.mean(gain * inside)
            margin = z * standard_error(gain * inside, clusters)
            rows.append((loss, side, ert, ert - margin, ert + margin))
    return pd.DataFrame(rows, columns=["loss", "side", "ert", "ert_low", "ert_high"])


def standard_error(values: Floats, clusters: Ints | None) -> float:
    """Of a mean of cross-fitted terms, each id counted once."""
    return float(np.sqrt(CROSS_FIT_INFLATION * variance_of_sum(values, clusters)) / len(values))


def cvi_bounds(
    eta: Floats, noise: Floats, covered: Bools, alpha: float, clusters: Ints | None
) -> dict[str, Any]:
    """Bounds on the true CVI, and an estimate that the noise of η̂ does not inflate.

    With d = η̂ − t:
    - `cvi_fair` is κ mean |d|, where κ is the slope of Z − t on d, less one standard error in
      quadrature. It is the part of d that the outcomes bear out, so 0 for perfect intervals.
    - `cvi_low` is the ERT's lower bound. E[ERT] ≤ CVI whatever η̂ is, so it needs no model.
    - `cvi_high` is the larger of mean |d| and the ERT's upper bound, plus the mean noise of η̂.
      No upper bound can be free of a model, and this one misses what no part of η̂ can see.
    """
    target, gap = 1 - alpha, eta - (1 - alpha)
    cvi = float(np.abs(gap).mean())
    gains = l1_gain(eta, covered, target)
    products = gap * (covered - target)
    margin = Z_95 * standard_error(gains, clusters)
    agreement = max(float(products.mean()), 0) ** 2 - standard_error(products, clusters) ** 2
    slope = np.sqrt(max(agreement, 0)) / (np.mean(gap**2) or 1)
    high = max(cvi, float(gains.mean()) + margin) + np.sqrt(2 / np.pi) * noise.mean()
    low = float(np.clip(gains.mean() - margin, 0, None))
    return {
        "cvi_fair": float(np.clip(slope * cvi, low, high)),
        "cvi_low": low,
        "cvi_high": float(high),
    }
