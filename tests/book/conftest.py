import numpy as np
import pandas as pd
import pytest

from covermap.book import BookSettings, SplitSettings, clean_book, fit_base_models, split_book

ROLES = {
    "target": "amount",
    "features": ["age", "region", "value"],
    "exposure": "exposure",
    "id": "policy_id",
    "date": "start_date",
}


@pytest.fixture
def make_book():
    def make(n=600, seed=0):
        random = np.random.default_rng(seed)
        age, exposure = random.integers(18, 80, n), random.uniform(0.1, 1, n).round(3)
        frequency = 0.8 * exposure * np.exp(-(age - 18) / 40)
        return pd.DataFrame(
            {
                "policy_id": [f"{i:06d}" for i in range(n)],
                "start_date": np.datetime64("2023-01-01") + random.integers(0, 700, n),
                "age": age,
                "region": random.choice(["Liège", "NA", "None", "North, East"], n),
                "value": random.integers(900, 60_000, n),
                "exposure": exposure,
                "price": (frequency * 2_000).round(2),
                "amount": random.gamma(2 * random.poisson(frequency), 1_000).round(2),
            }
        )

    return make


@pytest.fixture
def book(make_book):
    return make_book()


@pytest.fixture
def clean():
    return lambda raw, split=None, **roles: clean_book(raw, BookSettings(**ROLES | roles), split)


@pytest.fixture
def prepare(clean):
    """The schema, the prepared table and the models."""

    def run(raw, split=None, seed=0, **roles):
        settings = SplitSettings(**split or {})
        cleaned = clean(raw, settings, **roles)
        parts = split_book(cleaned.table, settings, seed=seed).table
        fitted = fit_base_models(parts, cleaned.schema, seed=seed)
        return cleaned.schema, fitted.table, fitted.models

    return run
