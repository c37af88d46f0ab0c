"""The choice is made on the calibration pool, so the test rows can check it."""

from typing import Any

import pandas as pd

from covermap.book.levelling import levelled
from covermap.book.schema import BookSchema
from covermap.features.encoding import Encoder
from covermap.intervals import IntervalPredictor
from covermap.pipelines.binned import binned_rows
from covermap.pipelines.cc_select.settings import SelectionSettings
from covermap.selection import cc_select
from covermap.trend.model import Trend


def choose_method(
    prepared: pd.DataFrame,
    bins: Encoder,
    schema: BookSchema,
    trend: Trend,
    fitted: dict[str, IntervalPredictor],
    settings: SelectionSettings,
    estimator: str,
    alpha: float,
    gamma: float,
    seed: int,
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any], IntervalPredictor]:
    pool, X = binned_rows(levelled(prepared, trend), bins, "calibration")
    choice = cc_select(
        X,
        pool.y,
        pool.point,
        methods=list(fitted.values()),
        alpha=alpha,
        gamma=gamma,
        groups=pool.groups,
        kind=schema.kind,
        estimator=estimator,
        n_splits=settings.n_splits,
        under_weight=settings.under_weight,
        seed=seed,
    )
    selection = {"best": choice.best, "left_out": choice.left_out, "notes": choice.notes}
    return choice.ranking, choice.splits, selection, choice.predictor
