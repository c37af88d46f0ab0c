"""The totals of a file of policies, for the whole and by the user's groups, added up batch by
batch.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from covermap.features.bands import MAX_GROUPS_LISTED
from covermap.quoting.pricer import Batch
from covermap.quoting.settings import QuoteSettings
from covermap.totals.model import WHOLE, TotalsModel
from covermap.trend.model import Trend
from covermap.utils.display import typed

ALL = "(all)"
Sums = dict[str, pd.DataFrame | None]  # by variable; None where it has too many levels to list


@dataclass(frozen=True)
class GroupTotals:
    """A model that could not be fitted gives an empty table."""

    model: TotalsModel
    trend: Trend
    settings: QuoteSettings

    def sums(self, batch: Batch) -> Sums:
        rows, index = batch.rows, batch.index
        if self.model.law is None or not len(rows):
            return {}
        terms = self.model.terms(batch.X, rows.point, index.frequency, index.severity)
        terms["mean_error"] = terms["mean"] * self.trend.doubt(batch.years)
        if rows.premium is not None:
            terms["premium"] = rows.premium  # one that is missing leaves its groups no loss ratio
        labels = {ALL: pd.Series(WHOLE, batch.X.index)}
        if rows.by is not None:
            labels |= {str(name): _as_labels(column) for name, column in rows.by.items()}
        return {
            name: self.model.sums(batch.X, terms, own)
            if own.nunique() <= MAX_GROUPS_LISTED
            else None
            for name, own in labels.items()
        }

    def table(self, batches: Iterable[Sums]) -> pd.DataFrame:
        sums: Sums = {}
        for batch in batches:
            sums = {
                name: _added(sums[name], own) if name in sums else own
                for name, own in batch.items()
            } or sums
        quantiles, tables = self.settings.total_quantiles, []
        names = {q: f"quantile_{100 * q:.10g}" for q in quantiles}
        tails = [q for q in quantiles if q > 0.5]
        names_of_tails = {f"tail_mean_{q:g}": f"tail_mean_{100 * q:.10g}" for q in tails}
        for variable, own in sums.items():
            if own is not None:
                ranges = self.model.ranges(
                    own, quantiles, tails, self.settings.total_amounts, self.settings.loss_ratios
                )
                ranges = ranges.rename(columns=names | names_of_tails).reset_index(names="level")
                tables.append(pd.DataFrame({"variable": variable, **ranges}))
        columns = {"variable": str, "level": str, "n": int, "mean": float} | dict.fromkeys(
            names.values(), float
        )
        return pd.concat(tables, ignore_index=True) if tables else typed([], columns)


def _as_labels(column: pd.Series) -> pd.Series:
    codes, values = pd.factorize(column)
    names = [f"{value:.15g}" if isinstance(value, float) else str(value) for value in values]
    return pd.Series(np.array([*names, "(missing)"], dtype=object)[codes], dtype=str)


def _added(first: pd.DataFrame | None, second: pd.DataFrame | None) -> pd.DataFrame | None:
    if first is None or second is None:
        return None
    both = pd.concat([first, second]).groupby(level=0).sum(skipna=False)
    return both if len(both) <= MAX_GROUPS_LISTED else None
