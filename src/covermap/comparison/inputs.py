"""The rows and predictions that a comparison is given, checked once."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.features.encoding import Features
from covermap.stats.losses import Loss
from covermap.utils.arrays import (
    Bools,
    Floats,
    Ints,
    as_floats,
    as_positive,
    in_pandas,
    refuse_rows,
)
from covermap.utils.errors import InputError
from covermap.utils.folds import as_clusters, repeated

type Predictions = Mapping[Any, ArrayLike] | pd.DataFrame
MAX_MODELS = 20  # every pair is compared
SAME = 1e-9  # relative difference under which two predictions are one, bar rounding
CHAMPION, NOBODY = 0, -1


def model_names(predictions: Predictions, least: int = 2) -> list[str]:
    """The models' names, the champion first."""
    predictions = in_pandas(predictions)
    if not isinstance(predictions, Mapping | pd.DataFrame):
        raise InputError("Give the predictions by name, such as {'current': a, 'proposed': b}.")
    names = [str(name) for name in predictions]
    if not least <= len(set(names)) == len(names) <= MAX_MODELS:
        raise InputError(f"Give {least} to {MAX_MODELS} models with distinct names; got {names}.")
    return names


def as_predictions(predictions: Predictions, models: list[str], index: pd.Index) -> Floats:
    """One row for each model, matched by name. Predictions equal but for rounding become equal."""
    predictions = in_pandas(predictions)
    given = dict(zip(model_names(predictions, 1), predictions, strict=True))
    if absent := [name for name in models if name not in given]:
        raise InputError(f"No predictions for {absent}. Supply every model that was compared.")
    table = np.array(
        [as_floats(f"The prediction of {m!r}", predictions[given[m]], index) for m in models]
    )
    for first, second in combinations(table, 2):
        np.copyto(second, first, where=np.abs(second - first) <= SAME * np.abs(first))
    return table


def of_model(table: Floats, model: Ints) -> Floats:
    """For each row, the chosen model's entry in a table with models on its first axis."""
    return table[model, np.arange(len(model))]


def named(codes: Ints, names: list[str]) -> pd.Series:
    """The name at each code, or missing for NOBODY. The type is text even if all are missing."""
    return pd.Series(pd.Series(names, dtype=str).array.take(codes, allow_fill=True))


def coded(column: pd.Series, names: list[str]) -> Ints:
    """The inverse of `named`."""
    codes, found = pd.factorize(column)
    return np.array([*map(names.index, found), NOBODY])[codes]


@dataclass(frozen=True, eq=False)
class ComparedRows:
    """Rows with outcomes. `predictions` has one row for each model."""

    X: Features
    y: Floats
    predictions: Floats
    clusters: Ints
    weights: Floats  # with a mean of 1

    @classmethod
    def checked(
        cls,
        X: Features,
        y: ArrayLike,
        predictions: Predictions,
        groups: ArrayLike | None,
        models: list[str],
        loss: Loss,
        weights: ArrayLike | None = None,
    ) -> ComparedRows:
        if not len(X):
            raise InputError("X has no rows.")
        outcomes = as_floats("y", y, X.index)
        loss.check_outcomes(outcomes)
        table = as_predictions(predictions, models, X.index)
        for name, values in zip(models, table, strict=True):
            problem = f"The {loss.name} loss needs predictions above zero, but {name!r} is not"
            refuse_rows(loss.undefined(values), problem, "Correct them, or use the squared loss.")
        sizes = np.ones(len(X)) if weights is None else as_positive("weights", weights, X.index)
        return cls(X, outcomes, table, as_clusters(groups, X.index), sizes / sizes.mean())

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def repeats(self) -> Ints | None:
        """The clusters, or None where no id repeats."""
        return repeated(self.clusters, np.arange(len(self)))

    def take(self, rows: Ints | Bools) -> ComparedRows:
        predictions = np.ascontiguousarray(self.predictions[:, rows])
        return ComparedRows(
            self.X.take(rows), self.y[rows], predictions, self.clusters[rows], self.weights[rows]
        )
