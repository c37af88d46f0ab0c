"""Columns that are known only after the outcome, such as a claim count or a claim flag.

Each rule looks for a near identity, which no rating factor reaches, however strong it is.
"""

import numpy as np
import pandas as pd

from covermap.book.schema import BookSchema
from covermap.book.table import Rows
from covermap.reading.columns import type_of
from covermap.utils.arrays import Bools, Floats, Ints
from covermap.utils.errors import InputError
from covermap.utils.folds import sample

MAX_ROWS = 20_000  # a near identity shows on far fewer
MIN_ROWS = 15  # on each side, or an identity could be chance
SAME_ORDER = 0.999  # rank correlation; a carat and a diamond's price reach 0.96
ROUNDING = 1e-4  # relative, of amounts stored to the cent
MIN_EQUAL = 3  # different amounts. A feature with the outcome's value once or twice is chance
PART_OF_THE_OUTCOME = "is a part of the outcome"


def refuse_leaks(rows: Rows, schema: BookSchema) -> None:
    vouched_for = schema.vouched_for
    found = find_leaks(rows.X_with_groups, rows.y, rows.exposure)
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


def find_leaks(X: pd.DataFrame, y: Floats, exposure: Floats | None) -> dict[str, str]:
    """The reason, by name, for each of these typed columns that gives the outcome away."""
    # Claims and the rest are sampled apart, so that rare claims are all seen.
    sides = [np.flatnonzero(y > 0), np.flatnonzero(y == 0), np.flatnonzero(y < 0)]
    claims, zeros, negatives = (sample(side, MAX_ROWS, 0) for side in sides)
    claim_rate = len(sides[0]) / max(len(sides[0]) + len(sides[1]), 1)
    amounts = sample(np.flatnonzero(y != 0), MAX_ROWS // 4, 0)
    outcomes = [y[amounts]] if exposure is None else [y[amounts], y[amounts] / exposure[amounts]]
    # Only an amount that varies by itself, and not just through the exposure, can be copied.
    ranks = [pd.Series(o).rank() for o in outcomes] if len(np.unique(y[amounts])) > 10 else []
    found = {}
    for name, column in X.items():
        why = None
        if min(len(claims), len(zeros)) >= MIN_ROWS:
            why = _flags_claims(column.iloc[claims], column.iloc[zeros], claim_rate)
        if not why and len(amounts) >= 2 * MIN_ROWS:
            part = column.iloc[amounts].reset_index(drop=True)
            if type_of(column) == "number" and any(_same_order(part, rank) for rank in ranks):
                why = "ranks the rows exactly as the outcome does"
            elif not len(negatives) and _bands_outcome(pd.factorize(part)[0], y[amounts]):
                why = "is the outcome in bands"
        if not why and type_of(column) == "number" and _is_part(column.to_numpy(), y):
            why = PART_OF_THE_OUTCOME
        if why:
            found[str(name)] = why
    return dict.fromkeys(_summands(X, y), PART_OF_THE_OUTCOME) | found


def _is_part(values: Floats, y: Floats) -> bool:
    """One peril's cost never exceeds the whole, and now and then is the whole."""
    filled = np.flatnonzero((values != 0) & ~np.isnan(values))
    if not len(filled) or np.mean(y[filled] == 0) > 0.01:
        return False
    part, whole = values[filled], y[filled]
    if np.mean(np.abs(part) > np.abs(whole) * (1 + ROUNDING)) > 0.01:
        return False
    equal = np.isclose(part, whole, ROUNDING, 0)
    # A count of one or more may have a least value that is a rating factor.
    is_amount = np.mean(y == 0) > 0.05 or len(np.unique(whole[equal])) > 10
    return bool(is_amount and len(np.unique(whole[equal])) >= MIN_EQUAL and equal.mean() > 0.2)


def _summands(X: pd.DataFrame, y: Floats) -> list[str]:
    """The columns whose sum or difference is the outcome, as with paid, reserved and recovered."""
    names = [str(name) for name, column in X.items() if type_of(column) == "number"]
    rows = sample(np.flatnonzero(y != 0), MAX_ROWS // 4, 0)
    if len(names) < 2 or len(rows) < max(2 * MIN_ROWS, 3 * len(names)):
        return []
    values = np.nan_to_num(X[names].iloc[rows].to_numpy(float), posinf=0, neginf=0)
    weights = np.linalg.lstsq(values, y[rows], rcond=None)[0].round()
    if (
        np.abs(weights).max() != 1
        or np.mean(np.isclose(values @ weights, y[rows], ROUNDING, 0.02)) < 0.98
    ):
        return []
    return [name for name, weight in zip(names, weights, strict=True) if weight]


def _flags_claims(with_claim: pd.Series, without: pd.Series, claim_rate: float) -> str | None:
    """Does the column rest at one value, or in one range, until there is a claim?"""
    codes = pd.factorize(pd.concat([with_claim, without]), use_na_sentinel=False)[0]
    resting = np.bincount(codes[len(with_claim) :]).argmax()
    moved: Bools = codes != resting
    caught = moved[: len(with_claim)].mean()
    false_alarms = moved[len(with_claim) :].mean()
    right, wrong = caught * claim_rate, false_alarms * (1 - claim_rate)
    # Claims closed at nil raise a flag too, so up to half of the flags may have no cost.
    if caught >= 0.98 and false_alarms <= 0.2 and right >= wrong:
        return "tells the rows with a claim from those without"
    is_sure = moved[: len(with_claim)].sum() >= 2 * MIN_ROWS and wrong <= 0.002 * right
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
