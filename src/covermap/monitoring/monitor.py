"""Apply a finished refresh to policies with outcomes, batch by batch, and add up what happened."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from covermap.book.stability import count_in_bands, variables_of
from covermap.book.table import Rows
from covermap.comparison import Comparison, SoleModel
from covermap.distribution.calibrated import DistributionModel
from covermap.monitoring.own_rows import OwnRows, keys_of
from covermap.monitoring.seasons import Seasons
from covermap.monitoring.settings import MonitorSettings
from covermap.monitoring.tally import Tally, months_of, row_sums
from covermap.monitoring.watchlist import Watchlist
from covermap.monitoring.winners import winner_sums
from covermap.quoting.batches import map_batches
from covermap.quoting.pricer import Batch, Pricer
from covermap.utils.arrays import Bools, Floats
from covermap.utils.errors import InputError

WINNERS = "(winners)"


@dataclass(frozen=True, eq=False)
class Counted:
    """The sums over the new rows, the `names` of those by month, and the rows left out by
    reason.
    """

    tally: Tally
    names: list[str]
    n_rows: int
    left_out: dict[str, int]


@dataclass(frozen=True, eq=False)
class Monitor:
    pricer: Pricer
    distribution: DistributionModel
    comparison: Comparison | SoleModel
    watchlist: Watchlist
    seasons: Seasons
    profile: pd.DataFrame
    book: Rows
    settings: MonitorSettings

    def count(self, batches: Iterable[pd.DataFrame] | pd.DataFrame) -> Counted:
        new, matched, own = Tally(), Tally(), None
        left_out = Counter[str]()
        n_rows = 0
        names = []
        seen = pd.Index([], dtype=np.uint64)
        for batch, sums, winners in map_batches(self._work, batches):
            rows, names = batch.rows, list(sums)
            n_rows += len(batch.reasons)
            left_out.update(batch.reasons.value_counts().to_dict())
            own = own or OwnRows.of(self.book, rows)
            keys = keys_of(rows, own.has_ids, own.is_dated)
            kept = np.ones(len(rows), bool)
            if self.settings.immature_from and rows.date is not None:
                kept = ~(rows.date >= pd.Timestamp(self.settings.immature_from)).to_numpy()
                left_out["from monitor.immature_from on"] += int(np.sum(~kept))
            # With no date, an id that comes again unchanged may be its renewal.
            if own.has_ids and own.is_dated:
                whole = pd.Index(keys_of(rows, True, True, in_full=True))
                copies = kept & (whole.duplicated() | whole.isin(seen))
                kept, seen = kept & ~copies, seen.append(whole)
                left_out["a copy of an earlier row"] += int(copies.sum())
            is_matched = np.zeros(len(rows), bool)
            is_matched[kept] = own.match(keys[kept], rows.y[kept])
            new += self._tally(batch, sums, winners, kept & ~is_matched)
            matched += self._tally(batch, sums, winners, is_matched)
        if own and own.matches_are_own(self.pricer.schema.kind):
            left_out["in the refresh's own book"] += own.matched
        else:
            new += matched
        return Counted(new, names, n_rows, dict(+left_out))

    def _work(self, raw: pd.DataFrame, first_row: int) -> tuple[Batch, pd.DataFrame, Floats]:
        batch = self.pricer.prepare(raw, first_row, with_outcomes=True)
        if self.settings.immature_from and batch.rows.date is None:
            raise InputError(
                "monitor.immature_from needs dates: book.date, and its column in this file."
            )
        sums = row_sums(self.pricer, self.distribution, self.seasons, batch)
        return batch, sums, winner_sums(self.comparison, self.distribution, batch)

    def _tally(self, batch: Batch, sums: pd.DataFrame, winners: Floats, kept: Bools) -> Tally:
        others = {WINNERS: winners[kept].sum(axis=0)}
        if not kept.any():
            return Tally({}, others)
        rows = batch.rows.take(kept)
        members = self.watchlist.members(rows.X_with_groups, batch.point[kept])
        others |= {
            name: own.astype(float)
            for name, own in count_in_bands(self.profile, variables_of(rows)).items()
        }
        return Tally.of(sums.to_numpy()[kept], members, months_of(rows), others)
