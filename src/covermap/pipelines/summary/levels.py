"""The verdict at each further level, for the method that will be quoted."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from covermap.assessment.examination import Examiner
from covermap.assessment.outcomes import Observed, Outcomes
from covermap.assessment.tables import summarise
from covermap.assessment.thresholds import SIGNIFICANCE
from covermap.book.rates import totals_in
from covermap.distribution.law import with_point
from covermap.features.encoding import Encoder
from covermap.pipelines.binned import binned_rows
from covermap.stats.conformal import exact
from covermap.utils.display import typed

LEVEL_COLUMNS = {
    "level": float,
    "n": int,
    "misses": int,
    "expected_misses": float,
    **dict.fromkeys(
        ["coverage", "coverage_low", "coverage_high", "suspect_coverage", "p_under"], float
    ),
    "verdict": str,
    "segment": str,
}


def judge_levels(
    prepared: pd.DataFrame,
    bins: Encoder,
    further: pd.DataFrame,
    selection: dict[str, Any],
    seed: int,
) -> pd.DataFrame:
    """The levels share the significance level, so that adding some raises no more false alarms."""
    levels = list(further[further["method"] == selection["best"]].groupby("level"))
    if not levels:
        return typed([], LEVEL_COLUMNS)
    test, X = binned_rows(prepared, bins, "test")
    observed = Observed.of(test.y, X.index, test.groups, None)
    examiner = Examiner.of(with_point(X, test.point), observed.clusters, seed)
    records = []
    for level, bounds in levels:
        alpha = float(1 - exact(level))
        outcomes = Outcomes(observed, totals_in(bounds, "lower"), totals_in(bounds, "upper"))
        evidence, segments = examiner.examine(outcomes, None, alpha, SIGNIFICANCE / len(levels))
        misses = {"misses": np.sum(~outcomes.covered), "expected_misses": alpha * len(test)}
        segment = str(segments[0].rule) if segments else None
        records.append(
            {
                "level": level,
                **summarise(outcomes, alpha),
                **misses,
                **asdict(evidence),
                "segment": segment,
            }
        )
    return typed(records, LEVEL_COLUMNS)
