"""One level under several spellings."""

import re
from collections import Counter

import numpy as np
import pandas as pd

# In codes this short, case can matter: a and A are often different classes.
LONGEST_CODE = 2
MAX_FLAG_LEVELS = 3  # yes, no and unknown
_TRUTH = {"true": "1", "false": "0"}
_FLAGS = _TRUTH | {"yes": "1", "y": "1", "no": "0", "n": "0"}


def merge_spellings(column: pd.Series) -> pd.Series:
    """Levels that differ only in case or spaces become one, under the commonest spelling."""
    levels = list(column.cat.categories)
    keys = [level if len(level) <= LONGEST_CODE else _plain(level) for level in levels]
    if len(set(keys)) == len(keys):
        return column
    counts = column.value_counts(sort=False).to_numpy()
    commonest = dict[str, str]()
    for place in np.argsort(-counts, kind="stable"):
        commonest.setdefault(keys[place], levels[place])
    return _renamed(column, [commonest[key] for key in keys])


def spell_as(column: pd.Series, levels: list[str]) -> pd.Series:
    """An unseen label becomes the book's level, where just one matches it.

    >>> list(spell_as(pd.Series(["1", "WEST", "Ab"], dtype="category"), ["01", "West", "ab", "AB"]))
    ['01', 'West', 'Ab']
    """
    labels, known = list(column.cat.categories), set(levels)
    if known.issuperset(labels):
        return column
    # N is no only beside a yes; elsewhere it may be north.
    is_flag = len(levels) <= MAX_FLAG_LEVELS and {"0", "1"} <= {_key(v, _FLAGS) for v in levels}
    words = _FLAGS if is_flag else _TRUTH
    keys = [_key(level, words) for level in levels]
    uses = Counter(keys)
    match = {key: level for key, level in zip(keys, levels, strict=True) if uses[key] == 1}
    return _renamed(column, [v if v in known else match.get(_key(v, words), v) for v in labels])


def _plain(label: str) -> str:
    return " ".join(label.casefold().split())


def _key(label: str, words: dict[str, str]) -> str:
    plain = _plain(label)
    return words.get(plain) or re.sub("^0+(?=[0-9]+$)", "", plain)


def _renamed(column: pd.Series, names: list[str]) -> pd.Series:
    codes, levels = pd.factorize(pd.Index(names, dtype=str), sort=True)
    return pd.Series(pd.Categorical.from_codes(np.append(codes, -1)[column.cat.codes], levels))
