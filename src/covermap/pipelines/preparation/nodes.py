"""From the book as it arrives to rows with predictions."""

from typing import Any

import pandas as pd

from covermap import book
from covermap.book import BookSchema, BookSettings, SplitSettings
from covermap.book.seen_outcomes import refuse_seen_outcomes
from covermap.book.table import CROSS_FITTED
from covermap.features.encoding import Encoder
from covermap.pipelines.binned import add_bins


def clean(raw: pd.DataFrame, roles: BookSettings, split: SplitSettings) -> dict[str, Any]:
    cleaned = book.clean_book(raw, roles, split)
    return {
        "fingerprint": book.fingerprint(raw),
        "table": cleaned.table,
        "excluded": cleaned.excluded_rows,
        "quality": cleaned.quality,
        "schema": cleaned.schema,
        "notes": cleaned.notes,
    }


def split(
    clean_book: pd.DataFrame, schema: BookSchema, settings: SplitSettings, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    result = book.split_book(clean_book, settings, seed=seed)
    refuse_seen_outcomes(book.rows_of(result.table, "calibration", "test"), schema)
    return result.table.filter(["row", "part", CROSS_FITTED]), result.summary, result.notes


def predict(
    clean_book: pd.DataFrame, parts: pd.DataFrame, schema: BookSchema, seed: int
) -> tuple[pd.DataFrame, Encoder, book.BaseModels]:
    fitted = book.fit_base_models(clean_book.assign(**parts.drop(columns="row")), schema, seed=seed)
    return *add_bins(fitted.table), fitted.models


def diagnose(prepared: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    diagnostics = book.model_diagnostics(prepared)
    return diagnostics.summary, diagnostics.lift


def find_ranges(prepared: pd.DataFrame) -> dict[str, list[float]]:
    """Each model's least and greatest prediction, by which quotes know an unfamiliar one."""
    predictions = book.rows_of(prepared).predictions
    return {model: [float(own.min()), float(own.max())] for model, own in predictions.items()}


def describe_population(
    prepared: pd.DataFrame,
) -> tuple[pd.DataFrame, dict[str, Any], pd.DataFrame]:
    drift = book.detect_drift(prepared)
    verdict = {"in_doubt": bool(drift.in_doubt), "sentence": drift.sentence}
    return drift.table, verdict, book.population_profile(prepared)
