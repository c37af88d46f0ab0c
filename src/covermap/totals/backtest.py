"""How often the ranges hold for groups that the model never saw."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.distribution.law import POINT
from covermap.features.encoding import Features, as_features
from covermap.totals.model import TotalsModel
from covermap.utils.arrays import Floats, as_floats
from covermap.utils.display import typed

SIZES = (30, 100, 1_000, 4_000, 20_000)
MAX_FEATURES, MAX_GROUPS = 4, 25  # orderings, and groups of each size in each; they bound the time
LOW, HIGH, TOP = 0.05, 0.95, 0.995
GROUP_COLUMNS: dict[str, Any] = {
    **{"ordered_by": str, "n": int},
    **dict.fromkeys(["actual", "mean", "low", "high", "top"], float),
}
SUMMARY_COLUMNS: dict[str, Any] = {
    **{"size": int, "groups": int},
    **dict.fromkeys(["held", "below", "above", "above_99.5", "actual_over_mean"], float),
}


def backtest_totals(model: TotalsModel, X: Any, y: ArrayLike, point: ArrayLike) -> pd.DataFrame:
    """For each size of group, the share of totals that the 90% range `held`, and how they missed.

    The rows must be new to the model. A group is a run of like policies, in the order of one
    feature or of the prediction, since a model's errors add up there. Different orders reuse the
    rows.
    """
    X = as_features(X, model.encoder)
    y = as_floats("y", y, X.index)
    point = as_floats("point", point, X.index)
    return summarise_groups(try_groups(model, X, y, point, model.terms(X, point)))


def try_groups(
    model: TotalsModel, X: Features, y: Floats, point: Floats, terms: dict[str, Floats]
) -> pd.DataFrame:
    """Each group's actual total, beside its range."""
    finest = np.argsort([-feature.n_bins for feature in X.encoder.features], kind="stable")
    orders = {POINT: point} | {X.encoder.names[j]: X.bins[:, j] for j in finest[: MAX_FEATURES - 1]}
    # Ties fall at random: a file may be sorted by its outcome.
    shuffled = np.random.default_rng(model.seed).permutation(len(y))
    tables = []
    for name, values in orders.items():
        order = shuffled[np.argsort(values[shuffled], kind="stable")]
        for size in (size for size in SIZES if size <= len(y)):
            runs = order[: len(y) // size * size].reshape(-1, size)
            runs = runs[np.unique(np.linspace(0, len(runs) - 1, MAX_GROUPS).round().astype(int))]
            rows = runs.ravel()
            labels = pd.Series(np.arange(len(runs)).repeat(size))
            sums = model.sums(
                X.take(rows), {term: own[rows] for term, own in terms.items()}, labels
            )
            ranges = model.ranges(sums, [LOW, HIGH, TOP]).rename(
                columns={LOW: "low", HIGH: "high", TOP: "top"}
            )
            tables.append(ranges.assign(ordered_by=name, actual=y[runs].sum(axis=1)))
    return typed(pd.concat(tables) if tables else [], GROUP_COLUMNS)


def summarise_groups(groups: pd.DataFrame) -> pd.DataFrame:
    records = []
    for size, own in groups.groupby("n"):
        below = own["actual"] < own["low"]
        above = own["actual"] > own["high"]
        beyond = own["actual"] > own["top"]
        shares = 1 - (below | above).mean(), below.mean(), above.mean(), beyond.mean()
        ratio = own["actual"].sum() / own["mean"].sum() if (own["mean"] > 0).all() else np.nan
        records.append((size, len(own), *shares, ratio))
    return typed(records, SUMMARY_COLUMNS)
