"""Has the population moved: within a book, or since the previous refresh?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from covermap.assessment.thresholds import SIGNIFICANCE
from covermap.book.splits import is_out_of_time
from covermap.book.table import Rows, rows_of
from covermap.features.bands import MIN_IN_A_BAND, FixedBands
from covermap.reading.columns import type_of
from covermap.stats.clustered import contrast_design_effect
from covermap.stats.stability import psi
from covermap.utils.arrays import Ints

# The share of rows that must change band for a shift to matter. It bounds the change in coverage.
MATERIAL_SHIFT = {"residual": 0.01, "prediction": 0.05, "feature": 0.05}


DRIFT_COLUMNS = {"variable": str, "role": str, "psi": float, "shift": float, "p_value": float}


@dataclass(frozen=True, eq=False)
class Drift:
    """One test for each variable, and whether the coverage guarantee is in doubt."""

    table: pd.DataFrame
    in_doubt: bool
    sentence: str


def detect_drift(prepared: pd.DataFrame) -> Drift:
    """Compare calibration with test: the champion's residuals, its predictions and each feature.

    A random split hides drift, so there the earlier half of those rows meets the later half.
    The tests are chi-squared, with Rao and Scott's correction for ids, and Holm's for their number.
    """
    rows, later, between = _sides(prepared)
    tests = []
    if later is not None and min(later.sum(), (~later).sum()) >= MIN_IN_A_BAND:
        variables = [
            ("outcome against prediction", "residual", _residual_bands(rows)),
            ("prediction", "prediction", _bands(pd.Series(rows.point))),
            *((n, "feature", _bands(c)) for n, c in rows.X.items() if type_of(c) != "date"),
        ]
        tests = [
            (name, role, *_compare(bands, later, rows.groups)) for name, role, bands in variables
        ]
    table = pd.DataFrame(tests, columns=list(DRIFT_COLUMNS)).astype(DRIFT_COLUMNS)
    ordered = table["p_value"].sort_values()
    table["p_adjusted"] = (ordered * np.arange(len(table), 0, -1)).cummax().clip(upper=1)
    material = table["shift"] >= table["role"].map(MATERIAL_SHIFT).astype(float)
    table["drifted"] = (table["p_adjusted"] < SIGNIFICANCE) & material
    drifted = list(table["variable"][table["drifted"]])
    if table.empty:
        sentence = "Drift was not tested: it needs book.date, and rows from different dates."
    elif drifted:
        named = ", ".join(drifted[:5]) + (f" and {len(drifted) - 5} more" * (len(drifted) > 5))
        sentence = (
            f"There is drift between {between} ({named}), so the coverage guarantee is in doubt "
            f"for new policies."
        )
    else:
        sentence = f"No material drift was found between {between}."
    return Drift(table, bool(drifted), sentence)


def _sides(prepared: pd.DataFrame) -> tuple[Rows, np.ndarray | None, str]:
    rows = rows_of(prepared, "calibration", "test")
    is_test = np.isin(rows.row, rows_of(prepared, "test").row)
    if "given_part" in prepared or is_out_of_time(prepared):
        return rows, is_test, "the calibration and test rows"
    if rows.date is None or rows.date.nunique() < 2:
        return rows, None, ""
    rows = rows.take(rows.date.notna().to_numpy())
    assert rows.date is not None
    middle = rows.date.quantile(0.5, interpolation="lower")
    later = rows.date > middle if middle < rows.date.max() else rows.date == middle
    return rows, later.to_numpy(), "the book's earlier and later policies"


def _residual_bands(rows: Rows) -> Ints:
    """Bands of outcome over prediction, with the zeros in one of their own."""
    is_relative = np.all(rows.point > 0)
    residuals = rows.y / rows.point if is_relative else rows.y - rows.point
    return _bands(pd.Series(np.where(rows.y == 0, np.nan, residuals)))


def _bands(column: pd.Series) -> Ints:
    return FixedBands.learn(column).codes(column)


def _compare(bands: Ints, later: np.ndarray, clusters: Ints | None) -> tuple[float, float, float]:
    """The stability index, the total variation distance, and the p-value."""
    counts = np.array(
        [np.bincount(bands[side], minlength=bands.max() + 1) for side in (~later, later)]
    )
    counts = counts[:, counts.sum(axis=0) > 0]
    shares = counts / counts.sum(axis=1, keepdims=True)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    usable = expected.min(axis=0) >= 3
    statistic = np.sum(((counts - expected) ** 2 / expected)[:, usable])
    if clusters is not None:
        statistic /= contrast_design_effect(bands, later, clusters)
    freedom = usable.sum() - usable.all()
    p_value = float(chdtrc(freedom, statistic)) if freedom else 1.0
    return psi(*counts), float(np.abs(shares[0] - shares[1]).sum() / 2), p_value
