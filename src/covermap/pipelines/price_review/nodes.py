"""Every mature row with an out-of-sample prediction counts."""

from typing import Any

import numpy as np
import pandas as pd

from covermap.book import BookSchema
from covermap.book.levelling import years_of
from covermap.comparison import Comparison, SoleModel
from covermap.features.bands import as_groups
from covermap.features.encoding import Encoder
from covermap.pipelines.binned import compared_rows, priced_rows
from covermap.pipelines.price_review.settings import PriceSettings
from covermap.pricing.review import review_rows
from covermap.pricing.rows import PricedRows
from covermap.stats.losses import Loss
from covermap.trend.model import Trend


def review(
    prepared: pd.DataFrame,
    bins: Encoder,
    schema: BookSchema,
    trend: Trend,
    comparison: Comparison | SoleModel,
    settings: PriceSettings,
) -> dict[str, Any]:
    """The routes are the comparison's, so that the advice and the quotes agree."""
    rows, X = priced_rows(prepared, bins, schema, trend)
    book = PricedRows(
        compared_rows(rows, X, Loss.named("squared")),
        list(rows.predictions),
        schema.kind,
        rows.exposure,
        rows.premium,
        as_groups(rows.by, X.index),
        settings.cap,
        trend.at(years_of(rows)).total,
    )
    # The exposure is known only afterwards, so no tariff can be mended by it.
    factors = X.only(np.isin(bins.names, schema.features)).beside(book.by)
    routes = comparison.confirmed if isinstance(comparison, Comparison) else []
    return vars(review_rows(book, factors, settings.family_alpha, routes))
