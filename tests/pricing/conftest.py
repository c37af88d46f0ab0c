from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest


@dataclass
class Motor:
    X: pd.DataFrame
    y: np.ndarray
    mean: np.ndarray

    def cheap_for(self, rule, factor=0.7):
        price = self.mean * np.where(self.X.eval(rule), factor, 1)
        return price * self.mean.sum() / price.sum()


@pytest.fixture(scope="session")
def motor():
    """Lognormal claims. A truck's are `trucks` times as large, and its price knows that."""

    def book(n, seed=0, trucks=1.0, spread=1.2):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(
            {
                "age": rng.integers(18, 80, n),
                "fuel": rng.choice(["petrol", "diesel"], n),
                "body": rng.choice(["car", "van", "truck"], n, p=[0.7, 0.2, 0.1]),
                "value": rng.lognormal(9, 0.5, n),
            }
        )
        chance = 0.1 * np.exp(0.5 * (X.age < 30) + 0.2 * (X.body == "van")).to_numpy()
        size = 1000 * np.where(X.body == "truck", trucks, 1)
        y = (rng.random(n) < chance) * size * rng.lognormal(-(spread**2) / 2, spread, n)
        return Motor(X, y, chance * size)

    return book
