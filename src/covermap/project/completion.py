"""A refresh of format 1 lacks some entries that quotes and the monitor read.

They are made from its stored book, with no trend, so that its quotes stay what they were.
"""

from typing import Any

from covermap.pipelines.forecast.nodes import fit_distribution, fit_totals
from covermap.runs.run import Run
from covermap.trend.model import Trend


def lacking_entries(refresh: Run) -> dict[str, Any]:
    if refresh.manifest["format_version"] > 1:
        return {}
    book = refresh["prepared_book"], refresh["feature_bins"], refresh["book_schema"], Trend()
    seed = refresh.manifest["settings"]["seed"]
    return {
        "quoting_predictor": refresh["chosen_predictor"],
        "quoting_trend": Trend(),
        "distribution_model": fit_distribution(*book, {}, seed),
        "totals_model": fit_totals(*book, seed),
    }
