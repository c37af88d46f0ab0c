"""Nothing is refitted: each policy is judged against the quote that the refresh would give it."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from covermap.assessment.model import CoverageModel
from covermap.book import BaseModels, BookSchema, ReadingSettings, rows_of
from covermap.book.table import whole_book
from covermap.comparison import Comparison, SoleModel
from covermap.distribution.calibrated import DistributionModel
from covermap.features.encoding import Encoder
from covermap.intervals import IntervalPredictor
from covermap.monitoring.monitor import Monitor
from covermap.monitoring.seasons import Seasons
from covermap.monitoring.settings import MonitorSettings
from covermap.monitoring.verdict import judge
from covermap.monitoring.watchlist import Watchlist
from covermap.pipelines.forecast.nodes import MAX_CORRECTING_ROWS
from covermap.quoting.pricer import Pricer
from covermap.quoting.settings import QuoteSettings
from covermap.totals.model import TotalsModel
from covermap.trend.model import Trend


def check_outcomes(
    batches: Iterable[pd.DataFrame] | pd.DataFrame,
    schema: BookSchema,
    models: BaseModels,
    bins: Encoder,
    ranges: dict[str, list[float]],
    predictor: IntervalPredictor,
    trend: Trend,
    reading: ReadingSettings,
    quote: QuoteSettings,
    settings: MonitorSettings,
    prepared: pd.DataFrame,
    profile: pd.DataFrame,
    coverage_models: dict[str, CoverageModel],
    comparison: Comparison | SoleModel,
    distribution: DistributionModel,
    totals: TotalsModel,
) -> dict[str, Any]:
    pricer = Pricer(schema, models, bins, ranges, predictor, trend, reading, quote.as_at)
    book = whole_book(prepared)
    groups = [] if book.by is None else Encoder.learn(book.by).features
    watched = Encoder([*bins.features, *(own for own in groups if own.name not in bins.names)])
    watchlist = Watchlist.of(watched, coverage_models[predictor.method].rules)
    seasons = Seasons.of(rows_of(prepared), trend, schema.kind)
    monitor = Monitor(pricer, distribution, comparison, watchlist, seasons, profile, book, settings)
    n_calibrating = min(len(rows_of(prepared, "calibration")), MAX_CORRECTING_ROWS)
    return judge(monitor, monitor.count(batches), n_calibrating, totals.design_effect)


def write_page(monitoring: dict[str, Any], by_month: pd.DataFrame, by_segment: pd.DataFrame) -> str:
    from covermap.report.monitor_page import monitor_page  # so that other runs do not wait for it

    return monitor_page(monitoring, by_month, by_segment)
