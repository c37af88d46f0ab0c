"""Draft an environment's settings from a book, for the user to check."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from covermap.book.columns import (
    ColumnError,
    ColumnType,
    find_column,
    name_key,
    type_columns,
    type_of,
)
from covermap.book.files import read_book
from covermap.book.furniture import any_furniture, find_furniture
from covermap.book.give_aways import find_give_aways
from covermap.book.limits import MOST_FEATURES, MOST_LEVELS
from covermap.book.settings import ReadingSettings
from covermap.core.errors import InputError
from covermap.core.target import target_kind

# Words in a column's name that hint at its role.
EXPOSURE = r"expo|expos|exposure|earned years|policy years|vehicle years|year fraction"
ID = r"id|idpol|uid|policy|(policy|pol|customer|client|claim) ?(no|nr|num|number|ref|id)|.* id"
CODE = r"code|postcode|zip|postal|zipcode|region|area|zone|territory|district|class|type|make"
PREDICTION = r"pred|predicted|prediction|fitted|expected|premium|price|glm|gbm"
BOUND = r"(.* )?(lower|upper)( bound)?|(lower|upper) .*|lo|hi"
PART = r"split|fold|part|sample|trained on|is train|train|holdout"
START = r"start|inception|effective|accident|acc|loss|occurrence"
KINDS = {
    "cost": "a claim cost with zeros",
    "severity": "a positive amount",
    "count": "a count",
    "real": "a number of either sign",
}


@dataclass(frozen=True)
class Draft:
    """The text of globals.yml and parameters.yml, and what the user should know of them."""

    globals_text: str
    parameters_text: str
    notes: list[str]


@dataclass
class _Guess:
    target: str
    roles: dict[str, str] = field(default_factory=dict)
    features: dict[str, str] = field(default_factory=dict)  # with a description
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason
    categories: list[str] = field(default_factory=list)
    predictions: list[str] = field(default_factory=list)


def draft_environment(
    path: str | Path, target: str, reading: ReadingSettings | None = None
) -> Draft:
    """Guess each column's role from its name and its values."""
    reading = reading or ReadingSettings()
    raw = read_book(path, reading)
    if raw.empty:
        raise InputError(f"The book {path} is empty: it has no rows.")
    place = find_column(raw, target, "--target")
    guess = _Guess(str(raw.columns[place]))
    others = [column for j, (_, column) in enumerate(raw.items()) if j != place]
    furniture = any_furniture(find_furniture(raw, raw.iloc[:, place], others))
    typed = _type_what_can_be(raw[~furniture], guess, reading)
    y = typed.pop(guess.target).to_numpy()
    known = np.isfinite(y)
    if not known.any():
        raise InputError(f"The target {target!r} has no values.")
    X, y = pd.DataFrame(typed)[known], y[known]
    _guess_roles(X, y, guess)
    if not guess.features:
        raise InputError(f"No column of {path} can be a feature. Check the file's layout.")
    notes = [f"Left out {name!r}: {why}." for name, why in guess.left_out.items()]
    return Draft(
        f"book_path: {_quoted(Path(path).as_posix())}\ndata_dir: data   # where outputs go\n",
        _parameters(guess, KINDS[target_kind(y)], reading),
        [*raw.attrs.get("notes", []), *notes],
    )


def _type_what_can_be(
    raw: pd.DataFrame, guess: _Guess, reading: ReadingSettings
) -> dict[str, pd.Series]:
    """Type the columns together, as a run will; one that a run would refuse is left out."""
    repeated = raw.columns[raw.columns.duplicated()]
    guess.left_out |= {str(name): "two columns have this name" for name in repeated if name}
    cells = {
        str(name): column
        for name, column in raw.items()
        if name and name not in repeated and not re.match("Unnamed: |__index_level_", str(name))
    }
    types: dict[str, ColumnType] = {name: "category" for name in cells if _is(ID, name)}
    types[guess.target] = "number"
    while True:
        try:
            return type_columns(cells, types, reading, raw.attrs.get("separator")).columns
        except ColumnError as error:
            if error.column == guess.target:
                raise
            del cells[error.column]
            guess.left_out[error.column] = str(error).removesuffix(".")


def _guess_roles(X: pd.DataFrame, y: np.ndarray, guess: _Guess) -> None:
    types = {str(name): type_of(column) for name, column in X.items()}
    distinct = X.nunique()
    exposures = [n for n in types if types[n] == "number" and _has(EXPOSURE, n) and X[n].max() > 0]
    exposures.sort(key=lambda name: not _is(EXPOSURE, name))
    exposure = X[exposures[0]].where(X[exposures[0]] > 0).to_numpy() if exposures else None
    give_aways = find_give_aways(X.drop(columns=exposures[:1]), y, exposure)
    ids = [n for n in types if _is(ID, n) and distinct[n] > len(X) / 20]
    dates = [n for n in types if types[n] == "date"]
    dates.sort(key=lambda name: not _has(START, name))
    for role, names in (("exposure", exposures), ("id", ids), ("date", dates)):
        if usable := [name for name in names if name not in give_aways]:
            guess.roles[role] = usable[0]
    for name, kind in types.items():
        if name in guess.roles.values():
            continue
        column, levels = X[name], distinct[name]
        is_counter = kind == "number" and levels > 20 and (column.diff().iloc[1:] == 1).all()
        has_own_levels = kind == "category" and levels > min(max(len(X) / 2, 20), MOST_LEVELS)
        reasons = {
            f"it gives the outcome away, since it {give_aways.get(name)}": name in give_aways,
            "it never varies": column.nunique(dropna=False) < 2,
            "it is a date": kind == "date",
            "it looks like an identifier": name in ids or is_counter or has_own_levels,
            "it looks like a split; see split.column": _is(PART, name) and levels <= 10,
            "it looks like a prediction": kind == "number" and _is_prediction(name, column, y),
            "it looks like an end of an interval; see book.intervals": _is(BOUND, name),
            f"the limit is {MOST_FEATURES} features": len(guess.features) == MOST_FEATURES,
        }
        if why := next((why for why, holds in reasons.items() if holds), None):
            guess.left_out[name] = why
            guess.predictions += [name] * why.endswith("prediction")
            continue
        is_whole = kind == "number" and (column.dropna() % 1 == 0).all()
        if _is(ID, name) or (is_whole and _has(CODE, name) and 2 < levels <= MOST_LEVELS):
            guess.categories.append(name)
            kind = "category"
        guess.features[name] = f"category, {levels:,} levels" if kind == "category" else kind


def _is_prediction(name: str, column: pd.Series, y: np.ndarray) -> bool:
    """A vehicle's price has the name of one, but not the size of the outcomes."""
    return _has(PREDICTION, name) and abs(column.mean()) < 10 * np.abs(y).mean()


def _words(name: str) -> str:
    """
    >>> _words("PolicyID"), _words("veh_zip2")
    ('policy id', 'veh zip')
    """
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()


def _is(pattern: str, name: str) -> bool:
    return any(re.fullmatch(pattern, spelling) for spelling in (_words(name), name_key(name)))


def _has(pattern: str, name: str) -> bool:
    return re.search(rf"\b({pattern})\b", _words(name)) is not None


def _parameters(guess: _Guess, kind: str, reading: ReadingSettings) -> str:
    hints = {
        "exposure": "time at risk; outcomes are taken to grow with it",
        "id": "rows that share it are never split apart",
        "date": "for the drift test, and for out-of-time splits",
    }
    lines = [
        "# Drafted from the columns' names and values. Check every line before you run.",
        "book:",
        f"  target: {_quoted(guess.target)}   # {kind}",
        *(
            f"  {role}: {_quoted(guess.roles[role])}   # {hint}"
            if role in guess.roles
            else f"  # {role}: COLUMN   # {hint}"
            for role, hint in hints.items()
        ),
        "  features:   # keep only what is known before the outcome",
        *(f"    - {_quoted(name)}   # {about}" for name, about in guess.features.items()),
        *(f"    # - {_quoted(n)}   # left out: {_one_line(w)}" for n, w in guess.left_out.items()),
        f"  categories: [{', '.join(map(_quoted, guess.categories))}]   # numbers that are codes",
        "  # Your own models, the champion first. Without them, LightGBM and a GLM are fitted.",
        "  # predictions:",
        *(f"  #   {_quoted(name)}: {_quoted(name)}" for name in guess.predictions),
        *(["  #   current: COLUMN"] if not guess.predictions else []),
        "  # prediction_basis: total   # or rate, if they are per unit of exposure",
    ]
    if stated := reading.model_dump(exclude_none=True):
        lines.append(f"  reading: {json.dumps(stated)}")
    return "\n".join([*lines, ""])


def _quoted(text: str) -> str:
    r"""A YAML string that the configuration loader gives back unchanged.

    >>> print(_quoted("no"), _quoted("${oc.env:HOME}"))
    "no" "\\${oc.env:HOME}"
    """
    escaped = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
    return _one_line(json.dumps(escaped, ensure_ascii=False))


def _one_line(text: str) -> str:
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)
