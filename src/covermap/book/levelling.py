"""The prepared book as if every policy had been written on one date."""

import numpy as np
import pandas as pd

from covermap.book.table import PREDICTION, Rows
from covermap.features.encoding import Features
from covermap.trend.estimation import DatedRows
from covermap.trend.model import Trend, as_years
from covermap.utils.arrays import Bools, Floats


def years_of(rows: Rows) -> Floats:
    return np.full(len(rows), np.nan) if rows.date is None else as_years(rows.date)


def dated_rows(rows: Rows, X: Features) -> DatedRows:
    clusters = np.arange(len(rows)) if rows.groups is None else rows.groups
    return DatedRows(X, rows.y, rows.point, years_of(rows), clusters)


def levelled(prepared: pd.DataFrame, trend: Trend) -> pd.DataFrame:
    """For the interval methods: outcomes, and the champion's prediction, as `Trend` says."""
    if not trend.is_applied:
        return prepared
    index = trend.at(as_years(prepared["date"]))
    champion = next(name for name in prepared if name.startswith(PREDICTION))
    return prepared.assign(
        y=prepared["y"] / index.outcome, **{champion: prepared[champion] * index.point}
    )


def deflated(prepared: pd.DataFrame, trend: Trend) -> pd.DataFrame:
    """For the certificate. Dividing the outcome ranks the models as raising them all would."""
    if not trend.is_applied:
        return prepared
    return prepared.assign(y=prepared["y"] / trend.at(as_years(prepared["date"])).total)


def is_mature(rows: Rows, trend: Trend) -> Bools:
    return ~(years_of(rows) >= trend.immature_from)
