"""What each policy adds to the monitor's sums, and those sums by month and segment."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr

from covermap.book.levelling import years_of
from covermap.book.table import Rows
from covermap.distribution.calibrated import DistributionModel, just_below
from covermap.monitoring.seasons import Seasons
from covermap.quoting.pricer import Batch, Pricer
from covermap.stats.clustered import safe_ratio
from covermap.utils.arrays import Floats

NO_DATE = "no date"  # it sorts after every month
MAX_SCORE = 3.0  # a claim's normal score is cut here, so that no single claim raises an alarm


def row_sums(
    pricer: Pricer, distribution: DistributionModel, seasons: Seasons, batch: Batch
) -> pd.DataFrame:
    """Each claim and each breach beside its chance, by the refresh's own distributions."""
    y, laws = batch.rows.y, distribution.predict(batch.X, batch.point)
    busier, dearer = seasons.at(years_of(batch.rows))
    scale = batch.index.outcome * dearer
    expected = batch.rows.point * batch.index.total * busier * dearer
    claim = (y > 0) | (pricer.schema.kind == "real")
    chance = laws.claim_chance()
    busier = np.minimum(busier, 1 / chance)
    scores = np.where(claim, laws.normal_scores(y / scale).clip(-MAX_SCORE, MAX_SCORE), 0)
    spread: Floats = np.zeros(len(y))
    if pricer.schema.kind == "cost":
        low, high = (laws.quantile(1 - chance * ndtr(-z)) for z in (-0.5, 0.5))
        spread = np.log(safe_ratio(high, low, 1)) * claim  # of the log of a claim's size
    columns: dict[str, Any] = {
        "n": np.ones(len(y)),
        "actual": y,
        "expected": expected,
        "squares": (y - expected) ** 2,
        "claims": claim,
        "expected_claims": chance * busier,
        "scores": scores,
        "log_sizes": scores * spread,
        "spreads": spread**2,
    }

    def chance_above(end: Floats) -> Floats:
        is_open = np.isinf(end)
        above = laws.chance_above(np.where(is_open, 0, end))
        return np.where(is_open, end < 0, np.where(end < 0, above, above * busier))

    for level, (lower, upper) in pricer.bounds(batch).items():
        columns |= {
            f"below {level}": y < lower,
            f"expected_below {level}": 1 - chance_above(just_below(lower / scale)),
            f"above {level}": y > upper,
            f"expected_above {level}": chance_above(upper / scale),
        }
    return pd.DataFrame(columns, dtype=float)


def months_of(rows: Rows) -> np.ndarray:
    if rows.date is None:
        return np.full(len(rows), NO_DATE)
    months = rows.date.to_numpy().astype("datetime64[M]")
    distinct, places = np.unique(months, return_inverse=True)
    return np.where(np.isnat(distinct), NO_DATE, distinct.astype(str))[places]


@dataclass
class Tally:
    """Sums over some rows: by month and column of `Watchlist.members`, and others by name."""

    by_month: dict[str, Floats] = field(default_factory=dict)
    others: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def of(
        cls, sums: Floats, members: sparse.csr_array, months: np.ndarray, others: dict[str, Floats]
    ) -> Tally:
        by_month = {str(m): members[months == m].T @ sums[months == m] for m in np.unique(months)}
        return cls(by_month, others)

    def __add__(self, other: Tally) -> Tally:
        return Tally(_added(self.by_month, other.by_month), _added(self.others, other.others))


def _added(first: dict[str, Floats], second: dict[str, Floats]) -> dict[str, Floats]:
    return first | {key: first.get(key, 0) + values for key, values in second.items()}
