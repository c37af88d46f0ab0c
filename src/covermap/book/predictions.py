"""Give every row of a book its predictions: the user's own, or the base models'."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from covermap.book.schema import BookSchema
from covermap.book.table import PREDICTION, Rows, is_in, rows_of
from covermap.learners.boosting import MAX_ROWS
from covermap.models.base_models import (
    FITTED_NAMES,
    FOLDS,
    MAX_ROWS_IN_A_FOLD,
    STREAM,
    BaseModels,
    TrainingSet,
)
from covermap.utils.arrays import Floats
from covermap.utils.errors import InputError
from covermap.utils.folds import split
from covermap.utils.parallel import parallel_map


@dataclass(frozen=True, eq=False)
class PredictedBook:
    """The prepared book, and the models behind its predictions."""

    table: pd.DataFrame
    models: BaseModels


def fit_base_models(table: pd.DataFrame, schema: BookSchema, *, seed: int = 0) -> PredictedBook:
    """Give every row its predictions. No row's prediction has seen that row's outcome or id."""
    if schema.predictions:
        return PredictedBook(table, BaseModels(list(schema.predictions), []))
    training = _training(rows_of(table, "training"), schema, seed)
    folds = split(training.clusters, [1] * FOLDS, [seed, STREAM])

    def fit(fold: int) -> tuple[BaseModels, Floats]:
        max_rows = MAX_ROWS if fold < 0 else MAX_ROWS_IN_A_FOLD
        models = training.fit(np.flatnonzero(folds != fold), max_rows)
        return models, models.rates(training.X.take(folds == fold))

    # No row is in fold -1, so its models learn from all.
    (models, _), *by_fold = parallel_map(fit, range(-1, FOLDS))
    is_training = is_in(table, "training")
    others = Rows(table, np.flatnonzero(~is_training))
    totals = np.empty((len(FITTED_NAMES), len(table)))
    totals[:, ~is_training] = list(models.predict(others.X, others.exposure).values())
    for fold, (_, rates) in enumerate(by_fold):
        held_out = folds == fold
        totals[:, np.flatnonzero(is_training)[held_out]] = rates * training.weight[held_out]
    columns = {PREDICTION + name: own for name, own in zip(FITTED_NAMES, totals, strict=True)}
    return PredictedBook(table.assign(**columns), models)


def refit_base_models(rows: Rows, schema: BookSchema, *, seed: int = 0) -> BaseModels:
    """LightGBM and the GLM, fitted on just these rows."""
    return _training(rows, schema, seed).fit(np.arange(len(rows)), MAX_ROWS)


def _training(rows: Rows, schema: BookSchema, seed: int) -> TrainingSet:
    if schema.kind != "real" and not np.any(rows.y > 0):
        raise InputError(
            f"No training row has a positive {schema.target!r}, so no model can be fitted. "
            f"Use a larger book, or name your own book.predictions."
        )
    # A row that was drawn twice is still one policy.
    clusters = rows.row if rows.groups is None else rows.groups
    return TrainingSet.of(
        rows.X[schema.features], rows.y, rows.exposure, clusters, schema.kind, seed
    )


def out_of_sample_parts(prepared: pd.DataFrame, schema: BookSchema) -> list[str]:
    """The parts whose predictions never saw their outcomes.

    The user's own model has probably seen the rows that their split calls training, unless
    book.trained_on says which it saw.
    """
    in_doubt = schema.predictions and "given_part" in prepared and "trained_on" not in prepared
    return ["calibration", "test"] if in_doubt else ["training", "calibration", "test"]
