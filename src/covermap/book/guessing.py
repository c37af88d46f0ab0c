"""Guess each column's role from its name and its values."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from covermap.book.exposure import is_frequency, measure_growth, sounds_like_rate
from covermap.book.leakage import PART_OF_THE_OUTCOME, find_leaks
from covermap.reading.columns import name_key, type_of, words_of
from covermap.reading.limits import MAX_FEATURES, MAX_LEVELS
from covermap.stats.target import target_kind
from covermap.utils.arrays import Floats

# Words in a column's name that hint at its role.
EXPOSURE = (
    r"expo\w*|expos|earned years|(policy|vehicle|car|risk|house) years|year "
    r"fraction|(time|days|years) (on|at) risk|e[chv]y"
)
NOT_EXPOSURE = r"expon\w*|export\w*"
# These may be rating factors too, so the outcomes must bear them out.
MAYBE_EXPOSURE = (
    r"exp(?!e|i)\w*|weights?|duration|duree|term|days|months|years|insured|earned|at risk|in force"
)
ID = r"id|idpol|uid|policy|(policy|pol|customer|client|claim) ?(no|nr|num|number|ref|id)|.* id"
CODE = r"code|postcode|zip|postal|zipcode|region|area|zone|territory|district|class|type|make"
PRICE = r"pred|predicted|prediction|fitted|expected|premium|price|glm|gbm"
BOUND = r"(.* )?(lower|upper)( bound)?|(lower|upper) .*|lo|hi"
PART = r"split|fold|part|sample|trained on|is train|train|holdout"
START = r"start|begin|beg|from|inception|effective|accident|acc|loss|occurrence|underwriting|uw"
PERIOD = (
    r"((cal|calendar|policy|pol|cover|exposure|financial|fiscal|" + START + r") ?)?"
    r"(year|yr|quarter|qtr|month|period|year ?month|date)|year ?of "
    r"?account|yoa|uwy|ay|annee|jaar|jahr"
)
PERSONAL_DATE = (
    r"birth\w*|dob|born|nais\w*|first|cancel\w*|lapse\w*|geburt\w*|geboorte\w*|licen[cs]e\w*|lic|registration|reg|built|"
    r"manufactur\w*|purchase\w*"
)
# Dates that spread further are births or the like, unless their name says otherwise.
LONGEST_HISTORY = pd.Timedelta(days=15 * 365)
CLAIM_COUNT = r"n ?claims?|claims? ?(nb|n|no|count)|(num|nb|number of) ?claims?|claims"


@dataclass
class Guess:
    """What the draft will say."""

    target: str
    roles: dict[str, str] = field(default_factory=dict)
    features: dict[str, str] = field(default_factory=dict)  # with a description
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason
    categories: list[str] = field(default_factory=list)
    predictions: list[str] = field(default_factory=list)
    is_rate: bool = False


def _is_prediction(name: str, column: pd.Series, y: np.ndarray) -> bool:
    """A vehicle's price has the name of one, but not the size of the outcomes."""
    return _has(PRICE, name) and abs(column.mean()) < 10 * np.abs(y).mean()


def is_named(pattern: str, name: str) -> bool:
    return any(re.fullmatch(pattern, spelling) for spelling in (words_of(name), name_key(name)))


def _has(pattern: str, name: str) -> bool:
    return re.search(rf"\b({pattern})\b", words_of(name)) is not None


def guess_roles(X: pd.DataFrame, y: Floats, guess: Guess) -> None:
    """Fill in the guess from the typed columns."""
    types = {str(name): type_of(column) for name, column in X.items()}
    distinct = X.nunique()
    exposure = _guess_exposure(X, y, guess)
    leaks = find_leaks(
        X, y, None if exposure is None else X[exposure].where(X[exposure] > 0).to_numpy()
    )
    leaks |= {name: PART_OF_THE_OUTCOME for name in types if _is_peril(name, X[name], y, guess)}
    leaks.pop(exposure or "", None)
    ids = [name for name in types if is_named(ID, name) and distinct[name] > len(X) / 20]
    dates = [name for name in types if types[name] == "date" and _dates_the_cover(name, X[name])]
    dates.sort(key=lambda name: not _has(START, name))
    for role, names in (("exposure", [exposure] if exposure else []), ("id", ids), ("date", dates)):
        if usable := [name for name in names if name not in leaks]:
            guess.roles[role] = usable[0]
    for name, kind in types.items():
        if name in guess.roles.values():
            continue
        column, levels = X[name], distinct[name]
        is_counter = kind == "number" and levels > 20 and (column.diff().iloc[1:] == 1).all()
        has_own_levels = kind == "category" and levels > min(max(len(X) / 2, 20), MAX_LEVELS)
        reasons = {
            f"it gives the outcome away, since it {leaks.get(name)}": name in leaks,
            "it never varies": column.nunique(dropna=False) < 2,
            "it is a date": kind == "date",
            "it looks like an identifier": name in ids or is_counter or has_own_levels,
            "it looks like a split; see split.column": is_named(PART, name) and levels <= 10,
            "it looks like a prediction": kind == "number" and _is_prediction(name, column, y),
            "it looks like an end of an interval; see book.intervals": is_named(BOUND, name),
            f"the limit is {MAX_FEATURES} features": len(guess.features) == MAX_FEATURES,
        }
        if why := next((why for why, holds in reasons.items() if holds), None):
            guess.left_out[name] = why
            guess.predictions += [name] * why.endswith("prediction")
            continue
        is_whole = kind == "number" and (column.dropna() % 1 == 0).all()
        if is_named(ID, name) or (is_whole and _has(CODE, name) and 2 < levels <= MAX_LEVELS):
            guess.categories.append(name)
            kind = "category"
        guess.features[name] = f"category, {levels:,} levels" if kind == "category" else kind


def _guess_exposure(X: pd.DataFrame, y: Floats, guess: Guess) -> str | None:
    """A column with such a name, unless the outcomes are claim sizes, which it does not scale."""
    numbers = [str(n) for n, c in X.items() if type_of(c) == "number" and (c > 0).mean() > 0.8]
    # An average is per claim, and a loss ratio per unit of premium.
    for target, divisor in (
        (r"average|avg|mean|severity", CLAIM_COUNT),
        (r"ratio|lr", r".*prem\w*"),
    ):
        if _has(target, guess.target) and (found := [n for n in numbers if is_named(divisor, n)]):
            guess.is_rate = True
            return found[0]
    named = [n for n in numbers if _has(EXPOSURE, n) and not _has(NOT_EXPOSURE, n)]
    named.sort(key=lambda name: not is_named(EXPOSURE, name))
    named += [n for n in numbers if _has(r"exp(p?days| ?weights?| ?years?| ?months)", n)]
    maybe = [n for n in numbers if _has(MAYBE_EXPOSURE, n) and n not in named and _is_time(n)]
    kind, may_be_sizes = target_kind(y), np.mean(y > 0) > 0.6
    for name in named + maybe:
        values = np.nan_to_num(X[name].to_numpy(), posinf=0)
        growth = measure_growth(y, values)
        is_rate = is_frequency(y, values) or (growth.is_inverse and growth.has_zeros)
        if name in named:
            is_rate |= growth.is_inverse or (
                sounds_like_rate(guess.target) and not growth.is_clear and not may_be_sizes
            )
        if is_rate and kind != "real":
            guess.is_rate = True
            return name
        if growth.is_clear or (
            name in named and not (may_be_sizes and kind != "count") and not growth.is_absent
        ):
            return name
    return None


def _is_time(name: str) -> bool:
    """Years of no claims or a vehicle's weight may go with cost too, but are no time at risk."""
    return not _has(r"age|ncd|ncb|claims?|licen\w*|driv\w*|veh\w*|car|sum|value|since", name)


def _dates_the_cover(name: str, dates: pd.Series) -> bool:
    early, late = dates.quantile([0.02, 0.98])
    is_plausible = late - early < LONGEST_HISTORY or _has(START, name) or is_named(PERIOD, name)
    return dates.nunique() > 1 and is_plausible and not _has(PERSONAL_DATE, name)


def _is_peril(name: str, column: pd.Series, y: Floats, guess: Guess) -> bool:
    """A column such as loss_fire beside the target loss, however rare its claims."""
    if type_of(column) != "number" or not name_key(name).startswith(name_key(guess.target)):
        return False
    return bool((column.fillna(0).abs() <= np.abs(y) * 1.001).all())
