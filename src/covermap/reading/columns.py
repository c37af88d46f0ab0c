"""Find columns by name and give each a type, for a book and for new policies alike."""

import datetime
import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from covermap.reading.cells import Cells, Readings, are_words, currencies, read_labels, read_numbers
from covermap.reading.dates import (
    FIRST_SURE_SERIAL,
    day_numbers,
    read_dates,
    read_periods_and_dates,
)
from covermap.reading.settings import SPREADSHEET_DAY_ZERO, ReadingSettings
from covermap.utils.arrays import Bools
from covermap.utils.errors import InputError, name_rows, suggest
from covermap.utils.parallel import parallel_map
from covermap.utils.state import storable

ColumnType = Literal["number", "date", "category"]
# A column with this share of numbers (or dates), and many different ones, has typing errors.
MOSTLY, MANY = 0.9, 12
_AMOUNTS = ("book.target", "book.exposure", "book.predictions", "book.premium")
_SETTINGS = {
    "number": "book.reading.decimal to '.' or ','",
    "date": "book.reading.day_first to true or false",
}


class ColumnError(InputError):
    """One column's cells cannot be read."""

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


@storable("book formats")
@dataclass(frozen=True)
class Formats:
    """How a book wrote its numbers and dates. `swap` is by type, as in `Readings`."""

    separator: str | None
    swap: dict[str, bool]


@dataclass(frozen=True, eq=False)
class Typed:
    """Columns of floats, dates or categories, by name."""

    columns: dict[str, pd.Series]
    formats: Formats


def type_of(column: pd.Series) -> ColumnType:
    """The type of a column that `type_columns` gave."""
    return {"f": "number", "M": "date"}.get(column.dtype.kind, "category")  # type: ignore[return-value]


def name_key(name: object) -> str:
    """What is left of a column's name without case, spaces and underscores.

    >>> name_key(" Policy ID") == name_key("policy_id")
    True
    """
    return re.sub(r"[\s_\ufeff]+", "", unicodedata.normalize("NFKC", str(name))).casefold()


def find_column(raw: pd.DataFrame, name: str, setting: str) -> int:
    """The position of the column with this name, or else of the one that differs only in style."""
    header = [str(label).strip() for label in raw.columns]
    places = [j for j, label in enumerate(header) if label == name.strip()] or [
        j for j, label in enumerate(header) if name_key(label) == name_key(name)
    ]
    if not places:
        raise InputError(
            f"Missing column {name!r} ({setting}). {suggest(name, raw.attrs.get('header', header))}"
        )
    if len(places) > 1:
        raise InputError(f"{len(places)} columns are called {name!r} ({setting}). Rename one.")
    if problem := raw.attrs.get("unusable", {}).get(header[places[0]]):
        raise InputError(f"Column {name!r} ({setting}) {problem}")
    if setting in _AMOUNTS and header[places[0]] in raw.attrs.get("merged", []):
        raise InputError(
            f"Column {name!r} ({setting}) has merged cells, and one amount cannot be shared out "
            f"among their rows. Unmerge them, and give each row its own."
        )
    return places[0]


def type_columns(
    raw: dict[str, pd.Series],
    types: dict[str, ColumnType],
    reading: ReadingSettings,
    separator: str | None,
    book: Formats | None = None,
) -> Typed:
    """Read each column as its given type, or as the one that its cells suggest.

    New policies pass the `book`'s formats. Their ambiguous cells are read as the book's were or
    not at all, so a row's values never depend on the rows beside it. Errors name the index.
    """
    results = parallel_map(
        lambda name: _read(name, raw[name], types.get(name), reading.day_zero), raw
    )
    read = dict(zip(raw, results, strict=True))
    stated = {"number": reading.decimal and reading.decimal == ",", "date": reading.day_first}
    columns = {name: found for name, (_, found) in read.items() if isinstance(found, pd.Series)}
    swaps = {}
    for kind in ("number", "date"):
        texts = {n: r for n, (k, r) in read.items() if k == kind and isinstance(r, Readings)}
        shown = set().union(*(readings.evidence for readings in texts.values()))
        assumed = shown if book is None else _remembered(book, kind, separator)
        if stated[kind] is not None:
            assumed = {bool(stated[kind])}
        for name, readings in texts.items():
            signs = assumed or _customary(readings, kind, separator, shown)
            if stated[kind] is not None:
                signs = signs | readings.evidence
            elif book is None:
                signs = readings.evidence or signs
            elif signs:
                signs = signs | shown
            if kind == "number" and stated[kind] is None and _is_grouped_money(readings):
                signs = signs | {True} if signs else signs
            columns[name] = _settle(name, raw[name].index, readings, kind, signs)
        if len(assumed) == 1:
            swaps[kind] = min(assumed)
    return Typed({name: columns[name] for name in raw}, Formats(separator, swaps))


def _remembered(book: Formats, kind: str, separator: str | None) -> set[bool]:
    # Another separator means another program or locale, of which the book says nothing.
    return {book.swap[kind]} if kind in book.swap and separator == book.separator else set()


def _customary(readings: Readings, kind: str, separator: str | None, shown: set[bool]) -> set[bool]:
    """1.234 is a decimal, failing other signs, except in the files of decimal-comma locales."""
    doubtful = readings.cells.text[readings.ambiguous]
    is_decimal = kind == "number" and separator != ";" and not doubtful.str.contains(",").any()
    return {False} if is_decimal and (shown or not _looks_grouped(readings)) else set()


def _is_grouped_money(readings: Readings) -> bool:
    """€1.880 is not 1.88, whatever the other columns do: money has no third decimal."""
    dotted = readings.ambiguous & readings.cells.text.str.contains(".", regex=False).to_numpy(bool)
    return bool(dotted.any() and not readings.evidence and currencies(readings))


def _looks_grouped(readings: Readings) -> bool:
    """Do the dots mark thousands? Whoever writes 321 for a decimal would not write 1.230."""
    dotted = readings.cells.text[readings.ambiguous]
    whole = np.abs(readings.plain[~readings.ambiguous & np.isfinite(readings.plain)])
    if not len(whole):
        return False
    return bool(
        dotted.str.contains(r"\.[0-9]{2}0").any() or (len(dotted) > MANY and whole.max() < 1000)
    )


def _settle(name: str, rows: pd.Index, found: Readings, kind: str, signs: set[bool]) -> pd.Series:
    if len(signs) != 1 and found.ambiguous.any():
        remedy = f"Set {_SETTINGS[kind]}."
        if len(signs) > 1:
            remedy = f"Other cells or settings disagree: write all alike, or set {_SETTINGS[kind]}."
        problem = f"can be read as two different {kind}s. {remedy}"
        raise _refusal(name, rows, found.cells, found.ambiguous, problem)
    values = found.values(swap=signs == {True})
    if kind == "number":
        return pd.Series(values, copy=False)
    return pd.Series(values.astype("datetime64[s]").astype("datetime64[ms]"))


def _read(
    name: str, column: pd.Series, kind: ColumnType | None, day_zero: datetime.date | None
) -> tuple[ColumnType, pd.Series | Readings]:
    """The type, and the values or, where they are text, both readings of them."""
    if kind == "date" and isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    stored = column.dtype.kind
    if kind in (None, "number") and stored in "fiu":
        return "number", pd.Series(column.to_numpy(float, na_value=np.nan), copy=False)
    if kind in (None, "date") and stored == "M":
        moments = pd.to_datetime(column).dt.tz_localize(None).dt.floor("s")  # the local clock's
        return "date", pd.Series(moments.to_numpy("datetime64[ms]"))
    try:
        cells = Cells.of(column)
    except (TypeError, NotImplementedError) as error:
        raise ColumnError(f"Column {name!r} must hold one plain value a row.", name) from error
    if kind is None and (stored == "b" or isinstance(column.dtype, pd.CategoricalDtype)):
        kind = "category"
    if kind is None:
        kind, found = _infer(cells)
    elif kind == "number":
        found = read_numbers(cells)
    elif kind == "date":
        found = read_periods_and_dates(
            cells, day_zero or _spreadsheet_day_zero(name, column, cells)
        )
    if kind == "category":
        return kind, pd.Series(read_labels(cells))
    assert found is not None
    if found.unreadable.any():
        problem = (
            f"is not a {kind}. Correct or empty it; list a feature of codes in book.categories."
        )
        if kind == "date":
            problem = "is not a date, or not clearly one. Write dates as 2024-01-31."
        raise _refusal(name, column.index, cells, found.unreadable, problem)
    if kind == "number" and len(signs := currencies(found)) > 1:
        raise ColumnError(f"Column {name!r} mixes {' and '.join(signs)}. Use one currency.", name)
    return kind, found


def _infer(cells: Cells) -> tuple[ColumnType, Readings | None]:
    if are_words(cells) or cells.text.str.fullmatch("0[0-9]+").any():
        return "category", None
    counts = np.bincount(cells.codes + 1, minlength=len(cells.text))
    counts = np.roll(counts, -1)

    def fits(found: Readings) -> bool:
        read = ~(np.isnan(found.plain) & np.isnan(found.swapped))
        if not found.unreadable.any():
            return bool(read.any()) or len(cells.text[cells.text != ""]) == 0
        share = counts[read].sum() / counts[read | found.unreadable].sum()
        return bool(share >= MOSTLY and read.sum() > MANY)

    if fits(numbers := read_numbers(cells)):
        return "number", numbers
    if fits(dates := read_dates(cells)):
        return "date", dates
    return "category", None


def _refusal(name: str, rows: pd.Index, cells: Cells, bad: Bools, problem: str) -> InputError:
    places = np.flatnonzero(bad[cells.codes])
    example = cells.text[cells.codes[places[0]]][:60]
    return ColumnError(f"Column {name!r}, {name_rows(rows[places])}: {example!r} {problem}", name)


def read_words(name: str, column: pd.Series, meanings: dict[str, list[str]]) -> pd.Series:
    """A category column whose levels must each be a word for one of the meanings."""
    known = {word: meaning for meaning, words in meanings.items() for word in words}
    meant = {level: known.get(name_key(level)) for level in column.cat.categories}
    if unknown := [level for level, meaning in meant.items() if meaning is None]:
        raise InputError(f"Column {name!r} holds {unknown[0]!r}. Use {', '.join(meanings)}.")
    return pd.Series(pd.Categorical(column.map(meant).astype(object), list(meanings)))


def _spreadsheet_day_zero(name: str, column: pd.Series, cells: Cells) -> datetime.date:
    """Day numbers are a spreadsheet's, unless they could as well be SAS's or R's."""
    numbers = day_numbers(cells)
    if (known := numbers[~np.isnan(numbers)]).size and np.median(known) < FIRST_SURE_SERIAL:
        problem = (
            "may count days from 1960 (SAS, Stata), from 1970 (R) or from 1900 (a spreadsheet). "
            "Set book.reading.day_zero to sas, r or spreadsheet, or write dates as 2024-01-31 "
            "and quarters as 2024Q1."
        )
        raise _refusal(name, column.index, cells, ~np.isnan(numbers), problem)
    return SPREADSHEET_DAY_ZERO


def words_of(name: str) -> str:
    """A name's words, in lower case.

    >>> words_of("PolicyID"), words_of("veh_zip2")
    ('policy id', 'veh zip')
    """
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()
