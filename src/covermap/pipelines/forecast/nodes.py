"""What quotes rest on. The validation is over, so the newest rows may count too."""

from copy import copy

import numpy as np
import pandas as pd

from covermap.book.levelling import is_mature, levelled, years_of
from covermap.book.schema import BookSchema
from covermap.book.splits import is_out_of_time
from covermap.book.table import CROSS_FITTED, Rows
from covermap.distribution.calibrated import DistributionModel
from covermap.distribution.fitting import fit_law
from covermap.features.encoding import Encoder, Features
from covermap.intervals import CrossFittedPredictor, IntervalPredictor, Policies
from covermap.pipelines.binned import binned_rows, priced_rows
from covermap.totals.model import TotalsModel, too_few_claims
from covermap.trend.model import Trend
from covermap.utils.arrays import Bools
from covermap.utils.folds import as_clusters, sample

MIN_MATURE = 100  # rows. With fewer to calibrate on, the immature ones must serve too
MAX_CORRECTING_ROWS = 30_000  # for a distribution; more would not move its 99th percentile


def calibrating_rows(
    prepared: pd.DataFrame, bins: Encoder, trend: Trend
) -> tuple[Rows, Features, Bools]:
    """The pool, with the test rows if they come later; and which of these are mature."""
    parts = ["calibration", *["test"] * is_out_of_time(prepared)]
    rows, X = binned_rows(levelled(prepared, trend), bins, *parts)
    mature = is_mature(rows, trend)
    return rows, X, mature | (mature.sum() < MIN_MATURE)


def calibrate_for_quoting(
    prepared: pd.DataFrame, bins: Encoder, trend: Trend, chosen: IntervalPredictor
) -> IntervalPredictor:
    if trend.immature_from == np.inf and not is_out_of_time(prepared):
        return chosen
    (rows, X, mature) = calibrating_rows(prepared, bins, trend)
    predictor = copy(chosen)
    policies = Policies(X, rows.point)
    if isinstance(predictor, CrossFittedPredictor):
        predictor.set_thresholds(policies, rows.y, mature.astype(float))
    else:
        predictor.set_thresholds(policies.take(mature), rows.y[mature], None)
    return predictor


def fit_distribution(
    prepared: pd.DataFrame,
    bins: Encoder,
    schema: BookSchema,
    trend: Trend,
    fitted: dict[str, IntervalPredictor],
    seed: int,
) -> DistributionModel:
    """The law is that of the method `distributional`, where that has fitted one."""
    rows, X, mature = calibrating_rows(prepared, bins, trend)
    places = sample(np.flatnonzero(mature), MAX_CORRECTING_ROWS, seed)
    rows, X = rows.take(places), X.take(places)
    if CROSS_FITTED in prepared:
        return DistributionModel(schema.kind, seed).fit(X, rows.y, rows.point, groups=rows.groups)
    if "distributional" in fitted and (learnt := fitted["distributional"].learnt):
        law = learnt["law"]
    else:
        training, training_X = binned_rows(levelled(prepared, trend), bins, "training")
        clusters = as_clusters(training.groups, training_X.index)
        everyone = np.arange(len(training))
        law = fit_law(
            training_X, training.y, training.point, clusters, everyone, kind=schema.kind, seed=seed
        ).law
    return DistributionModel(schema.kind, seed, bins, law).calibrate(X, rows.y, rows.point)


def fit_totals(
    prepared: pd.DataFrame, bins: Encoder, schema: BookSchema, trend: Trend, seed: int
) -> TotalsModel:
    rows, X = priced_rows(prepared, bins, schema, trend)
    return totals_from(rows, X, schema, trend, seed)


def totals_from(
    rows: Rows, X: Features, schema: BookSchema, trend: Trend, seed: int
) -> TotalsModel:
    """A model of the mature rows as at the trend's middle.

    With too few claims it stays unfitted.
    """
    mature = is_mature(rows, trend)
    model = TotalsModel(seed, kind=schema.kind)
    if not mature.all():
        rows, X = rows.take(mature), X.take(mature)
    if too_few_claims(rows.y, as_clusters(rows.groups, X.index), schema.kind):
        return model
    # A claim cannot be made less frequent, so all are scaled by the rows' mean frequency index.
    index = trend.at(years_of(rows))
    scale = index.severity * (1 if schema.kind == "count" else index.frequency.mean())
    return model.fit(X, rows.y / scale, rows.point, rows.groups)
