"""What a skilled data scientist would build in an afternoon: stronger than any packaged peer."""

from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import KFold

TARGET = 0.9
Bounds = tuple[np.ndarray, np.ndarray]


def boost(X: pd.DataFrame, y: np.ndarray, **settings: Any) -> lightgbm.Booster:
    """LightGBM on shuffled rows, stopped early on the last 15% of them."""
    cut = int(0.85 * len(y))
    defaults = {
        "learning_rate": 0.06,
        "num_leaves": 15,
        "feature_fraction": 0.8,
        "cat_smooth": 30,
        "verbose": -1,
    }
    return lightgbm.train(
        defaults | settings,
        lightgbm.Dataset(X[:cut], y[:cut]),
        1_500,
        valid_sets=[lightgbm.Dataset(X[cut:], y[cut:])],
        callbacks=[lightgbm.early_stopping(30, verbose=False)],
    )


def point_model(X: pd.DataFrame, y: np.ndarray) -> lightgbm.Booster:
    return boost(X, y, objective="tweedie" if y.min() >= 0 else "l2")


def codes(X: pd.DataFrame) -> np.ndarray:
    columns = [X[name].cat.codes if X[name].dtype == "category" else X[name] for name in X]
    return np.nan_to_num(np.column_stack(columns).astype(float), nan=-1e9)


def judge(X: pd.DataFrame, covered: np.ndarray) -> np.ndarray:
    """Each row's chance of being covered, out of fold: the mean of boosted and of extra trees."""
    eta, matrix = np.zeros(len(covered)), codes(X)
    for seen, held in KFold(5).split(covered):
        boosted = boost(
            X.iloc[seen], covered[seen], objective="binary", num_leaves=12, min_data_in_leaf=40
        )
        forest = ExtraTreesRegressor(
            60, min_samples_leaf=15, max_features=0.5, random_state=0, n_jobs=-1
        )
        forest.fit(matrix[seen], covered[seen])
        eta[held] = (boosted.predict(X.iloc[held]) + forest.predict(matrix[held])) / 2
    return eta


def intervals(
    X: pd.DataFrame, y: np.ndarray, point: np.ndarray, fit: slice, cal: slice
) -> dict[str, Bounds]:
    """Conformalised quantiles of y over the prediction (or minus it); upper ones alone where zeros
    abound.
    """
    from catboost import CatBoostRegressor

    amounts = y.min() >= 0
    upper_only = y.min() >= 0 and np.mean(y == 0) > 0.15
    shift, scale = (0 * point, point) if amounts else (point, np.ones(len(y)))
    X = X.assign(point=point)
    relative = (y - shift) / scale
    levels = (0.05, TARGET if upper_only else 0.95)
    boosted = [
        boost(
            X[fit],
            relative[fit],
            objective="quantile",
            alpha=level,
            num_leaves=12,
            min_data_in_leaf=80,
        ).predict(X)
        for level in levels
    ]
    matrix = codes(X)
    cut = fit.start + int(0.85 * (fit.stop - fit.start))
    cat = CatBoostRegressor(
        loss_function="MultiQuantile:alpha={},{}".format(*levels),
        iterations=600,
        learning_rate=0.06,
        depth=5,
        early_stopping_rounds=30,
        verbose=0,
        allow_writing_files=False,
    ).fit(
        matrix[fit.start : cut],
        relative[fit.start : cut],
        eval_set=(matrix[cut : fit.stop], relative[cut : fit.stop]),
    )

    def conformalised(low: np.ndarray, high: np.ndarray) -> Bounds:
        low = np.full(len(y), -np.inf) if upper_only else low
        scores = np.sort(np.maximum(low - relative, relative - high)[cal])
        q = scores[int(np.ceil((len(scores) + 1) * TARGET)) - 1]
        lower = np.maximum(shift + scale * (low - q), 0 if amounts else -np.inf)
        return lower, np.maximum(shift + scale * (high + q), lower)

    return {"LightGBM": conformalised(*boosted), "CatBoost": conformalised(*cat.predict(matrix).T)}


def totals(
    y: np.ndarray, point: np.ndarray, expected: np.ndarray, levels: list[float]
) -> np.ndarray:
    """Quantiles of totals with the given means: a Poisson number of the claims seen so far,
    resampled.
    """
    rng = np.random.default_rng(0)
    claims = y[y != 0]
    draws = 1_000

    def quantiles(mean: float) -> np.ndarray:
        counts = rng.poisson(mean * len(claims) / point.sum(), draws)
        sums = np.bincount(
            np.repeat(np.arange(draws), counts), rng.choice(claims, counts.sum()), draws
        )
        return np.quantile(sums, levels)

    return np.array([quantiles(mean) for mean in expected])
