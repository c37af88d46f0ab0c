"""Draft an environment's settings from a book, for the user to check."""

import json
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from covermap.book.guessing import ID, PERIOD, Guess, guess_roles, is_named
from covermap.reading.columns import (
    ColumnError,
    ColumnType,
    find_column,
    type_columns,
)
from covermap.reading.files import read_book
from covermap.reading.non_policies import any_non_policy, find_non_policies
from covermap.reading.settings import ReadingSettings
from covermap.stats.target import target_kind
from covermap.utils.errors import InputError
from covermap.utils.storage import Location, as_path

KIND_NAMES = {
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


def draft_environment(path: Location, target: str, reading: ReadingSettings | None = None) -> Draft:
    """Guess each column's role from its name and its values."""
    reading = reading or ReadingSettings()
    raw = read_book(path, reading)
    if raw.empty:
        raise InputError(f"The book {path} is empty: it has no rows.")
    place = find_column(raw, target, "--target")
    guess = Guess(str(raw.columns[place]))
    others = [column for j, (_, column) in enumerate(raw.items()) if j != place]
    non_policies = any_non_policy(find_non_policies(raw, raw.iloc[:, place], others))
    typed = _type_what_can_be(raw[~non_policies], guess, reading)
    y = typed.pop(guess.target).to_numpy()
    known = np.isfinite(y)
    if not known.any():
        raise InputError(f"The target {target!r} has no values.")
    X, y = pd.DataFrame(typed)[known], y[known]
    guess_roles(X, y, guess)
    if not guess.features:
        raise InputError(f"No column of {path} can be a feature. Check the file's layout.")
    notes = [f"Left out {name!r}: {why}." for name, why in guess.left_out.items()]
    return Draft(
        f"book_path: {_quoted(as_path(path).as_posix())}\ndata_dir: data   # where outputs go\n",
        _parameters(guess, KIND_NAMES[target_kind(y)], reading),
        [*raw.attrs.get("notes", []), *notes],
    )


def _type_what_can_be(
    raw: pd.DataFrame, guess: Guess, reading: ReadingSettings
) -> dict[str, pd.Series]:
    """Type the columns together, as a run will; one that a run would refuse is left out."""
    repeated = raw.columns[raw.columns.duplicated()]
    guess.left_out |= {str(name): "two columns have this name" for name in repeated if name}
    cells = {
        str(name): column
        for name, column in raw.items()
        if name and name not in repeated and not re.match("Unnamed: |__index_level_", str(name))
    }
    types: dict[str, ColumnType] = {name: "category" for name in cells if is_named(ID, name)}
    # 2003 or 2019Q3 is a date only under such a name. If it fails as one, it is typed as it looks.
    types |= {name: "date" for name in cells if is_named(PERIOD, name)}
    types[guess.target] = "number"
    while True:
        try:
            return type_columns(cells, types, reading, raw.attrs.get("separator")).columns
        except ColumnError as error:
            if error.column == guess.target:
                raise
            if types.pop(error.column, None) == "date" and "day_zero" not in str(error):
                continue
            del cells[error.column]
            guess.left_out[error.column] = str(error).removesuffix(".")


def _parameters(guess: Guess, kind: str, reading: ReadingSettings) -> str:
    hints = {
        "exposure": "time at risk; outcomes are taken to grow with it",
        "id": "rows that share it count as one policy",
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
        *(
            ["  target_basis: rate   # it looks like an outcome per unit of exposure"]
            * guess.is_rate
        ),
        "  features:   # keep only what is known before the outcome",
        *(f"    - {_quoted(name)}   # {about}" for name, about in guess.features.items()),
        *(f"    # - {_quoted(n)}   # left out: {_one_line(w)}" for n, w in guess.left_out.items()),
        f"  categories: [{', '.join(map(_quoted, guess.categories))}]   # numbers that are codes",
        "  # Your own models, the champion first. Without them, LightGBM and a GLM are fitted.",
        "  # predictions:",
        *(f"  #   {_quoted(name)}: {_quoted(name)}" for name in guess.predictions),
        *(["  #   current: COLUMN"] if not guess.predictions else []),
        "  # prediction_basis: total   # or rate; unless set, they are on the basis of the target",
    ]
    if stated := reading.model_dump(mode="json", exclude_none=True):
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
