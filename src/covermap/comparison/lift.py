"""The double-lift table: which model follows the outcomes where two disagree."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.comparison.inputs import ComparedRows, Predictions, model_names
from covermap.features.bands import quantile_bands
from covermap.features.encoding import as_features, index_of
from covermap.stats.clustered import cluster_totals
from covermap.stats.large_losses import LargeLosses
from covermap.stats.losses import Loss
from covermap.stats.mean_bounds import MIN_CLAIMS, count_claims, estimate_mean, shocks
from covermap.stats.ratios import Experience
from covermap.stats.target import TargetKind, kind_for
from covermap.utils.arrays import Bools
from covermap.utils.display import MIN_SHOWN, typed

MAX_BANDS = 10
COLUMNS: dict[str, Any] = {
    **{"challenger": str, "sorted_by": str, "band": int, "n": int},
    **dict.fromkeys(["ratio", "champion_mean", "challenger_mean"], float),
    **dict.fromkeys(["actual", "actual_low", "actual_high"], float),
    **dict.fromkeys(["capped_actual", "capped_low", "capped_high"], float),
}


def double_lift(
    y: ArrayLike,
    predictions: Predictions,
    *,
    groups: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    kind: TargetKind | None = None,
    cap: float | None = None,
) -> pd.DataFrame:
    """Mean outcome and predictions by tenth of each challenger's ratio to the champion.

    Where a prediction is not above zero, the difference sorts the rows instead. Tied rows share
    a band. The 95% bounds on `actual` are missing if the book has too few claims to give any.
    `capped_actual` has the large losses capped and loaded, as in `review_prices`, and so narrower
    bounds. With one model the table is empty.
    """
    if len(model_names(predictions, 1)) == 1:
        return typed([], COLUMNS)
    names = model_names(predictions)
    no_features = as_features(pd.DataFrame(index=index_of(y)))
    rows = ComparedRows.checked(
        no_features, y, predictions, groups, names, Loss.named("squared"), weights
    )
    champion, records = rows.predictions[0], []
    kind = kind_for(rows.y, kind)
    loaded = LargeLosses.of(rows.y * rows.weights, champion * rows.weights, kind, cap).loaded
    experience = Experience.of(loaded, champion * rows.weights, kind, rows.repeats)
    count = min(max(len(rows) // (4 * MIN_SHOWN), 1), MAX_BANDS)
    for name, challenger in zip(names[1:], rows.predictions[1:], strict=True):
        positive = min(champion.min(), challenger.min()) > 0
        lead = challenger / champion if positive else challenger - champion
        lead = np.round(lead / (np.abs(lead).mean() or 1), 9)  # or rounding would split a tie
        bands = quantile_bands(lead, count).codes
        totals = experience.by(bands, bands.max() + 1)
        capped = np.array([totals.actual, *totals.total_bounds()])
        for order, band in enumerate(np.flatnonzero(np.bincount(bands) >= MIN_SHOWN), start=1):
            inside = bands == band
            ours, theirs = (
                np.average(own[inside], weights=rows.weights[inside])
                for own in (challenger, champion)
            )
            means = ours / theirs if positive else np.nan, theirs, ours
            capped_means = capped[:, band] / rows.weights[inside].sum()
            place = name, "ratio" if positive else "difference", order, inside.sum()
            records.append((*place, *means, *_actual(rows, inside), *capped_means))
    return typed(records, COLUMNS)


def _actual(rows: ComparedRows, inside: Bools) -> tuple[float, float, float]:
    totals = rows.y * rows.weights / rows.weights[inside].mean()
    y = totals[inside]
    claims = count_claims(rows.y, rows.clusters)
    if claims < MIN_CLAIMS:
        return float(y.mean()), np.nan, np.nan
    extremes = shocks(cluster_totals(totals, rows.clusters), claims, float(inside.mean()))
    actual = estimate_mean(y, rows.clusters[inside], *extremes)
    return actual.mean, actual.low, actual.high
