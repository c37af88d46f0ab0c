"""Tell the rows of the refresh's own book, which are no new evidence, from new ones.

A row is matched by its key: all that is known before the outcome. Matching by outcome too would
drop new rows without a claim more often than those with one, and so raise a false alarm.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.util import hash_array, hash_pandas_object

from covermap.book.table import Rows
from covermap.features.encoding import EPOCH
from covermap.stats.mean_bounds import MIN_CLAIMS
from covermap.stats.target import TargetKind
from covermap.utils.arrays import Bools, Floats, Ints
from covermap.utils.errors import InputError

MAX_ALIKE = 0.02  # of the book's keys. With more repeated, a new row may match by chance
MIN_SAME_CLAIMS = 0.3  # a renewal's claim seldom repeats to the cent, and an old claim often does
NEARLY_ALL = 0.99


def keys_of(rows: Rows, with_id: bool, with_date: bool, *, in_full: bool = False) -> np.ndarray:
    """An id and a date are key enough, and stay the same when a row is amended.

    Numbers count to seven digits, which every file format keeps.
    """
    columns = []
    if with_id and rows.id is not None:
        columns.append(rows.id.astype("string"))
    if with_date and rows.date is not None:
        columns.append((rows.date - EPOCH) // pd.Timedelta(days=1))
    if in_full or len(columns) < 2:
        columns += [column for _, column in rows.X.items()]
    plain = {}
    for place, column in enumerate(columns):
        if column.dtype.kind == "M":
            column = (column - EPOCH) // pd.Timedelta(days=1)
        plain[place] = column.astype("float32") if column.dtype.kind in "fiub" else column
    return np.asarray(hash_pandas_object(pd.DataFrame(plain), index=False))


def with_outcome(keys: np.ndarray, y: Floats) -> np.ndarray:
    return np.asarray(keys ^ hash_array(y.astype(np.float32)))


@dataclass
class OwnRows:
    """It counts the matches as the batches pass, and decides at the end."""

    keys: pd.Index
    unmatched: Ints  # for each key, the book's rows that no row of the file has matched yet
    claims: pd.Index
    is_dated: bool
    has_ids: bool
    keys_are_distinct: bool
    rows_seen: int = 0
    matched: int = 0
    claims_matched: int = 0
    claims_same: int = 0

    @classmethod
    def of(cls, book: Rows, first_batch: Rows) -> OwnRows:
        """The id and the date are part of the key if the file has them."""
        has_ids, is_dated = first_batch.id is not None, first_batch.date is not None
        keys = keys_of(book, has_ids, is_dated)
        places, found = pd.factorize(keys)
        distinct = pd.Index(found)
        claims = pd.Index(with_outcome(keys, book.y)[book.y != 0])
        return cls(
            distinct,
            np.bincount(places),
            claims.unique(),
            is_dated,
            has_ids,
            len(distinct) > (1 - MAX_ALIKE) * len(keys),
        )

    def match(self, keys: np.ndarray, y: Floats) -> Bools:
        places = self.keys.get_indexer(pd.Index(keys))
        matched = places >= 0
        if not self.is_dated:  # a row of the book may come once as itself, and again as a renewal
            earlier = pd.Series(places).groupby(places).cumcount().to_numpy()
            matched &= earlier < self.unmatched[places]
            self.unmatched -= np.bincount(places[matched], minlength=len(self.keys))
        claims = pd.Index(with_outcome(keys, y)[matched & (y != 0)])
        self.rows_seen += len(keys)
        self.matched += int(matched.sum())
        self.claims_matched += len(claims)
        self.claims_same += int(np.sum(self.claims.get_indexer(claims) >= 0))
        return np.asarray(matched)

    def matches_are_own(self, kind: TargetKind) -> bool:
        """Otherwise they are renewals, or other policies in the same tariff cell."""
        same = self.claims_same / max(self.claims_matched, 1)
        if self.is_dated and (self.has_ids or self.keys_are_distinct):
            return True
        if self.keys_are_distinct:
            return same >= MIN_SAME_CLAIMS
        if same >= NEARLY_ALL and self.matched >= NEARLY_ALL * self.rows_seen:
            return True
        if same >= MIN_SAME_CLAIMS and kind != "count" and self.claims_same >= MIN_CLAIMS:
            raise InputError(
                f"{self.claims_same:,} claims in this file are also in the refresh's book, and "
                f"many policies are alike, so old rows cannot be told from new ones. Remove the "
                f"book's rows from the file, or refresh with book.id and book.date."
            )
        return False
