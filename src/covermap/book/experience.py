"""A book's claims in three figures, each with its standard error, for the next refresh to
compare.
"""

import numpy as np

from covermap.book.table import Rows
from covermap.stats.clustered import variance_of_sum
from covermap.stats.target import TargetKind


def claims_experience(rows: Rows, kind: TargetKind) -> dict[str, dict[str, float]]:
    """Frequency is claiming policies, or counts, over exposure. Severity is their mean amount."""
    exposure = np.ones(len(rows)) if rows.exposure is None else rows.exposure
    claims = (rows.y > 0).astype(float)
    ratios = {
        "frequency": (kind in ("cost", "count"), rows.y if kind == "count" else claims, exposure),
        "severity": (kind in ("cost", "severity"), rows.y * claims, claims),
        "mean outcome": (kind == "real", rows.y, exposure),
        "actual over expected": (kind != "real", rows.y, rows.point),
    }
    found = {}
    for name, (applies, top, bottom) in ratios.items():
        if applies and bottom.sum() > 0:
            ratio = top.sum() / bottom.sum()
            error = np.sqrt(variance_of_sum(top - ratio * bottom, rows.groups)) / bottom.sum()
            found[name] = {"value": float(ratio), "error": float(error)}
    return found
