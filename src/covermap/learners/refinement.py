"""Boosted trees for what a sparse additive model missed, kept only where they clearly help."""

from typing import Any

import numpy as np

from covermap.features.encoding import Features
from covermap.learners.boosting import Trees, boost, held_out_rows
from covermap.utils.arrays import Floats, Ints
from covermap.utils.folds import sample

# With fewer, trees seldom pass the test; with more, they gain little.
MIN_ROWS, MAX_ROWS = 3_000, 60_000
MIN_Z = 3.0  # early stopping has seen the held-out rows too, so 2 would let noise in


def refine(
    X: Features,
    target: Floats,
    gradient: Floats,
    clusters: Ints | None,
    seed: int,
    *,
    weight: Floats | None = None,
    **parameters: Any,
) -> Trees | None:
    """Trees fitted from zero, or None unless they agree with the gradient on held-out rows.

    `gradient` is the direction in which each row's loss falls, at zero.
    """
    if len(X) < MIN_ROWS:
        return None
    rows = sample(np.arange(len(X)), MAX_ROWS, seed)
    X = X.take(rows)
    ids = rows if clusters is None else clusters[rows]
    parameters = {"learning_rate": 0.15, "num_leaves": 12, "min_data_in_leaf": 80, **parameters}
    trees = boost(
        X,
        target[rows],
        weight=None if weight is None else weight[rows],
        clusters=ids,
        seed=seed,
        rounds=200,
        patience=8,
        boost_from_average=False,
        **parameters,
    )
    held_out = held_out_rows(ids, seed)
    agreement = np.bincount(
        ids[held_out], trees.predict(X.take(held_out)) * gradient[rows][held_out]
    )
    return trees if agreement.sum() > MIN_Z * np.sqrt(agreement @ agreement) else None
