"""Actual over expected for each model, by every factor and group. Nothing here is searched for."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from covermap.features.bands import every_grouping, quantile_bands
from covermap.pricing.rows import PricedRows
from covermap.stats.clustered import cluster_totals, safe_ratio
from covermap.stats.mean_bounds import MIN_CLAIMS, count_claims, estimate_mean, shocks
from covermap.utils.arrays import Floats, Ints
from covermap.utils.display import typed
from covermap.utils.parallel import parallel_map

MATERIAL_LEVEL = 0.02  # a level that is off by less is not worth rebasing
LEVEL_COLUMNS = {
    "model": str,
    "n": int,
    **dict.fromkeys(["actual", "expected", "actual_over_expected", "ae_low", "ae_high"], float),
    **dict.fromkeys(["shortfall", "loss_ratio", "expected_loss_ratio"], float),
    "rebase": bool,
}


def price_tables(book: PricedRows) -> pd.DataFrame:
    """A row for each model, variable and level: as priced, then capped, then also rebased."""
    by_model = parallel_map(lambda model: list(_parts(book, model)), range(len(book.models)))
    parts = [part for own in by_model for part in own]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return pd.DataFrame(columns).query("n > 0").reset_index(drop=True)


def _parts(book: PricedRows, model: int) -> Iterator[dict[str, Any]]:
    """One model's columns, variable by variable."""
    rows, priced = book.rows, book.rows.predictions[model]
    exposure = np.full(len(rows), np.nan) if book.exposure is None else book.exposure
    uncapped, capped = (book.experience(y, priced) for y in (rows.y, book.large.loaded))
    rebased = replace(capped, expected=book.shapes[model])
    rates = quantile_bands(priced if book.exposure is None else priced / exposure)
    groupings = chain([("prediction", "prediction", rates)], every_grouping(rows.X, book.by))
    for table, variable, bands in groupings:
        codes, size = bands.codes, len(bands.labels)
        raw, loaded = uncapped.by(codes, size), capped.by(codes, size)
        names = {"model": book.models[model], "table": table, "variable": variable}
        yield {
            **{name: [value] * size for name, value in names.items()},
            "level": bands.labels,
            "order": np.arange(size),
            "n": np.bincount(codes, minlength=size),
            "exposure": np.bincount(codes, exposure, size),
            "actual": raw.actual,
            "expected": raw.expected,
            "shortfall": raw.actual - raw.expected,
            **raw.columns("actual_over_expected", "ae"),
            "capped_actual": loaded.actual,
            **loaded.columns("capped_ae", "capped"),
            **rebased.by(codes, size).against_the_rest().columns("rebased_ae", "rebased"),
            **loss_ratios(book, priced, codes, size),
        }


def loss_ratios(book: PricedRows, priced: Floats, group: Ints, groups: int) -> dict[str, Floats]:
    """The premium, and the actual and expected outcomes over it, on the rows that have one."""
    if book.premium is None:
        names = ["premium", "loss_ratio", "expected_loss_ratio"]
        return dict.fromkeys(names, np.full(groups, np.nan))
    known = ~np.isnan(book.premium)
    premium, actual, expected = (
        np.bincount(group[known], values[known], groups).astype(float)
        for values in (book.premium, book.rows.y, priced)
    )
    return {
        "premium": premium,
        "loss_ratio": safe_ratio(actual, premium, np.nan),
        "expected_loss_ratio": safe_ratio(expected, premium, np.nan),
    }


def price_levels(book: PricedRows) -> pd.DataFrame:
    """Each model over the whole book, uncapped. The bounds allow for a large loss not yet seen."""
    rows, records = book.rows, []
    claims = count_claims(rows.y, rows.clusters)
    whole = np.zeros(len(rows), np.intp)
    for model, priced, shape in zip(book.models, rows.predictions, book.shapes, strict=True):
        actual, expected = rows.y.sum(), priced.sum()
        margins = np.array([-np.inf, np.inf])
        if claims >= MIN_CLAIMS:
            residuals = rows.y - shape
            extremes = shocks(cluster_totals(residuals, rows.clusters), claims)
            error = estimate_mean(residuals, rows.clusters, *extremes)
            margins = len(rows) * np.array([error.low, error.high])
        low, high = actual + margins
        size = np.abs(priced).sum()
        ratios = np.array([actual, low, high]) / (expected if expected > 0.5 * size else np.nan)
        is_off = not low <= expected <= high and abs(actual - expected) > MATERIAL_LEVEL * size
        _, *against_premium = (own[0] for own in loss_ratios(book, priced, whole, 1).values())
        records.append(
            (
                model,
                len(rows),
                actual,
                expected,
                *ratios,
                actual - expected,
                *against_premium,
                is_off,
            )
        )
    return typed(records, LEVEL_COLUMNS)
