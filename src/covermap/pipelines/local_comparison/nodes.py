"""The certificate is learnt on the calibration pool, and the test rows check it. The expected
winners rest on every row with an out-of-sample prediction.

A book with one model gives the same entries, with no winners and empty tables.
"""

from dataclasses import replace
from typing import Any

import pandas as pd

from covermap import comparison
from covermap.book import BookSchema, rows_of
from covermap.book.levelling import deflated
from covermap.book.rates import with_rates
from covermap.book.table import CROSS_FITTED
from covermap.comparison import Comparison, SoleModel, WinnerMaps
from covermap.comparison.certificate.conformal import Certificate
from covermap.comparison.certificate.cross_fitted import CrossFittedCertificate
from covermap.comparison.inputs import ComparedRows
from covermap.comparison.model import certify, compare_rows
from covermap.features.encoding import Encoder
from covermap.pipelines.binned import binned_rows, compared_rows, priced_rows
from covermap.pipelines.local_comparison.refits import true_law
from covermap.pipelines.local_comparison.settings import ComparisonSettings
from covermap.stats.losses import Loss
from covermap.stats.target import TargetKind
from covermap.trend.model import Trend
from covermap.utils.parallel import parallel_map

ONE_MODEL = (
    "There is one model, so none is compared. Add a challenger under book.predictions to see "
    "where each wins."
)


def compare(
    prepared: pd.DataFrame,
    bins: Encoder,
    schema: BookSchema,
    trend: Trend,
    quoting_trend: Trend,
    settings: ComparisonSettings,
    cap: float | None,
    alpha: float,
    seed: int,
) -> Comparison | SoleModel:
    book, X = priced_rows(prepared, bins, schema, quoting_trend)
    if len(book.predictions) < 2:
        return SoleModel(*book.predictions)
    name, notes = str(settings.loss), list[str]()
    if settings.loss is None:
        name, notes = comparison.suited_loss(schema.kind, book.predictions)
    loss = Loss.named(name, settings.power)
    rows = compared_rows(book, X, loss)
    loss.check_sign(rows.y, schema.kind)
    pool = compared_rows(*binned_rows(deflated(prepared, trend), bins, "calibration"), loss)
    certificate = certificate_for(pool, loss, schema.kind, settings, alpha, seed)
    models = list(book.predictions)
    found = compare_rows(
        rows, models, loss, schema.kind, certificate, alpha, settings.family_alpha, cap
    )
    return replace(found, notes=notes + found.notes)


def evaluate(
    prepared: pd.DataFrame,
    schema: BookSchema,
    trend: Trend,
    found: Comparison | SoleModel,
    settings: ComparisonSettings,
    seed: int,
) -> dict[str, Any]:
    prepared = deflated(prepared, trend)
    test = rows_of(prepared, "test")
    if isinstance(found, SoleModel):
        result = comparison.no_evaluation(found, test.X, test.predictions, ONE_MODEL)
    else:
        if CROSS_FITTED in prepared:
            found = _for_test_rows(prepared, found, schema, settings, seed)
        X = binned_rows(prepared, found.encoder, "test")[1]
        truth = true_law(schema, seed)
        result = comparison.evaluate_comparison(
            found,
            X,
            test.y,
            test.predictions,
            groups=test.groups,
            true_mean=None if truth is None else truth.mean[test.row],
        )
    winners = result.winners.assign(row=test.row)[["row", *result.winners.columns]]
    return {
        "winners": with_rates(winners, ["routed_prediction"], test.exposure, schema),
        "segments": result.segments,
        "models": result.models,
        "rates": result.rates,
        "summary": result.summary,
    }


def map_winners(
    prepared: pd.DataFrame,
    schema: BookSchema,
    trend: Trend,
    found: Comparison | SoleModel,
    winners: pd.DataFrame,
    settings: ComparisonSettings,
    seed: int,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Further seeds split the pool afresh, to show how much a certificate owes to one split."""
    if isinstance(found, SoleModel):
        return WinnerMaps.nothing()
    test, test_X = binned_rows(prepared, found.encoder, "test")

    def winners_under(other_seed: int) -> pd.DataFrame:
        other = _for_test_rows(deflated(prepared, trend), found, schema, settings, other_seed)
        return other.predict(test_X, test.predictions)[["realised_winner", "expected_winner"]]

    others = parallel_map(winners_under, range(seed + 1, seed + settings.seeds))
    maps = WinnerMaps(found.models, [winners, *others])
    shown = test_X if test.by is None else test.X_with_groups
    return maps.by_feature(shown), maps.by_two(shown, settings.map_by), maps.by_components(test_X)


def double_lift(
    prepared: pd.DataFrame, bins: Encoder, schema: BookSchema, trend: Trend, cap: float | None
) -> pd.DataFrame:
    rows, _ = priced_rows(prepared, bins, schema, trend)
    return comparison.double_lift(
        rows.y, rows.predictions, groups=rows.groups, kind=schema.kind, cap=cap
    )


def certificate_for(
    pool: ComparedRows,
    loss: Loss,
    kind: TargetKind,
    settings: ComparisonSettings,
    alpha: float,
    seed: int,
) -> Certificate:
    options = settings.model_dump(include={"score", "localiser", "k", "bandwidth"})
    return certify(pool, loss, kind, alpha, seed, **options)


def _for_test_rows(
    prepared: pd.DataFrame,
    found: Comparison,
    schema: BookSchema,
    settings: ComparisonSettings,
    seed: int,
) -> Comparison:
    """The comparison with a new certificate, which has seen no test row that it speaks of."""
    pool = compared_rows(*binned_rows(prepared, found.encoder, "calibration"), found.loss)

    def learn(rows: ComparedRows) -> Certificate:
        return certificate_for(rows, found.loss, schema.kind, settings, found.alpha, seed)

    if CROSS_FITTED in prepared:
        return replace(found, certificate=CrossFittedCertificate.of(pool, learn, seed))
    return replace(found, certificate=learn(pool))
