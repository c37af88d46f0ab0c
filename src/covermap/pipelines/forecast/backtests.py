"""How the totals, and the intervals with and without the trend, would have fared."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from covermap.book.levelling import dated_rows, is_mature, years_of
from covermap.book.predictions import out_of_sample_parts
from covermap.book.schema import BookSchema
from covermap.book.table import CROSS_FITTED, is_in
from covermap.comparison import Comparison, SoleModel
from covermap.comparison.certificate.rates import sole_best
from covermap.comparison.inputs import NOBODY
from covermap.features.encoding import Encoder
from covermap.intervals import IntervalPredictor, Policies
from covermap.pipelines.binned import binned_rows, compared_rows
from covermap.pipelines.forecast.nodes import totals_from
from covermap.pipelines.local_comparison.nodes import certificate_for
from covermap.pipelines.local_comparison.settings import ComparisonSettings
from covermap.totals.backtest import GROUP_COLUMNS, summarise_groups, try_groups
from covermap.trend.estimation import estimate_trend
from covermap.trend.model import Index, Trend
from covermap.utils.arrays import Bools
from covermap.utils.display import typed
from covermap.utils.folds import as_clusters, sample, split
from covermap.utils.parallel import parallel_map

MAX_ROWS = 20_000  # behind the periods, which fixes each one's coverage within a point or so
MAX_TOTALS_ROWS = 200_000  # for the model that is tested: ten times the largest group that it meets
MAX_TREND_ROWS = 50_000
MAX_PERIODS = 4  # the latest; each takes its own trend and certificate
MIN_IN_A_PERIOD = 50  # rows. Fewer would fix its coverage only within ten points
MIN_EARLIER = 100  # rows to calibrate on
YEARS_FROM = 2.5  # a book with a longer span goes by years, and a shorter one by quarters
PERIOD_COLUMNS: dict[str, Any] = {
    **{"period": str, "n": int, "trend": float},
    **dict.fromkeys(["coverage_without_trend", "coverage_with_trend"], float),
    **dict.fromkeys(["false_winners_without_trend", "false_winners_with_trend"], float),
}


def backtest_totals(
    prepared: pd.DataFrame, bins: Encoder, schema: BookSchema, trend: Trend, seed: int
) -> pd.DataFrame:
    """A model of the other rows meets groups of test rows.

    A small book's halves test each other.
    """
    test, X = binned_rows(prepared, bins, "test")
    if CROSS_FITTED in prepared:
        half = split(as_clusters(test.groups, X.index), [1, 1], seed) == 1
        trials = [((test.take(~own), X.take(~own)), own) for own in (half, ~half)]
    else:
        others = np.flatnonzero(is_in(prepared, *out_of_sample_parts(prepared, schema)[:-1]))
        earlier = prepared.iloc[sample(others, MAX_TOTALS_ROWS, seed)]
        trials = [(binned_rows(earlier, bins), np.ones(len(test), bool))]
    tables = [typed([], GROUP_COLUMNS)]
    for known, unseen in trials:
        model = totals_from(*known, schema, trend, seed)
        unseen = unseen & is_mature(test, trend)
        if model.law and unseen.any():
            rows, own = test.take(unseen), X.take(unseen)
            index = trend.at(years_of(rows))
            terms = model.terms(own, rows.point, index.frequency, index.severity)
            tables.append(try_groups(model, own, rows.y, rows.point, terms))
    return summarise_groups(pd.concat(tables))


def backtest_periods(
    prepared: pd.DataFrame,
    bins: Encoder,
    schema: BookSchema,
    chosen: IntervalPredictor,
    comparison: Comparison | SoleModel,
    setting: Any,  # a TrendSetting; Kedro would print a warning about a union
    options: ComparisonSettings,
    seed: int,
) -> pd.DataFrame:
    """Rolling origin: each period is quoted from a trend and a calibration on the rows before it.

    The method keeps the shape that it learnt from the training rows, which are left out here.
    """
    if "date" not in prepared or prepared["date"].isna().all():
        return typed([], PERIOD_COLUMNS)
    history = dated_rows(*binned_rows(prepared, bins, *out_of_sample_parts(prepared, schema)))
    history = history.take(sample(np.arange(len(history.y)), MAX_TREND_ROWS, seed))
    rows, X = binned_rows(prepared, bins, "calibration", "test")
    if CROSS_FITTED not in prepared:
        places = sample(np.arange(len(rows)), MAX_ROWS, seed)
        rows, X = rows.take(places), X.take(places)
    assert rows.date is not None
    years, level = years_of(rows), chosen.levels_for(rows.y)[0]
    span = np.nanmax(history.years) - np.nanmin(history.years)
    periods = rows.date.dt.to_period("Y" if span > YEARS_FROM else "Q")
    as_given = level.method.prepare(Policies(X, rows.point), level.alpha)

    def coverage(index: Index, earlier: Bools, now: Bools) -> float:
        ready = as_given
        if (index.point != 1).any():
            ready = level.method.prepare(Policies(X, rows.point * index.point), level.alpha)
        scores = level.scores(ready[earlier], (rows.y / index.outcome)[earlier])
        lower, upper = index.carried(*level.bounds(ready, level.threshold(ready[earlier], scores)))
        return float(((lower <= rows.y) & (rows.y <= upper))[now].mean())

    def false_winners(index: Index, earlier: Bools, now: Bools) -> float:
        if isinstance(comparison, SoleModel):
            return np.nan
        loss, alpha = comparison.loss, comparison.alpha
        compared = replace(compared_rows(rows, X, loss), y=rows.y / index.total)
        certificate = certificate_for(
            compared.take(earlier), loss, schema.kind, options, alpha, seed
        )
        new = compared.take(now)
        winner = certificate(new.X, new.predictions).winner(alpha)
        return float(
            np.mean((winner != NOBODY) & (winner != sole_best(loss(new.y, new.predictions))))
        )

    def try_period(period: pd.Period) -> tuple[Any, ...]:
        now = (periods == period).to_numpy()
        start = years[now].min()
        earlier = years < start
        trend = estimate_trend(history.take(history.years < start), schema.kind, setting)
        trends = [Trend(), *[replace(trend, middle=float(np.nanmean(years)))] * trend.is_applied]
        covered = [coverage(own.at(years), earlier, now) for own in trends]
        wrong = [false_winners(own.at(years), earlier, now) for own in trends]
        return (
            str(period),
            now.sum(),
            trend.describe()["applied"],
            covered[0],
            covered[-1],
            wrong[0],
            wrong[-1],
        )

    sizes = periods.value_counts().sort_index()
    clusters = as_clusters(rows.groups, X.index)
    usable = [
        period
        for period in sizes.index[sizes >= MIN_IN_A_PERIOD][-MAX_PERIODS:]
        if len(np.unique(clusters[periods < period])) >= MIN_EARLIER
    ]
    return typed(parallel_map(try_period, usable), PERIOD_COLUMNS)
