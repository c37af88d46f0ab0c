"""The squared-loss gap, split into a difference of squared biases and one of variances."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.comparison.inputs import Predictions, as_predictions, model_names
from covermap.features.bands import bands_of
from covermap.features.encoding import Features, as_features
from covermap.stats.loss_gaps import LossGap
from covermap.stats.losses import Loss
from covermap.utils.arrays import Bools, as_floats
from covermap.utils.display import MIN_SHOWN, typed
from covermap.utils.errors import InputError
from covermap.utils.folds import as_clusters

COLUMNS: dict[str, Any] = {
    **{"challenger": str, "feature": str, "level": str, "n": int},
    **dict.fromkeys(["loss_gap", "variance_gap", "squared_bias_gap"], float),
    **dict.fromkeys(["squared_bias_gap_low", "squared_bias_gap_high"], float),
    **dict.fromkeys(["champion_variance", "challenger_variance"], float),
    **dict.fromkeys(["champion_squared_bias", "challenger_squared_bias"], float),
}


def split_squared_loss(
    X: Any,
    y: ArrayLike,
    refits: Sequence[Predictions],
    *,
    true_mean: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> pd.DataFrame:
    """Each challenger's gap to the champion, over all rows and in bands of each feature.

    E[(y − A)² − (y − B)² | x] = (bias_A² − bias_B²) + (variance_A − variance_B).

    With `true_mean`, every term is known but for the number of refits. Without it, the noise in
    y cannot be told from bias. It cancels between two models, so the gap in squared bias is
    estimated, with 95% bounds for the luck of these outcomes; each model's own is left missing.

    Args:
        refits: The models' predictions for these rows, once for each training set.
    """
    if len(refits) < 2:
        raise InputError("A variance takes two or more refits.")
    X = as_features(X)
    names = model_names(refits[0])
    squared = Loss.named("squared")
    draws = np.array([as_predictions(refit, names, X.index) for refit in refits])
    mean, variance = draws.mean(axis=0), draws.var(axis=0, ddof=1)
    known = true_mean is not None
    target = as_floats("y", y, X.index)
    if true_mean is not None:
        target = as_floats("true_mean", true_mean, X.index)
    # The mean of a few refits still varies, and that would pass for bias.
    error = (mean - target) ** 2 - variance / len(refits)

    clusters = as_clusters(groups, X.index)
    parts = _parts(X)
    records = []
    for model in range(1, len(names)):
        pair = LossGap(squared, target, mean[model], mean[0], clusters, np.ones(len(X)))
        for feature, level, inside in parts:
            variances = variance[[0, model]][:, inside].mean(axis=1)
            biases = error[[0, model]][:, inside].mean(axis=1)
            variance_gap, bias_gap = variances[1] - variances[0], biases[1] - biases[0]
            bounds = np.nan, np.nan
            if not known:
                gap, biases = pair.gap(inside), np.full(2, np.nan)
                bounds = bias_gap + gap.low - gap.mean, bias_gap + gap.high - gap.mean
            gaps = bias_gap + variance_gap, variance_gap, bias_gap, *bounds
            records.append((names[model], feature, level, inside.sum(), *gaps, *variances, *biases))
    return typed(records, COLUMNS)


def nothing() -> pd.DataFrame:
    """The table with no rows, for where the split was not asked for."""
    return typed([], COLUMNS)


def _parts(X: Features) -> list[tuple[str, str, Bools]]:
    parts = [("(all)", "all policies", np.ones(len(X), bool))]
    for name in X.encoder.names:
        bands = bands_of(X, name)
        shown = np.flatnonzero(np.bincount(bands.codes) >= MIN_SHOWN)
        parts += [(name, bands.labels[code], bands.codes == code) for code in shown]
    return parts
