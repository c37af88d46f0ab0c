"""Are the user's predictions in the unit and on the basis of the outcomes?"""

import numpy as np

from covermap.book.schema import BookSchema
from covermap.book.table import Rows
from covermap.core.arrays import Floats
from covermap.core.errors import InputError

WILD_RATIO = 5.0
NOTABLE_RATIO = 1.25


def check_predictions(rows: Rows, schema: BookSchema, basis_is_stated: bool) -> list[str]:
    """Stop on a wrong unit or basis; return notes on what is merely unusual."""
    notes = []
    for model, name in schema.predictions.items():
        point = rows.predictions[model]
        ratio = _ratio(point, rows.y, schema.kind == "real")
        found = f"The predictions in {name!r} add up to {ratio:.3g} times the outcomes"
        if schema.kind == "real":
            found = f"The predictions in {name!r} are {ratio:.3g} times the size of the outcomes"
        if _is_wild(ratio, point, rows.y, schema.kind == "real"):
            raise InputError(
                f"{found}, so their unit or basis is wrong. Give them in the unit of "
                f"{schema.target!r}; if they are per unit of exposure, name book.exposure and set "
                f"book.prediction_basis to rate, and otherwise to total."
            )
        if schema.kind == "real":
            continue
        if rows.exposure is not None and (
            other := _other_basis(point, rows.y, rows.exposure, schema.predictions_are_rates)
        ):
            if not basis_is_stated:
                raise InputError(
                    f"The predictions in {name!r} look like rates: they do not grow with "
                    f"{schema.exposure!r}, and the outcomes do. Set book.prediction_basis to rate "
                    f"if they are per unit of exposure, or else to total."
                )
            notes.append(f"The predictions in {name!r} look like {other}s: check their basis.")
        if not 1 / NOTABLE_RATIO < ratio < NOTABLE_RATIO:
            notes.append(f"{found}.")
        if not_positive := int(np.sum(point <= 0)):
            notes.append(f"Predictions in {name!r} that are not above zero: {not_positive:,}.")
    return notes


def _ratio(point: Floats, y: Floats, signed: bool) -> float:
    return float(np.abs(point).sum() / np.abs(y).sum() if signed else point.sum() / y.sum())


def _is_wild(ratio: float, point: Floats, y: Floats, signed: bool) -> bool:
    """Is the gap too large for a poor model, and for luck with a few large claims?"""
    errors = y - point
    is_beyond_chance = abs(errors.mean()) > 2 * errors.std() / np.sqrt(len(y))
    if signed:
        # Predictions near zero are right for an outcome that is mostly noise about zero.
        is_far_off = abs(errors.mean()) > 0.5 * y.std()
        return ratio > WILD_RATIO or (ratio < 1 / WILD_RATIO and is_far_off and is_beyond_chance)
    return not 1 / WILD_RATIO < ratio < WILD_RATIO and is_beyond_chance


def _other_basis(point: Floats, y: Floats, exposure: Floats, as_rates: bool) -> str | None:
    """The other basis, if it fits both the total and the way that outcomes grow with exposure."""
    other = point / exposure if as_rates else point * exposure
    short = exposure < exposure.mean()
    if short.all() or not short.any() or min(point.sum(), other.sum()) <= 0:
        return None
    share, our_share, other_share = (v[short].sum() / v.sum() for v in (y, point, other))
    error = np.sqrt(np.sum((y * (short - share)) ** 2)) / y.sum()
    miss, other_miss = abs(our_share - share), abs(other_share - share)
    gap, other_gap = (abs(np.log(v.sum() / y.sum())) for v in (point, other))
    # Outcomes are often less than proportional to exposure, so the total may decide alone.
    ignores_exposure = abs(our_share - short.mean()) < abs(our_share - other_share) / 4
    total_error = np.sqrt(np.sum(y**2)) / y.sum()
    by_shape = miss > 3 * error and other_miss < miss / 2 and other_gap < gap
    by_total = ignores_exposure and gap > 2 * total_error and other_gap < gap / 2
    return ("total" if as_rates else "rate") if by_shape or by_total else None
