"""Rows that belong to a file's layout, and are no policies."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from covermap.reading.cells import TEXT, Cells, is_blank, read_numbers
from covermap.utils.arrays import Bools, Floats, Ints

TOTALS = "a row of totals or averages"
TEXT_LINE = "a line of text"
HEADING = "a row of units or a repeated header"

_WORD = (
    r"(?:grand |sub[- ]?)?(?:totals?|totaal|totale|totaux)|sum|summe|gesamt|average|avg|mean|"
    r"moyenne|gemiddelde|mittelwert"
)
_BARE_LABEL = rf"(?i)\s*(?:{_WORD})[\s:.]*"
_LABEL = re.compile(rf"(?i)(?:{_WORD})\b(?! loss).*|.* (?:{_WORD})[:.]?")
_FILLERS = ["", "-", "–", "NA", "N/A", "n/a", "NULL"]
# An outcome can equal the sum of a few others by chance.
FEW_AMOUNTS, MANY_AMOUNTS = 2, 20
MAX_SUBTOTAL_LEVELS = 4
# Relative gaps of an exact total, and of one left from before a few rows changed.
ROUNDING, STALE_TOTAL = 1e-4, 0.05


def find_non_policies(
    raw: pd.DataFrame, target: pd.Series, traits: list[pd.Series], ids: pd.Series | None = None
) -> dict[str, Bools]:
    """A book's rows that are no policies, by reason. Every policy has `traits`, and a total not."""
    amounts, headings = _amounts_and_headings(raw, target)
    vacancies = [_is_vacant(trait) for trait in [*traits, *([] if ids is None else [ids])]]
    vacancies = [vacant for vacant in vacancies if vacant.mean() < 0.5]
    n_vacant = sum(vacancies, np.zeros(len(raw), int))
    # The label may itself stand in one of the traits.
    is_bare = 2 * n_vacant >= max(len(vacancies) - 1, 1)
    totals = np.zeros(len(raw), bool) if ids is None else _is_bare_label(ids)
    amounts = np.where(np.isfinite(amounts), amounts, 0)
    for name, column in raw.items():
        # A single trait leaves no gaps to go by.
        only_trait = len(vacancies) < 2 and any(trait.name == name for trait in traits)
        if labels := _labels(column if only_trait else column[is_bare]):
            totals |= _summary_rows(column, labels, amounts, is_bare, only_trait)
    amounts[totals] = 0
    totals |= _unlabelled_subtotals(amounts, vacancies, totals)
    amounts[totals] = 0
    largest = int(np.abs(amounts).argmax())
    has_gaps = bool(2 * n_vacant[largest] >= max(len(vacancies), 1))
    totals[largest] |= _is_sum(raw, amounts, largest, has_gaps)
    return {HEADING: headings, TOTALS: totals, TEXT_LINE: _text_lines(raw, ()) & ~headings}


def find_non_policies_in_batch(
    raw: pd.DataFrame, features: list[pd.Series], ids: pd.Series | None, levels: Collection[str]
) -> dict[str, Bools]:
    """The same for new policies, each row by itself. The book's `levels` are no labels."""
    n_vacant = sum(map(_is_vacant, features), np.zeros(len(raw), int))
    known = {level.casefold() for level in levels}
    totals = np.zeros(len(raw), bool)
    for name, column in raw.items():
        is_feature = any(feature.name == name for feature in features)
        places = np.flatnonzero(2 * (n_vacant + is_feature) > len(features))
        cells = column.iloc[places]
        if labels := [label for label in _labels(cells) if label.casefold() not in known]:
            totals[places] |= _text(cells).isin(labels).to_numpy(bool)
    if ids is not None:
        labelled = _text(ids).isin(_labels(ids[totals])).to_numpy(bool)
        totals = (totals & (_is_vacant(ids) | labelled)) | _is_bare_label(ids)
    # In a narrow file, one cell may be all that is known of a policy.
    return {TOTALS: totals, TEXT_LINE: _text_lines(raw, known) & (raw.shape[1] > 2)}


def any_non_policy(found: dict[str, Bools]) -> Bools:
    return np.asarray(np.any(list(found.values()), axis=0))


def without_non_policies(
    cells: dict[str, pd.Series], found: dict[str, Bools]
) -> dict[str, pd.Series]:
    """The columns with those rows emptied, so that their text decides no type."""
    rows = any_non_policy(found)
    return {name: column.mask(rows) for name, column in cells.items()} if rows.any() else cells


def _amounts_and_headings(raw: pd.DataFrame, target: pd.Series) -> tuple[Floats, Bools]:
    if target.dtype.kind in "fiub":
        return target.to_numpy(float, na_value=np.nan), np.zeros(len(raw), bool)
    found = read_numbers(Cells.of(target))
    headings = (found.cells.text == str(target.name)).to_numpy(bool)[found.cells.codes]
    has_digit = raw.iloc[0].astype("string").str.contains("[0-9]{2}|^[0-9]", na=False).any()
    headings[0] |= found.unreadable[found.cells.codes[0]] and not has_digit
    return found.values(swap=found.evidence == {True}), headings


def _summary_rows(
    column: pd.Series, labels: list[str], amounts: Floats, is_bare: Bools, only_trait: bool
) -> Bools:
    """A label that mostly stands on full rows is a level, as in total loss cover."""
    codes = pd.Index(labels).get_indexer(pd.Index(_text(column))) + 1
    uses = np.bincount(codes)
    is_label = (2 * np.bincount(codes, is_bare) > uses) | (only_trait & (uses == 1))
    # So is one on many rows that come nowhere near adding up to the unlabelled ones.
    sums = np.abs(np.bincount(codes, amounts))
    is_label &= (uses <= MANY_AMOUNTS) | (2 * sums > sums[0])
    return np.asarray((codes > 0) & is_label[codes] & (is_bare | only_trait))


def _is_sum(raw: pd.DataFrame, amounts: Floats, row: int, has_gaps: bool) -> bool:
    """The more a row looks like a total, the less its outcome has to prove."""
    others = amounts.sum() - amounts[row]
    n_others = np.count_nonzero(amounts) - 1
    gap = abs(amounts[row] - others)
    if n_others <= FEW_AMOUNTS or gap > STALE_TOTAL * abs(others):
        return False
    is_labelled = any(
        _text(column).isin(labels).sum() == 1
        for _, column in raw.items()
        if (labels := _labels(column.iloc[[row]]))
    )
    is_exact = gap <= ROUNDING * abs(others)
    are_many = n_others > MANY_AMOUNTS
    is_at_an_end = row in (0, len(amounts) - 1)
    if is_exact:
        return bool(are_many or is_labelled or (has_gaps and is_at_an_end))
    return bool(is_labelled and are_many)


def _text_lines(raw: pd.DataFrame, known: Collection[str]) -> Bools:
    """Rows with one cell, which holds words: not an amount, a code or a known level."""
    places, filled = np.arange(len(raw)), np.zeros(len(raw), int)
    for _, column in raw.items():
        filled += ~is_blank(column if len(places) == len(raw) else column.iloc[places])
        places, filled = places[filled < 2], filled[filled < 2]
    lines = np.zeros(len(raw), bool)
    for _, column in raw.iloc[places].items():
        cells = Cells.of(_text(column))
        is_code = cells.text.str.fullmatch(r"\S*[0-9]\S*") | cells.text.str.casefold().isin(known)
        are_words = (cells.text.str.contains("[A-Za-z]{2}") & ~is_code).to_numpy(bool)
        if are_words.any():
            lines[places] |= (are_words & read_numbers(cells).unreadable)[cells.codes]
    return lines


def _labels(column: pd.Series) -> list[str]:
    """The different cells that read like "Total", "North subtotal" or "Average cost"."""
    if column.dtype.kind in "fiubM":
        return []
    text = _text(column).drop_duplicates()
    return [cell for cell in text[text.str.contains(f"(?i){_WORD}")] if _LABEL.fullmatch(cell)]


def _is_bare_label(column: pd.Series) -> Bools:
    if column.dtype.kind in "fiubM":
        return np.zeros(len(column), bool)
    return _text(column).str.fullmatch(_BARE_LABEL).to_numpy(bool, copy=True)


def _is_vacant(column: pd.Series) -> Bools:
    if column.dtype.kind in "fiubM":
        return is_blank(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        vacant = _is_vacant(column.cat.categories.to_series())
        return np.asarray(np.append(vacant, True)[column.cat.codes])
    return _text(column).isin(_FILLERS).to_numpy(bool)


def _text(column: pd.Series) -> pd.Series:
    return column.astype(TEXT).str.strip().fillna("")


def _unlabelled_subtotals(amounts: Floats, vacancies: list[Bools], known: Bools) -> Bools:
    """Rows with the same gaps that add up the book, or again and again the rows between them.

    A subtotal stands below its rows or above them. Levels of subtotal are found from the inside
    out, and each is emptied before the next is sought.
    """
    found = np.zeros(len(amounts), bool)
    has_gaps = np.any(vacancies, axis=0) if vacancies else found
    places = np.flatnonzero(has_gaps & ~known)
    if len(places) < 2:
        return found
    gaps = pd.DataFrame(np.array(vacancies)[:, places].T)
    pattern = pd.factorize(pd.util.hash_pandas_object(gaps, index=False))[0]
    if (whole := _add_up_the_book(amounts, places, pattern)).any():
        found[places[whole]] = True
        return found
    for _ in range(MAX_SUBTOTAL_LEVELS):
        left = np.where(found, 0, amounts)
        new = _add_up_those_above(left, places, pattern)
        new |= _add_up_those_above(left[::-1], len(left) - 1 - places[::-1], pattern[::-1])[::-1]
        if not new.any():
            break
        found[places[new]] = True
        places, pattern = places[~new], pattern[~new]
    return found


def _add_up_those_above(amounts: Floats, places: Ints, pattern: Ints) -> Bools:
    """Which of these rows equal the sum of the rows since the last one with their pattern."""
    starts = pd.Series(places + 1).groupby(pattern).shift(fill_value=0).to_numpy()

    def between(values: np.ndarray) -> Floats:
        running = np.r_[0, np.cumsum(values)]
        return np.asarray(running[places] - running[starts])

    own = amounts[places]
    others = amounts.copy()
    others[places] = 0  # an outer level's subtotals may lie between
    fits = np.isclose(between(amounts), own, ROUNDING) | np.isclose(between(others), own, ROUNDING)
    # A sum of one or two amounts proves nothing, and neither does a single sum.
    proofs = np.bincount(pattern, fits & (between(others != 0) > FEW_AMOUNTS))
    refutations = np.bincount(pattern, ~fits)
    return np.asarray(fits & (places > starts) & (proofs > refutations + 1)[pattern])


def _add_up_the_book(amounts: Floats, places: Ints, pattern: Ints) -> Bools:
    """With k levels of subtotal, wherever they stand, each holds 1 / (k + 1) of the file's sum."""
    sums = np.bincount(pattern, amounts[places])
    sizes = np.bincount(pattern)
    is_few = sizes < np.count_nonzero(amounts) / 2
    for levels in range(1, MAX_SUBTOTAL_LEVELS + 1):
        fits = is_few & np.isclose(sums * (levels + 1), amounts.sum(), ROUNDING)
        if fits.sum() == levels and np.count_nonzero(amounts) > MANY_AMOUNTS:
            return np.asarray(fits[pattern])
    return np.zeros(len(places), bool)
