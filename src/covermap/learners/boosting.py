"""LightGBM on binned features, stopped early, and stored in its text format."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from covermap.features.encoding import Category, Features
from covermap.utils.arrays import Bools, Floats, Ints
from covermap.utils.folds import sample, split
from covermap.utils.state import storable

if TYPE_CHECKING:
    import lightgbm

MAX_FOLD_ROUNDS, FOLD_PATIENCE = (
    500,
    12,
)  # the mean of several folds is smooth, so little patience is needed
MAX_ROWS = 200_000  # bounds the time of one fit
# Small trees and a ridge, since outcomes are mostly noise.
DEFAULTS = {
    "learning_rate": 0.1,
    "num_leaves": 8,
    "min_data_in_leaf": 40,
    "lambda_l2": 5.0,
    "min_data_in_bin": 1,
    "zero_as_missing": True,  # bin 0
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,  # parallel_map spreads whole fits over the cores
    "verbosity": -1,
}


@storable("trees")
@dataclass(frozen=True, eq=False)
class Trees:
    """A fitted booster."""

    text: str

    @cached_property
    def booster(self) -> lightgbm.Booster:
        import lightgbm  # slow to import, and not every caller needs it

        return lightgbm.Booster(model_str=self.text)

    def predict(self, X: Features) -> Floats:
        """The raw score, on the link scale and without any offset."""
        if not len(X):
            return np.zeros(0)
        bins = np.ascontiguousarray(X.bins, dtype=np.float32)
        return np.asarray(self.booster.predict(bins, raw_score=True, num_threads=1))


def held_out_rows(clusters: Ints, seed: int) -> Bools:
    """The fifth of the clusters on which `boost` stops early."""
    return np.asarray(split(clusters, [4, 1], seed) == 1)


def boost(
    X: Features,
    target: Floats,
    *,
    weight: Floats | None = None,
    offset: Floats | None = None,
    clusters: Ints | None = None,
    seed: int = 0,
    rounds: int = 300,
    patience: int = 10,
    max_rows: int = MAX_ROWS,
    **parameters: Any,
) -> Trees:
    """Fit trees on four fifths of the clusters, for as long as they improve on the rest.

    `parameters` go to LightGBM, `objective` among them. At most `max_rows` rows are used.
    """
    import lightgbm

    rows = sample(np.arange(len(X)), max_rows, seed)
    held_out = held_out_rows(rows if clusters is None else clusters[rows], seed)
    parameters = {**DEFAULTS, "seed": seed, **parameters}

    def dataset(part: Ints, reference: lightgbm.Dataset | None) -> lightgbm.Dataset:
        return lightgbm.Dataset(
            X.take(part).bins.astype(np.float32),
            target[part],
            weight=None if weight is None else weight[part],
            init_score=None if offset is None else offset[part],
            categorical_feature=_categories(X),
            reference=reference,
            params=parameters,
        )

    training = dataset(rows[~held_out], None)
    booster = lightgbm.train(
        parameters,
        training,
        rounds if held_out.any() else 1,
        valid_sets=[dataset(rows[held_out], training) if held_out.any() else training],
        callbacks=[lightgbm.early_stopping(patience, verbose=False)] if held_out.any() else [],
    )
    return Trees(booster.model_to_string())


def boost_by_folds(
    X: Features, target: Floats, weight: Floats, fold: Ints, seed: int, **parameters: Any
) -> tuple[Trees, Floats]:
    """Least squares trees on all the rows, and each row's prediction from the other folds.

    The folds' models grow together and stop together, which sets the size of the whole one.
    """
    import lightgbm

    parameters = {
        **DEFAULTS,
        "seed": seed,
        "objective": "l2",
        "boost_from_average": False,
        **parameters,
    }
    bins = np.ascontiguousarray(X.bins, dtype=np.float32)
    data = lightgbm.Dataset(
        bins,
        target,
        weight=weight,
        categorical_feature=_categories(X),
        params=parameters,
        free_raw_data=False,
    )
    folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
    stop = lightgbm.early_stopping(FOLD_PATIENCE, verbose=False)
    found: Any = lightgbm.cv(
        parameters, data, MAX_FOLD_ROUNDS, folds, callbacks=[stop], return_cvbooster=True
    )["cvbooster"]
    out_of_fold = np.empty(len(X))
    for (_, rows), booster in zip(folds, found.boosters, strict=True):
        out_of_fold[rows] = booster.predict(
            bins[rows], num_iteration=found.best_iteration, num_threads=1
        )
    return Trees(
        lightgbm.train(parameters, data, found.best_iteration).model_to_string()
    ), out_of_fold


def _categories(X: Features) -> list[int]:
    return [j for j, feature in enumerate(X.encoder.features) if isinstance(feature, Category)]
