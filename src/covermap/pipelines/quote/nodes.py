"""Each batch of new policies is quoted alone, so no answer depends on the rows around it."""

from collections.abc import Iterable, Iterator

import pandas as pd

from covermap.assessment.model import CoverageModel
from covermap.book import BaseModels, BookSchema, ReadingSettings
from covermap.comparison import Comparison, SoleModel
from covermap.distribution.calibrated import DistributionModel
from covermap.features.encoding import Encoder
from covermap.intervals import IntervalPredictor
from covermap.quoting.batches import map_batches, unzip
from covermap.quoting.group_totals import GroupTotals, Sums
from covermap.quoting.pricer import Pricer
from covermap.quoting.quoter import Quoter
from covermap.quoting.settings import QuoteSettings
from covermap.totals.model import TotalsModel
from covermap.trend.model import Trend


def quote_policies(
    batches: Iterable[pd.DataFrame] | pd.DataFrame,
    schema: BookSchema,
    models: BaseModels,
    bins: Encoder,
    ranges: dict[str, list[float]],
    predictor: IntervalPredictor,
    trend: Trend,
    reading: ReadingSettings,
    settings: QuoteSettings,
    quality: pd.DataFrame,
    coverage_models: dict[str, CoverageModel],
    comparison: Comparison | SoleModel,
    distribution: DistributionModel,
    totals_model: TotalsModel,
) -> tuple[Iterator[pd.DataFrame], Iterator[pd.DataFrame]]:
    """The quotes in pieces, which are made as the dataset writes them; and then their totals.

    A catalog entry that replaces `new_policies` may give one whole table.
    """
    complete = set(quality.loc[quality["missing"] == 0, "column"])
    never_missing = [name for name in bins.names if name in complete]
    pricer = Pricer(schema, models, bins, ranges, predictor, trend, reading, settings.as_at)
    coverage = coverage_models[predictor.method]
    quoter = Quoter(pricer, never_missing, coverage, comparison, distribution, settings)
    totals = GroupTotals(totals_model, trend, settings)

    def work(raw: pd.DataFrame, first_row: int) -> tuple[pd.DataFrame, Sums]:
        batch = pricer.prepare(raw, first_row)
        return quoter.quote(batch), totals.sums(batch)

    quotes, sums = unzip(map_batches(work, batches))
    return quotes, map(totals.table, [sums])
