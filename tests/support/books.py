"""Small simulated books that tests of any area share."""

import numpy as np
import pandas as pd

MOTOR_ROLES = {"target": "amount", "features": ["age", "region", "vehicle"], "exposure": "expo"}


def motor(n, seed=0, frequency=0.15):
    rng = np.random.default_rng(seed)
    age, vehicle = rng.integers(18, 80, n), rng.integers(1, 20, n)
    region = rng.choice(["North", "South", "East", "West"], n)
    expo = np.where(rng.random(n) < 0.5, 1, rng.uniform(0.05, 1, n)).round(3)
    rate = frequency * np.exp(
        -0.015 * (age - 45) + 0.3 * (region == "North") + 0.03 * (vehicle - 10)
    )
    claims = rng.poisson(rate * expo)
    return pd.DataFrame(
        {
            "policy": [f"P{number:07d}" for number in range(n)],
            "age": age,
            "region": region,
            "vehicle": vehicle,
            "expo": expo,
            "amount": rng.gamma(1.5 * claims, 1_000).round(2),
            "claims": claims,
            "price": (1_500 * rate * expo).round(2),
            "annual_price": (1_500 * rate).round(2),
        }
    )
