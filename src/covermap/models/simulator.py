"""A simulated UK motor book with two tariffs, whose true law of claim cost is known.

A policy has a Poisson number of claims with gamma costs. Four things are planted in it:
- Young men's claims are both frequent and large. The current tariff charges them as it does young
  women, so it is short there, and a plain band around it under-covers them.
- In private use, large cars claim more in towns and small cars in the country. Only the proposed
  tariff knows that, and the risk of young men.
- In business use, frequency depends on the trade. Only the current tariff knows that.
- Claims grow dearer year by year, and neither tariff follows them.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammainc

from covermap.utils.arrays import Bools, Floats, Ints

SIMULATED_FEATURES = [
    "age",
    "sex",
    "region",
    "area",
    "vehicle_group",
    "vehicle_age",
    "annual_mileage",
    "no_claims_years",
    "use",
    "trade",
]
REGIONS = {
    "London": (0.13, 0.30),
    "South East": (0.15, 0.0),
    "South West": (0.09, -0.25),
    "East of England": (0.10, -0.10),
    "East Midlands": (0.07, 0.0),
    "West Midlands": (0.09, 0.20),
    "Yorkshire": (0.08, 0.10),
    "North West": (0.11, 0.25),
    "North East": (0.04, 0.0),
    "Wales": (0.05, -0.15),
    "Scotland": (0.09, -0.25),
}  # share of the book, and log relativity
TRADES = 95
YOUNG = 26
YOUNG_MEN_CLAIMS, YOUNG_MEN_SIZES = 1.5, 2.0  # times those of young women
SHAPE = 3.0
INFLATION = 0.08  # a year
LOSS_RATIO = 0.7  # that the premium aims at
STREAM = 7_003


@dataclass(frozen=True, eq=False)
class Truth:
    """Each row's expected number of claims, and the mean cost of one."""

    frequency: Floats
    severity: Floats

    @property
    def mean(self) -> Floats:
        return self.frequency * self.severity

    @property
    def variance(self) -> Floats:
        return self.frequency * self.severity**2 * (1 + 1 / SHAPE)

    def cdf(self, values: Floats, rows: Ints | slice = slice(None)) -> Floats:
        """P(y ≤ value) for these rows of the raw book."""
        frequency = self.frequency[rows]
        values = np.asarray(values, float)
        scaled = np.maximum(values, 0) * SHAPE / self.severity[rows]
        chance = np.exp(-frequency)
        total, claims = chance.copy(), 0
        while claims < frequency.max() or chance.max() > 1e-12:
            claims += 1
            chance = chance * frequency / claims
            total += chance * gammainc(claims * SHAPE, scaled)
        return np.where(values < 0, 0.0, total)

    def coverage(self, lower: Floats, upper: Floats, rows: Ints | slice = slice(None)) -> Floats:
        """P(lower ≤ y ≤ upper) for these rows of the raw book."""
        return self.cdf(upper, rows) - np.where(np.asarray(lower) > 0, self.cdf(lower, rows), 0)

    def draw(self, seed: int) -> Floats:
        """A fresh outcome for every row, independent of the book's own."""
        return self._outcomes(np.random.default_rng([seed, STREAM, 1]))

    def _outcomes(self, random: np.random.Generator) -> Floats:
        return random.gamma(SHAPE * random.poisson(self.frequency), self.severity / SHAPE)


@dataclass(frozen=True, eq=False)
class SimulatedBook:
    """The raw table, and the law behind its `claim_cost`."""

    table: pd.DataFrame
    truth: Truth


def simulate_book(n: int = 50_000, *, seed: int = 0) -> SimulatedBook:
    """Simulate n policies. No real policy or tariff went into them."""
    random = np.random.default_rng([seed, STREAM])
    policies = _policies(n, random)
    truth = _truth(policies)
    policies = policies.assign(**_tariffs(policies, truth))
    # Mileage is missing at random, after it has had its effect.
    policies.loc[random.random(n) < 0.02, "annual_mileage"] = np.nan
    return SimulatedBook(policies.assign(claim_cost=truth._outcomes(random).round(2)), truth)


def _policies(n: int, random: np.random.Generator) -> pd.DataFrame:
    def choose(levels: list[str], shares: list[float] | None = None) -> pd.Categorical:
        return pd.Categorical.from_codes(random.choice(len(levels), n, p=shares), pd.Index(levels))

    is_young = random.random(n) < 0.16
    older = YOUNG + (60 * random.beta(1.5, 2.4, n)).astype(int)
    age = np.where(is_young, random.integers(17, YOUNG, n), older)
    days = np.where(random.random(n) < 0.8, 365, random.integers(30, 365, n))
    is_business = (random.random(n) < 0.11) & ~is_young
    trade = np.where(is_business, random.integers(1, TRADES + 1, n), 0)
    trades = ["no trade", *(f"trade {code:02d}" for code in range(1, TRADES + 1))]
    is_male = random.random(n) < np.where(is_business, 0.9, 0.45)
    return pd.DataFrame(
        {
            "policy_id": np.arange(1, n + 1),
            "start_date": np.datetime64("2024-01-01", "s")
            + random.integers(0, 731, n).astype("timedelta64[D]"),
            "exposure": (days / 365).round(4),
            "age": age,
            "sex": pd.Categorical.from_codes(is_male.astype(int), pd.Index(["female", "male"])),
            "region": choose(list(REGIONS), [share for share, _ in REGIONS.values()]),
            "area": choose(["urban", "rural"]),
            "vehicle_group": 1 + (50 * random.beta(1.8, 2.4, n)).astype(int),
            "vehicle_age": random.gamma(2.5, 3, n).clip(max=25).astype(int),
            "annual_mileage": random.lognormal(8.9, 0.45, n).round(-2),
            "no_claims_years": np.minimum(age - 17, random.integers(0, 14, n)).clip(max=9),
            "use": pd.Categorical.from_codes(
                is_business.astype(int), pd.Index(["private", "business"])
            ),
            "trade": pd.Categorical.from_codes(trade, pd.Index(trades)),
        }
    )


def _truth(p: pd.DataFrame) -> Truth:
    is_young_man = _is_young_man(p)
    by_region = np.array([effect for _, effect in REGIONS.values()])
    log_frequency = (
        np.log(0.17)
        + 0.6 * np.exp((17 - p["age"]) / 10)
        + np.log(YOUNG_MEN_CLAIMS) * is_young_man
        + by_region[p["region"].cat.codes]
        + _by_trade(p)
        + 0.4 * np.log(p["annual_mileage"] / 7_500)
        - 0.03 * (p["no_claims_years"] - 5)
        - 0.02 * (p["vehicle_age"] - 7)
        + _by_car_and_area(p)
    )
    by_driver = np.select(
        [is_young_man, p["use"] == "business"], [1_000 * YOUNG_MEN_SIZES, 400], 1_000
    )
    severity = by_driver * np.exp(0.008 * (p["vehicle_group"] - 20)) * _inflation(p)
    return Truth((p["exposure"] * np.exp(log_frequency)).to_numpy(), severity.to_numpy())


def _is_young_man(p: pd.DataFrame) -> Bools:
    return ((p["age"] < YOUNG) & (p["sex"] == "male")).to_numpy()


def _by_trade(p: pd.DataFrame) -> Floats:
    effects = np.r_[0, 1.2 + 0.8 * np.sin(2.4 * np.arange(TRADES))]
    return effects[p["trade"].cat.codes]


def _by_car_and_area(p: pd.DataFrame) -> Floats:
    is_out_of_place = (p["area"] == "urban") == (p["vehicle_group"] > 20)
    return np.where(p["use"] == "private", np.where(is_out_of_place, 0.2, -0.25), 0)


def _inflation(p: pd.DataFrame) -> Floats:
    years = (p["start_date"] - pd.Timestamp("2025-01-01")).dt.days / 365.25
    return (1 + INFLATION) ** years.to_numpy()


def _tariffs(p: pd.DataFrame, truth: Truth) -> dict[str, Floats]:
    """Each tariff is the true mean, with the effects that it lacks replaced by their averages."""

    def averaged(relativity: Floats, within: pd.Series) -> Floats:
        return pd.Series(relativity).groupby(within).transform("mean").to_numpy() / relativity

    mean = truth.mean / _inflation(p)
    young_men = np.where(_is_young_man(p), YOUNG_MEN_CLAIMS * YOUNG_MEN_SIZES, 1)
    current = mean * averaged(young_men, p["age"] < YOUNG)
    current *= averaged(np.exp(_by_car_and_area(p)), p["use"])
    return {
        "current_tariff": current.round(2),
        "proposed_tariff": (mean * averaged(np.exp(_by_trade(p)), p["use"])).round(2),
        "premium": (current / LOSS_RATIO).round(2),
    }
