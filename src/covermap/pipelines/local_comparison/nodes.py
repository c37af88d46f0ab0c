"""Models are compared on the calibration pool, and the test rows check the result.

A book with one model gives the same entries, with no winners and empty tables.
"""

from dataclasses import replace
from typing import Any

import pandas as pd

from covermap import comparison
from covermap.book import BookSchema, Rows, rows_of
from covermap.comparison import Comparison, SoleModel, WinnerMaps
from covermap.core.features import Encoder, Features
from covermap.core.parallel import parallel_map
from covermap.pipelines.binned import binned_rows
from covermap.pipelines.local_comparison.refits import true_law
from covermap.pipelines.local_comparison.settings import ComparisonSettings

ONE_MODEL = (
    "There is one model, so none is compared. Add a challenger under book.predictions to see "
    "where each wins."
)


def compare(
    prepared: pd.DataFrame,
    bins: Encoder,
    schema: BookSchema,
    settings: ComparisonSettings,
    alpha: float,
    seed: int,
) -> Comparison | SoleModel:
    pool, X = binned_rows(prepared, bins, "calibration")
    if len(pool.predictions) < 2:
        return SoleModel(*pool.predictions)
    loss, notes = str(settings.loss), list[str]()
    if settings.loss is None:
        book = rows_of(prepared, "calibration", "test")
        loss, notes = comparison.suited_loss(schema.kind, book.y, book.predictions)
    found = _learn(X, pool, loss, settings, alpha, seed)
    return replace(found, notes=notes + found.notes)


def evaluate(
    prepared: pd.DataFrame, schema: BookSchema, found: Comparison | SoleModel, seed: int
) -> dict[str, Any]:
    test = rows_of(prepared, "test")
    if isinstance(found, SoleModel):
        result = comparison.no_evaluation(found, test.X, test.predictions, ONE_MODEL)
    else:
        X, truth = binned_rows(prepared, found.encoder, "test")[1], true_law(schema, seed)
        result = comparison.evaluate_comparison(
            found,
            X,
            test.y,
            test.predictions,
            groups=test.groups,
            true_mean=None if truth is None else truth.mean[test.row],
        )
    return {
        "winners": result.winners.assign(row=test.row)[["row", *result.winners.columns]],
        "segments": result.segments,
        "models": result.models,
        "rates": result.rates,
        "summary": result.summary,
    }


def map_winners(
    prepared: pd.DataFrame,
    found: Comparison | SoleModel,
    winners: pd.DataFrame,
    settings: ComparisonSettings,
    seed: int,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Further seeds split the pool afresh, which shows how far the map is owed to one split."""
    if isinstance(found, SoleModel):
        return WinnerMaps.nothing()
    pool, pool_X = binned_rows(prepared, found.encoder, "calibration")
    test, test_X = binned_rows(prepared, found.encoder, "test")

    def winners_under(other_seed: int) -> pd.DataFrame:
        other = _learn(pool_X, pool, found.loss.name, settings, found.alpha, other_seed)
        return other.predict(test_X, test.predictions)[["realised_winner", "expected_winner"]]

    others = parallel_map(winners_under, range(seed + 1, seed + settings.seeds))
    maps = WinnerMaps(found.models, [winners, *others])
    shown = test_X if test.by is None else test.X_with_groups
    return maps.by_feature(shown), maps.by_two(shown, settings.map_by), maps.by_components(test_X)


def double_lift(prepared: pd.DataFrame) -> pd.DataFrame:
    test = rows_of(prepared, "test")
    return comparison.double_lift(test.y, test.predictions, groups=test.groups)


def _learn(
    X: Features, pool: Rows, loss: str, settings: ComparisonSettings, alpha: float, seed: int
) -> Comparison:
    options = settings.model_dump(
        include={"power", "score", "localiser", "k", "bandwidth", "family_alpha"}
    )
    return comparison.compare_models(
        X,
        pool.y,
        pool.predictions,
        loss=loss,
        alpha=alpha,
        groups=pool.groups,
        seed=seed,
        **options,
    )
