"""Work that is done once for each method, and the tables that come of it."""

import logging
from collections.abc import Callable, Iterable
from time import monotonic

import numpy as np
import pandas as pd

from covermap.utils.parallel import parallel_map

log = logging.getLogger(__name__)
_LONG_SECONDS = 5


def for_each[Result](methods: Iterable[str], work: Callable[[str], Result]) -> dict[str, Result]:
    """The work's result for each method, computed side by side; a long step shows its progress."""
    names, started = list(methods), monotonic()

    def with_progress(name: str) -> Result:
        try:
            result = work(name)
        except Exception as error:
            error.add_note(f"The method was {name}.")
            raise
        if monotonic() - started > _LONG_SECONDS:
            log.info("%14s%s done", "", name)
        return result

    return dict(zip(names, parallel_map(with_progress, names), strict=True))


def stack(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One table, with the method in its first column."""
    filled = [table for table in tables.values() if len(table)] or [next(iter(tables.values()))]
    stacked = pd.concat(filled, ignore_index=True)
    methods = np.repeat(list(tables), [len(table) for table in tables.values()])
    stacked.insert(0, "method", pd.Series(methods, dtype=str))
    return stacked


def stack_rows(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """As `stack`, for policy rows: the method is a category, which costs one byte a row."""
    stacked = pd.concat(tables.values(), ignore_index=True)
    codes = np.repeat(np.arange(len(tables), dtype=np.int16), [len(t) for t in tables.values()])
    stacked.insert(1, "method", pd.Categorical.from_codes(codes, pd.Index(list(tables))))
    return stacked


def unstack_rows(stacked: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The inverse of `stack_rows` for tables of one length, as views that copy nothing."""
    methods = list(stacked["method"].unique())
    size = len(stacked) // len(methods)
    return {name: stacked.iloc[i * size : (i + 1) * size] for i, name in enumerate(methods)}


def merge_notes(notes: dict[str, list[str]]) -> list[dict[str, object]]:
    """Each distinct note once, with the methods that it concerns."""
    distinct = dict.fromkeys(note for own in notes.values() for note in own)
    return [
        {"note": note, "methods": [name for name, own in notes.items() if note in own]}
        for note in distinct
    ]
