"""Deal the rows to training, calibration and test. Rows of one id always share a part."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from covermap.book.limits import FEWEST_ROWS_IN_A_PART
from covermap.book.settings import SplitSettings
from covermap.book.table import LOWER, PARTS, PREDICTION
from covermap.core.arrays import Ints
from covermap.core.errors import InputError, name_rows
from covermap.core.folds import split

TRAINING, CALIBRATION, TEST, SET_ASIDE = range(4)
# Its own stream, so that later splits with the same seed are independent of this one.
STREAM = 7_001


@dataclass(frozen=True, eq=False)
class SplitBook:
    """The clean table with a column `part`, and one summary row for each part."""

    table: pd.DataFrame
    summary: pd.DataFrame
    notes: list[str]


def split_book(
    table: pd.DataFrame, settings: SplitSettings | None = None, *, seed: int = 0
) -> SplitBook:
    """Split a clean book. Ids that the user's model was trained on are set aside first."""
    settings, notes = settings or SplitSettings(), []
    clusters = table["cluster"].to_numpy() if "cluster" in table else np.arange(len(table))
    usable = np.ones(len(table), bool)
    if "trained_on" in table:
        usable = np.bincount(clusters, table["trained_on"])[clusters] == 0
        notes.append(
            f"Set aside, because your model was trained on them or on their id: "
            f"{np.sum(~usable):,} rows."
        )
    parts = np.full(len(table), SET_ASIDE)
    if usable.any():
        rows, ids = table if usable.all() else table[usable], clusters[usable]
        match settings.how:
            case "random":
                parts[usable] = split(ids, settings.shares, [seed, STREAM])
            case "out_of_time":
                parts[usable] = _by_date(rows["date"], ids, settings, notes)
            case _:
                parts[usable] = _as_given(rows, ids, settings, seed, notes)
    _check_sizes(parts, clusters, settings.how)
    table = table.assign(part=pd.Categorical.from_codes(parts, pd.Index(PARTS)))
    return SplitBook(table, _summarise(table), notes)


def _by_date(dates: pd.Series, clusters: Ints, settings: SplitSettings, notes: list[str]) -> Ints:
    """An id goes by its last date, so that nothing is learnt from a later period."""
    own = dates.to_numpy()
    last = dates.groupby(clusters).transform("max").to_numpy()
    training, calibration, _ = settings.shares
    test_from = settings.test_from or _cut(last, training + calibration)
    earlier = last[last < np.datetime64(test_from)]
    pool_from = settings.calibration_from or _cut(earlier, training / (training + calibration))
    starts = np.array([pool_from, test_from], dtype=last.dtype)
    parts = np.searchsorted(starts, last, side="right")
    if moved := int(np.sum(parts != np.searchsorted(starts, own, side="right"))):
        notes.append(f"Earlier rows that follow their id into a later part: {moved:,}.")
    return parts


def _cut(dates: np.ndarray, share: float) -> np.datetime64:
    """The date before which nearest to this share of the rows lie, and at least one."""
    days, counts = np.unique(dates, return_counts=True)
    if len(days) < 2:
        raise InputError(
            "An out-of-time split needs at least three different dates, and an id counts at its "
            "last date. Check book.date and split.test_from, or use the method 'random'."
        )
    return np.datetime64(days[1:][np.abs(np.cumsum(counts)[:-1] / len(dates) - share).argmin()])


def _as_given(
    rows: pd.DataFrame, clusters: Ints, settings: SplitSettings, seed: int, notes: list[str]
) -> Ints:
    codes = rows["given_part"].cat.codes
    torn = (codes != codes.groupby(clusters).transform("first")).to_numpy()
    if torn.any():
        raise InputError(
            f"split.column {settings.column!r} puts one id in different parts, in "
            f"{name_rows(rows['row'][torn])}. Give all the rows of an id the same part."
        )
    parts = codes.to_numpy(int, copy=True)
    # The user's own model has probably seen the training rows, so they must not calibrate it.
    has_own_model = any(name.startswith((PREDICTION, LOWER)) for name in rows.columns)
    from_test = has_own_model or not np.any(parts == TRAINING)
    for lacking, source in (
        (CALIBRATION, TEST if from_test else TRAINING),
        (TRAINING, CALIBRATION),
    ):
        if not np.any(parts == lacking):
            donors = np.flatnonzero(parts == source)
            shares = [settings.shares[source], settings.shares[lacking]]
            parts[donors[split(clusters[donors], shares, [seed, STREAM, lacking]) == 1]] = lacking
            notes.append(f"The {PARTS[lacking]} rows were drawn from your {PARTS[source]} rows.")
    return parts


def _check_sizes(parts: Ints, clusters: Ints, how: str) -> None:
    for code, part in enumerate(PARTS[:SET_ASIDE]):
        size = np.count_nonzero(np.bincount(clusters[parts == code]))
        if size < FEWEST_ROWS_IN_A_PART:
            raise InputError(
                f"The split ({how}) leaves {size} different policies for {part}, and each part "
                f"needs at least {FEWEST_ROWS_IN_A_PART}. Use a larger book, or check book.id, "
                f"book.trained_on and the split's settings."
            )


def _summarise(table: pd.DataFrame) -> pd.DataFrame:
    parts = table.groupby("part", observed=True)
    has_dates = "date" in table
    summary = {
        "n": parts.size(),
        "share": parts.size() / len(table),
        "ids": parts["cluster"].nunique() if "cluster" in table else parts.size(),
        "exposure": parts["exposure"].sum() if "exposure" in table else np.nan,
        "mean_y": parts["y"].mean(),
        "first_date": parts["date"].min() if has_dates else pd.NaT,
        "last_date": parts["date"].max() if has_dates else pd.NaT,
    }
    return pd.DataFrame(summary).reset_index().astype({"part": str})
