"""A refresh as a user would script it with insurance-conformal and scikit-learn's neighbours.

The steps and the split are those of `kedro run` with the five plain scores. To be fair to the peer,
its ERT bootstrap is left out; nor does it name segments or write a report.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from insurance_conformal import (
    CCSelect,
    ConditionalCoverageERT,
    ConditionalValidityIndex,
    InsuranceConformalPredictor,
)
from lightgbm import LGBMRegressor
from peers import LastColumn
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import TweedieRegressor
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from speed import PLAIN_SCORES
from speed_books import read_roles

ALPHA, POWER, QUERIES_AT_ONCE = 0.1, 1.5, 10_000


def as_numbers(X: pd.DataFrame) -> np.ndarray:
    """The peers take numbers only, and none missing."""
    text = X.select_dtypes(exclude="number")
    numbers = X.assign(**{name: pd.factorize(text[name])[0] for name in text})
    return numbers.fillna(numbers.median()).to_numpy(dtype=float)


def predictors() -> dict[str, InsuranceConformalPredictor]:
    return {
        score: InsuranceConformalPredictor(LastColumn(), score, tweedie_power=POWER)
        for score in PLAIN_SCORES
    }


def fit_models(
    X: pd.DataFrame, y: np.ndarray, exposure: np.ndarray, training: np.ndarray
) -> np.ndarray:
    """Every row's expected cost under LightGBM and under a GLM."""
    text = list(X.select_dtypes(exclude="number"))
    X = X.astype(dict.fromkeys(text, "category"))
    design = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), text),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
    ).fit_transform(X)
    rate, weight = (y / exposure)[training], exposure[training]
    trees = LGBMRegressor(objective="tweedie", verbose=-1, random_state=0)
    trees.fit(X.iloc[training], rate, sample_weight=weight)
    glm = TweedieRegressor(power=POWER, alpha=1e-4).fit(design[training], rate, weight)
    return exposure * np.array([trees.predict(X), glm.predict(design)])


def certify(known: np.ndarray, gap: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The three-split certificate: below zero, the first model wins the next outcome."""
    half, scaler = len(known) // 2, StandardScaler().fit(known)
    index = NearestNeighbors(n_neighbors=int(np.sqrt(half)), n_jobs=-1)
    index.fit(scaler.transform(known[:half]))

    def centre_and_scale(rows: np.ndarray) -> np.ndarray:
        pieces = np.array_split(scaler.transform(rows), len(rows) // QUERIES_AT_ONCE + 1)
        near = (gap[index.kneighbors(piece, return_distance=False)] for piece in pieces)
        return np.hstack([[gaps.mean(axis=1), gaps.std(axis=1) + 1e-9] for gaps in near])

    centre, scale = centre_and_scale(known[half:])
    quantile = np.quantile((gap[half:] - centre) / scale, 1 - ALPHA, method="higher")
    centre, scale = centre_and_scale(new)
    return centre + quantile * scale


def refresh(folder: Path) -> None:
    roles = read_roles(folder)
    book = pd.read_parquet(folder / "book.parquet")
    X = book[roles["features"]]
    y = book[roles["target"]].to_numpy(dtype=float)
    exposure = book[roles["exposure"]].to_numpy() if roles["exposure"] else np.ones(len(y))
    order = np.random.default_rng(0).permutation(len(y))
    training, pool, test = np.split(order, [int(0.4 * len(y)), int(0.7 * len(y))])
    trees, glm = fit_models(X, y, exposure, training)
    numbers = np.c_[as_numbers(X), exposure]
    with_point, results = np.c_[numbers, trees], {"row": test}

    for score, predictor in predictors().items():
        predictor.calibrate(with_point[pool], y[pool])
        bounds = predictor.predict_interval(with_point[test], alpha=ALPHA)
        lower = bounds["lower"].to_numpy()
        upper = bounds["upper"].to_numpy()
        evidence = (numbers[test], lower, upper, y[test], ALPHA)
        eta_hat = ConditionalValidityIndex(random_state=0).evaluate(*evidence).eta_hat
        ConditionalCoverageERT().subgroup_coverage(*evidence)
        results |= {f"{score} lower": lower, f"{score} upper": upper, f"{score} eta": eta_hat}

    print(
        CCSelect(random_state=0).fit(predictors(), with_point[pool], y[pool], ALPHA).best_predictor
    )
    gap = (y - trees) ** 2 - (y - glm) ** 2
    results["bound"] = certify(numbers[pool], gap[pool], numbers[test])
    pd.DataFrame(results).to_parquet(folder / "peer.parquet")


if __name__ == "__main__":
    refresh(Path(sys.argv[1]))
