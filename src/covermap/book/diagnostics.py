"""How well the base models price the test rows: actual over expected, lift and Gini."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from covermap.book.table import rows_of
from covermap.core.arrays import Floats, Ints

BANDS = 10
Z_95 = 1.959964


@dataclass(frozen=True, eq=False)
class ModelDiagnostics:
    """`summary` has a row for each model; `lift` one for each model and band, from 1 upwards."""

    summary: pd.DataFrame
    lift: pd.DataFrame


def model_diagnostics(prepared: pd.DataFrame) -> ModelDiagnostics:
    """Bands hold equal exposure, in order of predicted rate; tied rates share a band.

    `lift` is the actual rate of the top band over that of the bottom one. It and `gini` are
    missing where the outcomes that they divide by are not positive.
    """
    test = rows_of(prepared, "test")
    exposure = np.ones(len(test)) if test.exposure is None else test.exposure
    summaries, lifts = [], []
    for model, point in test.predictions.items():
        ranks = _ranks(point / exposure)
        sizes = np.bincount(ranks, exposure)
        middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
        bands = np.unique((middles * BANDS).astype(int), return_inverse=True)[1][ranks]
        lift, whole = (
            _by_band(codes, test.y, point, exposure, test.groups) for codes in (bands, 0 * bands)
        )
        bottom, top = lift["actual_rate"].iloc[[0, -1]]
        overall = whole.drop(columns=["band", "exposure", "actual_rate", "expected_rate"])
        ordering = {
            "gini": gini(test.y, point, exposure),
            "lift": top / bottom if bottom > 0 else np.nan,
        }
        summaries.append(pd.DataFrame({"model": model, **overall, **ordering}))
        lifts.append(pd.DataFrame({"model": model, **lift}))
    return ModelDiagnostics(*(pd.concat(t, ignore_index=True) for t in (summaries, lifts)))


def gini(y: Floats, point: Floats, exposure: Floats) -> float:
    """Twice the area between the diagonal and the Lorenz curve of outcomes against exposure.

    Rows are ordered by predicted rate, and ties are joined by a straight line.

    >>> gini(np.array([0.0, 1.0]), np.array([1.0, 2.0]), np.ones(2))
    0.5
    """
    if y.sum() <= 0.5 * np.abs(y).sum():
        return np.nan
    ranks = _ranks(point / exposure)
    widths, heights = (np.bincount(ranks, v) / v.sum() for v in (exposure, y))
    return float(1 - widths @ (2 * np.cumsum(heights) - heights))


def _ranks(rates: Floats) -> Ints:
    # One tariff cell's rates differ in their last digits once divided by exposure again.
    order = np.argsort(rates)
    steps = np.diff(rates[order]) > 2e-7 * np.abs(rates[order][1:])
    ranks = np.empty(len(rates), np.intp)
    ranks[order] = np.r_[0, np.cumsum(steps)]
    return ranks


def _by_band(
    bands: Ints, y: Floats, point: Floats, exposure: Floats, groups: Ints | None
) -> pd.DataFrame:
    actual, expected, size = (np.bincount(bands, values) for values in (y, point, exposure))
    divisor = np.where(expected > 0.5 * np.bincount(bands, np.abs(point)), expected, np.nan)
    ratio = actual / divisor
    residuals = pd.Series(y - ratio[bands] * point)
    if groups is not None:
        residuals = residuals.groupby([bands, groups]).sum()
    of_residuals = bands if groups is None else residuals.index.get_level_values(0)
    error = np.sqrt(np.bincount(of_residuals, residuals**2)) / divisor
    # On the log scale, since a sum of claims is skewed. A band without claims has no bounds.
    factor = np.exp(np.minimum(Z_95 * error / np.where(ratio > 0, ratio, np.nan), 50))
    return pd.DataFrame(
        {
            "band": np.arange(1, len(size) + 1),
            "n": np.bincount(bands),
            "exposure": size,
            "actual": actual,
            "expected": expected,
            "actual_rate": actual / size,
            "expected_rate": expected / size,
            "actual_over_expected": ratio,
            "ae_low": ratio / factor,
            "ae_high": ratio * factor,
        }
    )
