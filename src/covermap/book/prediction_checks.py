"""Are the user's predictions in the unit and on the basis of the outcomes?"""

import numpy as np

from covermap.book.schema import BookSchema
from covermap.book.table import Rows
from covermap.utils.arrays import Floats
from covermap.utils.errors import InputError

WILD_RATIO = 5.0  # no model is this far off, and the least change of unit is 12
NOTABLE_RATIO = 1.25  # more than expenses or a year's inflation would explain
# Exposures that vary less than this cannot tell a rate from a total.
MIN_CONTRAST = 0.03
IN_A_YEAR = {"months": 12.0, "days": 365.0}
NEAR = 1.5  # a ratio within this factor of 12 or 365 suggests the unit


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
                f"book.prediction_basis to rate, and otherwise to total.{_in_years(ratio)}"
            )
        if schema.kind == "real":
            continue
        if rows.exposure is not None:
            notes += _check_basis(name, point, rows.y, rows.exposure, schema, basis_is_stated)
        if not 1 / NOTABLE_RATIO < ratio < NOTABLE_RATIO:
            notes.append(f"{found}.")
        if not_positive := int(np.sum(point <= 0)):
            notes.append(f"Predictions in {name!r} that are not above zero: {not_positive:,}.")
    return notes


def _in_years(ratio: float) -> str:
    """The remedy where the gap is that between a year and a smaller unit of exposure."""
    for unit, count in IN_A_YEAR.items():
        if count / NEAR < ratio < count * NEAR:
            return f" For annual prices, give the exposure in years, not in {unit}."
    return ""


def _ratio(point: Floats, y: Floats, signed: bool) -> float:
    return float(np.abs(point).sum() / np.abs(y).sum() if signed else point.sum() / y.sum())


def _is_wild(ratio: float, point: Floats, y: Floats, signed: bool) -> bool:
    """Is the gap too large for a poor model, and for luck with a few large claims?"""
    errors = y - point
    is_beyond_chance = bool(abs(errors.mean()) > 2 * errors.std() / np.sqrt(len(y)))
    if signed:
        # Predictions near zero are right for an outcome that is mostly noise about zero.
        is_far_off = bool(abs(errors.mean()) > 0.5 * y.std())
        return ratio > WILD_RATIO or (ratio < 1 / WILD_RATIO and is_far_off and is_beyond_chance)
    return not 1 / WILD_RATIO < ratio < WILD_RATIO and is_beyond_chance


def _check_basis(
    name: str, point: Floats, y: Floats, exposure: Floats, schema: BookSchema, is_stated: bool
) -> list[str]:
    """Totals grow with the exposure and rates do not. The outcomes say whether that matters."""
    as_rates = schema.predictions_are_rates
    given, other = (point / exposure,) * 2 if as_rates else (point, point * exposure)
    short = exposure < exposure.mean()
    if not short.any() or min(point.sum(), other.sum()) <= 0:
        return []

    def share(values: Floats) -> float:
        return float(values[short].sum() / values.sum())

    if short.mean() - share(exposure) < MIN_CONTRAST:
        return []
    if (share(given) > (short.mean() + share(exposure)) / 2) == as_rates:
        return []
    # A rate may be for a year or a full term, whatever the unit of the exposure.
    terms = [1.0] if as_rates else [1.0, *IN_A_YEAR.values(), float(np.quantile(exposure, 0.95))]
    term = min(terms, key=lambda length: abs(np.log(other.sum() / length / y.sum())))
    gap, other_gap = (abs(np.log(v.sum() / y.sum())) for v in (point, other / term))
    miss, other_miss = (abs(share(v) - share(y)) for v in (point, other))
    gap_error, miss_error = (np.linalg.norm(v) / y.sum() for v in (y, y * (short - share(y))))
    by_total = gap > 2 * gap_error and other_gap < gap / 2
    by_shape = miss > 3 * miss_error and other_miss < miss / 2 and other_gap < gap
    doubt = (
        f"The predictions in {name!r} look like {'totals' if as_rates else 'rates'}, since they "
        f"{'grow' if as_rates else 'do not grow'} with {schema.exposure!r}"
    )
    remedy = "Set book.prediction_basis to rate if they are per unit of exposure, or else to total."
    remedy += _in_years(term)
    if not is_stated and (by_total or by_shape):
        raise InputError(f"{doubt}, and they fit the outcomes better as rates. {remedy}")
    is_borne_out = other_miss > 3 * miss_error and miss < other_miss / 2
    if by_total or by_shape or not (is_stated or is_borne_out):
        return [f"{doubt}, but were read as {'rates' if as_rates else 'totals'}. {remedy}"]
    return []
