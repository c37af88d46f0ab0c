"""Columns that are known only after the outcome, such as a claim count or a claim flag.

Each rule looks for a near identity, which no rating factor reaches, however strong it is.
"""

import numpy as np
import pandas as pd

from covermap.book.columns import type_of
from covermap.book.schema import BookSchema
from covermap.book.table import Rows
from covermap.core.arrays import Bools, Floats, Ints
from covermap.core.errors import InputError
from covermap.core.folds import sample

MOST_ROWS = 20_000
FEWEST_ROWS = 15
SAME_ORDER = 0.999


def refuse_give_aways(rows: Rows, schema: BookSchema, vouched_for: list[str]) -> None:
    found = find_give_aways(rows.X_with_groups, rows.y, rows.exposure)
    skipped = [*vouched_for, schema.exposure]
    if reasons := [f"{name!r} {why}" for name, why in found.items() if name not in skipped]:
        raise InputError(
            f"These columns give the outcome {schema.target!r} away: {'; '.join(reasons)}. Take "
            f"them out of book.features and book.groups or, if one is truly known before the "
            f"outcome, list it in book.vouched_for."
        )
    for model, name in schema.predictions.items():
        if name not in vouched_for and np.allclose(rows.predictions[model], rows.y, 1e-6, 0):
            raise InputError(f"The prediction {name!r} is the outcome itself. Name the model's.")


def find_give_aways(X: pd.DataFrame, y: Floats, exposure: Floats | None) -> dict[str, str]:
    """The reason, by name, for each of these typed columns that gives the outcome away."""
    # Claims and the rest are sampled apart, so that rare claims are all seen.
    sides = [np.flatnonzero(y > 0), np.flatnonzero(y == 0), np.flatnonzero(y < 0)]
    claims, zeros, negatives = (sample(side, MOST_ROWS, 0) for side in sides)
    claim_rate = len(sides[0]) / max(len(sides[0]) + len(sides[1]), 1)
    amounts = sample(np.flatnonzero(y != 0), MOST_ROWS // 4, 0)
    outcomes = [y[amounts]] if exposure is None else [y[amounts], y[amounts] / exposure[amounts]]
    # Only an amount that varies by itself, and not just through the exposure, can be copied.
    ranks = [pd.Series(o).rank() for o in outcomes] if len(np.unique(y[amounts])) > 10 else []
    found = {}
    for name, column in X.items():
        why = None
        if min(len(claims), len(zeros)) >= FEWEST_ROWS:
            why = _flags_claims(column.iloc[claims], column.iloc[zeros], claim_rate)
        if not why and len(amounts) >= 2 * FEWEST_ROWS:
            part = column.iloc[amounts].reset_index(drop=True)
            if type_of(column) == "number" and any(_same_order(part, rank) for rank in ranks):
                why = "ranks the rows exactly as the outcome does"
            elif not len(negatives) and _bands_outcome(pd.factorize(part)[0], y[amounts]):
                why = "is the outcome in bands"
        if why:
            found[str(name)] = why
    return found


def _flags_claims(with_claim: pd.Series, without: pd.Series, claim_rate: float) -> str | None:
    """Does the column rest at one value, or in one range, until there is a claim?"""
    codes = pd.factorize(pd.concat([with_claim, without]), use_na_sentinel=False)[0]
    resting = np.bincount(codes[len(with_claim) :]).argmax()
    moved: Bools = codes != resting
    caught, false_alarms = moved[: len(with_claim)].mean(), moved[len(with_claim) :].mean()
    right, wrong = caught * claim_rate, false_alarms * (1 - claim_rate)
    # Claims closed at nil raise a flag too, so up to half of the flags may have no cost.
    if caught >= 0.98 and false_alarms <= 0.2 and right >= wrong:
        return "tells the rows with a claim from those without"
    is_sure = moved[: len(with_claim)].sum() >= 2 * FEWEST_ROWS and wrong <= 0.002 * right
    if is_sure and caught >= 0.05 and claim_rate < 0.3:
        return "is filled in only where there is a claim"
    is_ordered = type_of(with_claim) == "number" and with_claim.notna().all()
    if is_ordered and len(with_claim) >= 50 and with_claim.min() > without.max():
        return "is higher in every row with a claim than in any without"
    return None


def _same_order(values: pd.Series, outcome_ranks: pd.Series) -> bool:
    if values.isna().mean() > 0.5 or min(values.nunique(), outcome_ranks.nunique()) < 10:
        return False
    return bool(abs(values.rank().corr(outcome_ranks)) >= SAME_ORDER)


def _bands_outcome(codes: Ints, y: Floats) -> bool:
    """Do three or more levels, none of them a single row's, divide the outcome without overlap?"""
    if not 3 <= codes.max() + 1 <= len(y) / 10:
        return False
    ranges = pd.Series(y).groupby(codes).agg(["min", "max"]).sort_values("min").to_numpy()
    return bool(np.all(ranges[1:, 0] > ranges[:-1, 1]))
