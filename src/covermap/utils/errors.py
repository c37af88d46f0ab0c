"""Errors and warnings that are written for the user."""

from collections.abc import Iterable
from difflib import get_close_matches

ROWS_SHOWN = 5


class InputError(ValueError):
    """The data or settings cannot be used. The message names the cause and the remedy."""


class CovermapWarning(UserWarning):
    """The result is right, but less useful than the caller may expect."""


def name_rows(positions: Iterable[int]) -> str:
    """Name the first few row positions, counted from 0.

    >>> name_rows(range(7))
    'rows 0, 1, 2, 3, 4 and 2 more'
    """
    rows = list(positions)
    shown = ", ".join(str(row) for row in rows[:ROWS_SHOWN])
    more = f" and {len(rows) - ROWS_SHOWN:,} more" if len(rows) > ROWS_SHOWN else ""
    return f"{'row' if len(rows) == 1 else 'rows'} {shown}{more}"


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them.

    >>> suggest("alhpa", ["alpha", "seed"])
    "Did you mean 'alpha'?"
    """
    names = {str(option).lower(): str(option) for option in known}
    close = get_close_matches(str(name).lower(), names, n=1)
    if close:
        return f"Did you mean {names[close[0]]!r}?"
    listed = list(names.values())
    return f"Choose from: {', '.join(listed[:30])}{', ...' if len(listed) > 30 else '.'}"


def check_choice(what: str, name: str, known: Iterable[str]) -> None:
    """Refuse a name that is not one of the known ones."""
    known = list(known)
    if name not in known:
        raise InputError(f"Unknown {what} {name!r}. {suggest(name, known)}")
