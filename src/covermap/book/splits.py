"""Deal the rows to training, calibration and test.

A random split keeps the rows of one id together. A split by date or by column goes by each row's
own date or part: were a renewed policy to follow its last year, only those that lapsed would train.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from covermap.book.clusters import COPIED_SHARE, MAX_COPIES
from covermap.book.settings import SplitSettings
from covermap.book.table import CROSS_FITTED, FEATURE, LOWER, PARTS, PREDICTION, is_in
from covermap.reading.limits import MIN_ROWS_IN_A_PART, check_limit
from covermap.utils.arrays import Ints
from covermap.utils.display import MIN_SHOWN
from covermap.utils.errors import InputError, name_rows
from covermap.utils.folds import split

TRAINING, CALIBRATION, TEST, SET_ASIDE = range(4)
# Its own stream, so that later splits with the same seed are independent of this one.
STREAM = 7_001
# Under this many ids, a random split would leave too few to learn from, and too few to test.
CROSS_FIT_BELOW = 2_000
MAX_CROSS_FITTED = 100_000  # rows. A larger book gains nothing for ten times the work
MIN_SHARE = 0.05  # of the earlier rows. A cut by date that leaves a part less is no use


@dataclass(frozen=True, eq=False)
class SplitBook:
    """The clean table with a column `part`, and one summary row for each part."""

    table: pd.DataFrame
    summary: pd.DataFrame
    notes: list[str]


def split_book(
    table: pd.DataFrame, settings: SplitSettings | None = None, *, seed: int = 0
) -> SplitBook:
    """Split a clean book. Rows that the user's model was trained on are set aside first."""
    settings, notes = settings or SplitSettings(), []
    clusters = table["cluster"].to_numpy() if "cluster" in table else np.arange(len(table))
    usable = np.ones(len(table), bool)
    if "trained_on" in table:
        usable, also = ~table["trained_on"].to_numpy(bool), ""
        if settings.how == "random":
            usable = np.bincount(clusters, ~usable)[clusters] == 0
            also = " or on their id"
        notes.append(
            f"Set aside, because your model was trained on them{also}: {np.sum(~usable):,} rows."
        )
    if settings.immature_from:
        immature = (table["date"] >= pd.Timestamp(settings.immature_from)).to_numpy()
        usable = usable & ~immature
        notes.append(
            f"Set aside, because their claims are still coming in: {immature.sum():,} rows."
        )
    parts = np.full(len(table), SET_ASIDE)
    if usable.any():
        rows = table if usable.all() else table[usable]
        ids = clusters[usable]
        match settings.how:
            case "random":
                parts[usable] = split(ids, settings.shares, [seed, STREAM])
            case "out_of_time":
                parts[usable] = _by_date(rows["date"].to_numpy(), ids, settings, seed, notes)
            case _:
                parts[usable] = _as_given(rows, ids, settings, seed, notes)
    _check_sizes(parts, clusters, settings.how)
    if _is_small(clusters[usable], settings):
        parts[usable] = TEST
        table = table.assign(**{CROSS_FITTED: usable})
    table = table.assign(part=pd.Categorical.from_codes(parts, pd.Index(PARTS)))
    summary = _summarise(table)
    if CROSS_FITTED in table:
        every_part = [summary[:1].assign(part=part) for part in PARTS[:TEST]]
        summary = pd.concat([*every_part, summary], ignore_index=True)
    return SplitBook(table, summary, notes)


def _is_small(clusters: Ints, settings: SplitSettings) -> bool:
    """Whether to cross-fit. A split that the user has shaped is left as it is."""
    if settings.cross_fit is not None:
        size = len(clusters) * settings.cross_fit
        check_limit("split.cross_fit is set for {} rows", size, MAX_CROSS_FITTED, "Leave it out.")
        return settings.cross_fit
    is_default = settings.how == "random" and not settings.has_shares
    return (
        is_default
        and len(clusters) <= MAX_CROSS_FITTED
        and len(np.unique(clusters)) < CROSS_FIT_BELOW
    )


def _by_date(
    dates: np.ndarray, clusters: Ints, settings: SplitSettings, seed: int, notes: list[str]
) -> Ints:
    """Where a single period comes before the test rows, its ids are dealt at random."""
    training, calibration, _ = settings.shares
    if dates.min() == dates.max():
        raise InputError(
            "An out-of-time split needs at least two different dates. Check book.date, or use "
            "the method 'random'."
        )
    test_from = np.datetime64(settings.test_from or _cut(dates, training + calibration))
    parts = np.where(dates < test_from, TRAINING, TEST)
    earlier = np.flatnonzero(parts == TRAINING)
    if settings.calibration_from:
        parts[earlier[dates[earlier] >= np.datetime64(settings.calibration_from)]] = CALIBRATION
    elif len(earlier):
        share = training / (training + calibration)
        later = dates[earlier] >= _cut(dates[earlier], share)
        if not MIN_SHARE < later.mean() < 1 - MIN_SHARE:
            later = split(clusters[earlier], [training, calibration], [seed, STREAM]) == 1
            notes.append(
                "The rows before the test period were dealt to training and calibration at random."
            )
        parts[earlier[later]] = CALIBRATION
    return parts


def _cut(dates: np.ndarray, share: float) -> np.datetime64:
    """The date before which nearest to this share of the rows lie; some do, if dates differ."""
    days, counts = np.unique(dates, return_counts=True)
    if len(days) < 2:
        return np.datetime64(days[0])
    return np.datetime64(days[1:][np.abs(np.cumsum(counts)[:-1] / len(dates) - share).argmin()])


def _as_given(
    rows: pd.DataFrame, clusters: Ints, settings: SplitSettings, seed: int, notes: list[str]
) -> Ints:
    parts = rows["given_part"].cat.codes.to_numpy(int, copy=True)
    _refuse_divided_copies(rows, clusters, parts, settings)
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
        if size < MIN_ROWS_IN_A_PART:
            raise InputError(
                f"The split ({how}) leaves {size} different policies for {part}, and each part "
                f"needs at least {MIN_ROWS_IN_A_PART}. Use a larger book, or check book.id, "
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
        "first_date": parts["date"].agg(_shared_end, 1) if has_dates else pd.NaT,
        "last_date": parts["date"].agg(_shared_end, -1) if has_dates else pd.NaT,
    }
    return pd.DataFrame(summary).reset_index().astype({"part": str})


def _refuse_divided_copies(
    rows: pd.DataFrame, clusters: Ints, parts: Ints, settings: SplitSettings
) -> None:
    """An id may renew into another part, but one claim must not both train and test."""
    claims = pd.DataFrame({"id": clusters, "y": rows["y"].to_numpy(), "part": parts}, rows["row"])
    known = [name for name in rows if name.startswith(FEATURE) or name == "date"]
    claims["cell"] = pd.util.hash_pandas_object(rows[known], index=False).to_numpy()
    claims = claims[claims["y"] != 0]
    divided = claims.groupby(["id", "y", "cell"])["part"].transform("nunique") > 1
    # A count recurs by chance on a policy that renews unchanged; many different amounts do not.
    if divided.mean() > COPIED_SHARE and claims["y"][divided].nunique() > MAX_COPIES:
        raise InputError(
            f"split.column {settings.column!r} puts copies of one row in different parts, in "
            f"{name_rows(claims.index[divided])}. Remove the duplicates, or give them one part."
        )


def _shared_end(dates: pd.Series, direction: int) -> pd.Timestamp:
    """The fifth date from one end, since the very first or last may be one policy's."""
    ends = dates.nsmallest(MIN_SHOWN) if direction > 0 else dates.nlargest(MIN_SHOWN)
    return ends.max() if direction > 0 else ends.min()


def is_out_of_time(prepared: pd.DataFrame) -> bool:
    """Whether every test row is later than all those that calibrate."""
    if "date" not in prepared:
        return False
    pool, test = (prepared["date"][is_in(prepared, part)] for part in ("calibration", "test"))
    return bool(test.min() > pool.max())
