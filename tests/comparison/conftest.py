from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest


def book_of(X, y, mean, **predictions):
    def part(rows):
        return X.iloc[rows], y[rows], {name: p[rows] for name, p in predictions.items()}

    return SimpleNamespace(X=X, y=y, mean=mean, predictions=predictions, part=part)


@pytest.fixture(scope="session")
def crossing():
    """Normal noise. Model a is exact left of x0 = 0.1, and b right of it."""

    def make(n, seed=0, width=3):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.uniform(-1, 1, (n, width))).add_prefix("x")
        x = X.x0.to_numpy()
        mean = np.sin(3 * x)
        a, b = mean + 2 * np.maximum(x - 0.1, 0), mean - 2 * np.maximum(0.1 - x, 0)
        return book_of(X, mean + 0.5 * rng.normal(size=n), mean, a=a, b=b)

    return make


@pytest.fixture(scope="session")
def claims():
    """Mostly zeros, lognormal claims, text and missing values. Each model is mean × f(X)."""

    def make(n, seed=0, **factors):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(
            {
                "age": rng.integers(18, 80, n),
                "region": rng.choice(np.array(["north", "south", "east", None]), n),
                "value": np.where(rng.random(n) < 0.1, np.nan, rng.lognormal(9, 1, n)),
                "exposure": rng.uniform(0.1, 1, n),
            }
        )
        chance = (X.exposure * (0.15 + 0.2 * (X.age < 30))).to_numpy()
        y = (rng.random(n) < chance) * 2000 * rng.lognormal(-0.72, 1.2, n)
        mean = 2000 * chance
        scaled = {k: mean * np.asarray(f(X) if callable(f) else f) for k, f in factors.items()}
        return book_of(X, y, mean, **scaled)

    return make
