"""Have the user's predictions seen the outcomes that they are judged on?

Split a prediction's score s (its log, for amounts) into m(x), the part that the features explain,
and the rest. Then regress the outcome on them, on the same scale:

    E[y] = g(a + b m)    and    E[y] = g(a' + b' m + c (s − m)).

A calibrated model has c ≤ max(b, 1), however sharp it is and whatever it knows beyond the features:
its differences are borne out one for one, or less where they are noise. A model that has seen y
holds a share h < 1 of each row's own luck, so the outcome moves 1/h times as far as the prediction,
and c is well above 1. One that has learnt y by heart has c = 1, but foretells every claim or its
very amount, as no honest model can.

A tariff that damps a factor which is not among the features also has c > 1. It is spared because
that factor explains little of any one outcome, and is not shared by rows with like features.
"""

import numpy as np
import pandas as pd

from covermap.book.schema import BookSchema
from covermap.book.table import Rows
from covermap.features.encoding import Features, as_features
from covermap.learners.boosting import boost
from covermap.learners.forest import grow_forest
from covermap.stats.regression import fit_regression
from covermap.stats.target import TargetKind
from covermap.utils.arrays import Floats, Ints
from covermap.utils.errors import InputError
from covermap.utils.folds import sample, split

MAX_ROWS = 20_000  # shows any leak large enough to matter
MIN_ROWS, MIN_CLAIMS = 200, 30  # for two slopes
# On seven books, c / max(b, 1) was mostly under 1 out of sample, and 1.3 to 5 for forests and
# boosters in sample. No honest model came within these margins.
EXCESS_SLOPE, MIN_Z = 1.15, 3.5
OWN_SHARE = 0.15  # of the outcome's ranks that the rest explains; a real rating factor has less
NEIGHBOURS_CORRELATION = 0.25  # a hidden rating factor gave under 0.15
BY_HEART = 0.995  # the separation of claims from the rest
EXACT_SHARE = 0.25  # of the amounts, each predicted to seven digits
FLOOR = 0.05  # of the mean, so that a prediction near zero does not outweigh all the others
POWER = 1.75  # near the gamma's, so that the rows priced low count too: they have too few claims


def refuse_seen_outcomes(rows: Rows, schema: BookSchema) -> None:
    """Refuse predictions that look fitted to these very rows."""
    for model, name in schema.predictions.items():
        if name not in schema.vouched_for and has_seen_outcomes(rows, model, schema.kind):
            raise InputError(
                f"The predictions in {name!r} follow each row's own outcome more closely than any "
                f"model can that has not seen it. Give out-of-sample predictions, or mark the rows "
                f"that the model was trained on in book.trained_on. If it truly never saw these "
                f"rows, list {name!r} in book.vouched_for."
            )


def has_seen_outcomes(rows: Rows, model: str, kind: TargetKind) -> bool:
    rows = rows.take(sample(np.arange(len(rows)), MAX_ROWS, 0))
    y, point = rows.y, rows.predictions[model]
    if len(y) < MIN_ROWS or np.count_nonzero(y) < MIN_CLAIMS or not np.ptp(point):
        return False
    exact = y[(y != 0) & np.isclose(point, y, 1e-7, 0)]
    if len(exact) > EXACT_SHARE * np.count_nonzero(y) and len(np.unique(exact)) > MIN_CLAIMS:
        return True
    # A model that predicts below zero was fitted by least squares, and is judged on that scale.
    logged = kind != "real" and np.mean(point < 0) < 0.01 and point.mean() > 0
    score = np.log(np.maximum(point, FLOOR * point.mean())) if logged else point
    score = score - score.mean()
    X = as_features(rows.X)
    explained = _explained(X, score, rows.groups)
    if kind != "real" and _separation(y, point) > BY_HEART > _separation(y, explained) + 0.1:
        return True
    outcome, power = (np.maximum(y, 0), POWER) if logged else (y, 0)
    alone, both = (
        fit_regression(columns, outcome, power=power, clusters=rows.groups)
        for columns in ([explained], [explained, score - explained])
    )
    b, c = alone.coefficients[1], both.coefficients[2]
    error = np.hypot(both.errors[2], alone.errors[1] * (b > 1))
    if c - EXCESS_SLOPE * max(b, 1) <= MIN_Z * error:
        return False
    rest = score - explained
    is_large = np.corrcoef(pd.Series(rest).rank(), pd.Series(y).rank())[0, 1] ** 2 > OWN_SHARE
    return bool(is_large or _is_shared_by_neighbours(X, rest, rows.groups))


def _is_shared_by_neighbours(X: Features, rest: Floats, clusters: Ints | None) -> bool:
    """A model that was fitted on the features spreads each row's luck over the rows like it."""
    ids = np.arange(len(X)) if clusters is None else clusters
    nearby = grow_forest(X, rest, None, ids, trees=12, leaf_rows=3, seed=0)[1]
    return bool(np.corrcoef(nearby, rest)[0, 1] > NEIGHBOURS_CORRELATION)


def _explained(X: Features, score: Floats, clusters: Ints | None) -> Floats:
    """m(x), from trees that are fitted on the other half of the ids."""
    half = split(np.arange(len(X)) if clusters is None else clusters, [1, 1], 0) == 1
    explained, unit = np.empty(len(X)), score.std() or 1
    for seen in (half, ~half):
        trees = boost(
            X.take(seen), score[seen] / unit, rounds=40, learning_rate=0.3, objective="l2"
        )
        explained[~seen] = unit * trees.predict(X.take(~seen))
    return explained


def _separation(y: Floats, point: Floats) -> float:
    """The chance that a row with a claim is priced above one without: the area under the ROC."""
    claims, others = point[y > 0], np.sort(point[y <= 0])
    if len(others) < MIN_CLAIMS:
        return 0.5
    return float(np.searchsorted(others, claims).mean() / len(others))
