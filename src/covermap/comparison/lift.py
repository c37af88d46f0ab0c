"""The double-lift table: which model follows the outcomes where two disagree."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.comparison.inputs import Observed, Predictions, model_names
from covermap.comparison.losses import Loss
from covermap.comparison.mean_bounds import (
    FEWEST_CLAIMS,
    cluster_totals,
    count_claims,
    estimate_mean,
    shocks,
)
from covermap.core.arrays import Bools
from covermap.core.bands import quantile_bands
from covermap.core.display import FEWEST_SHOWN, typed
from covermap.core.features import as_features, index_of

MOST_BANDS = 10
COLUMNS: dict[str, Any] = {
    **{"challenger": str, "sorted_by": str, "band": int, "n": int},
    **dict.fromkeys(["ratio", "champion_mean", "challenger_mean"], float),
    **dict.fromkeys(["actual", "actual_low", "actual_high"], float),
}


def double_lift(
    y: ArrayLike, predictions: Predictions, *, groups: ArrayLike | None = None
) -> pd.DataFrame:
    """Mean outcome and predictions by tenth of each challenger's ratio to the champion.

    Where a prediction is not above zero, the difference sorts the rows instead. Tied rows share
    a band. The 95% bounds on `actual` are missing if the book has too few claims to give any.
    With one model the table is empty.
    """
    if len(list(predictions)) == 1:
        return typed([], COLUMNS)
    names = model_names(predictions)
    no_features = as_features(pd.DataFrame(index=index_of(y)))
    rows = Observed.checked(no_features, y, predictions, groups, names, Loss.named("squared"))
    champion, records = rows.predictions[0], []
    count = min(max(len(rows) // (4 * FEWEST_SHOWN), 1), MOST_BANDS)
    for name, challenger in zip(names[1:], rows.predictions[1:], strict=True):
        positive = min(champion.min(), challenger.min()) > 0
        lead = challenger / champion if positive else challenger - champion
        lead = np.round(lead / (np.abs(lead).mean() or 1), 9)  # or rounding would split a tie
        bands = quantile_bands(lead, count).codes
        for order, band in enumerate(np.flatnonzero(np.bincount(bands) >= FEWEST_SHOWN), start=1):
            inside = bands == band
            ours, theirs = challenger[inside].mean(), champion[inside].mean()
            means = ours / theirs if positive else np.nan, theirs, ours
            place = name, "ratio" if positive else "difference", order, inside.sum()
            records.append((*place, *means, *_actual(rows, inside)))
    return typed(records, COLUMNS)


def _actual(rows: Observed, inside: Bools) -> tuple[float, float, float]:
    y, claims = rows.y[inside], count_claims(rows.y, rows.clusters)
    if claims < FEWEST_CLAIMS:
        return float(y.mean()), np.nan, np.nan
    extremes = shocks(cluster_totals(rows.y, rows.clusters), claims, float(inside.mean()))
    actual = estimate_mean(y, rows.clusters[inside], *extremes)
    return actual.mean, actual.low, actual.high
