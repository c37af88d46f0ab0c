"""How well the base models price the test rows: actual over expected, lift and Gini."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from covermap.book.table import rows_of
from covermap.features.bands import bands_by_weight
from covermap.stats.binomial import Z_95
from covermap.stats.clustered import variances_by_group
from covermap.stats.gini import gini, tied_ranks
from covermap.utils.arrays import Floats, Ints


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
        ranks = tied_ranks(point / exposure)
        bands = bands_by_weight(np.bincount(ranks, exposure))[ranks]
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


def _by_band(
    bands: Ints, y: Floats, point: Floats, exposure: Floats, groups: Ints | None
) -> pd.DataFrame:
    actual, expected, size = (np.bincount(bands, values) for values in (y, point, exposure))
    divisor = np.where(expected > 0.5 * np.bincount(bands, np.abs(point)), expected, np.nan)
    ratio = actual / divisor
    error = np.sqrt(variances_by_group(y - ratio[bands] * point, bands, groups)) / divisor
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
