"""The prepared book's columns, and a view of its rows as the library takes them.

Outcomes and predictions are totals, whatever the basis of the user's columns. The user's names
carry a prefix, so that none can collide with `row`, `y`, `exposure`, `premium`, `id`, `cluster`,
`date` or `part`.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from covermap.utils.arrays import Bools, Floats, Ints
from covermap.utils.errors import check_choice

FEATURE, GROUP, PREDICTION, LOWER, UPPER = "x:", "by:", "prediction:", "lower:", "upper:"
SET_ASIDE = "set_aside"
CROSS_FITTED = "cross_fitted"  # a column that only a small book has. Its rows play every part
PARTS = ["training", "calibration", "test", SET_ASIDE]


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a prepared book. A column is copied only when it is asked for."""

    _table: pd.DataFrame = field(repr=False)
    _places: Ints = field(repr=False)

    def __len__(self) -> int:
        return len(self._places)

    def take(self, rows: Ints | Bools) -> Rows:
        """The rows at these positions, or under this mask."""
        return Rows(self._table, self._places[rows])

    @cached_property
    def row(self) -> Ints:
        """Positions in the raw book."""
        return self.values("row")

    @cached_property
    def y(self) -> Floats:
        return self._floats("y")

    @cached_property
    def point(self) -> Floats:
        """The champion's predictions."""
        return self._floats(PREDICTION + self._names(PREDICTION)[0])

    @cached_property
    def predictions(self) -> dict[str, Floats]:
        """Each model's totals, on the scale of y; the champion first."""
        return {name: self._floats(PREDICTION + name) for name in self._names(PREDICTION)}

    @cached_property
    def intervals(self) -> dict[str, tuple[Floats, Floats]]:
        """The user's own lower and upper bounds."""
        names = self._names(LOWER)
        return {name: (self._floats(LOWER + name), self._floats(UPPER + name)) for name in names}

    @cached_property
    def X(self) -> pd.DataFrame:
        """The features and the exposure, under the user's names."""
        return self._frame(FEATURE)

    @cached_property
    def by(self) -> pd.DataFrame | None:
        """The columns of book.groups."""
        return self._frame(GROUP) if self._names(GROUP) else None

    @cached_property
    def X_with_groups(self) -> pd.DataFrame:
        if self.by is None:
            return self.X
        return pd.concat([self.X, self.by.drop(columns=self.X.columns, errors="ignore")], axis=1)

    @cached_property
    def exposure(self) -> Floats | None:
        return self._floats("exposure") if "exposure" in self._table else None

    @cached_property
    def premium(self) -> Floats | None:
        """Missing where the book has none for a row."""
        return self._floats("premium") if "premium" in self._table else None

    @cached_property
    def groups(self) -> Ints | None:
        """A code for each id, or None where no id repeats."""
        return self._column("cluster").to_numpy() if "cluster" in self._table else None

    @cached_property
    def id(self) -> pd.Series | None:
        return self._column("id") if "id" in self._table else None

    @cached_property
    def date(self) -> pd.Series | None:
        return self._column("date") if "date" in self._table else None

    def values(self, name: str) -> np.ndarray:
        """Any column of the prepared book."""
        return np.asarray(self._table[name].to_numpy()[self._places])

    @cached_property
    def _is_whole(self) -> bool:
        """If so, pandas can share the table's columns."""
        return np.array_equal(self._places, np.arange(len(self._table)))

    def _names(self, prefix: str) -> list[str]:
        return [name[len(prefix) :] for name in self._table.columns if name.startswith(prefix)]

    def _column(self, name: str) -> pd.Series:
        if self._is_whole:
            return self._table[name].reset_index(drop=True).rename(None)
        return pd.Series(self._table[name].array.take(self._places), copy=False)

    def _floats(self, name: str) -> Floats:
        return np.asarray(self._table[name].to_numpy(float)[self._places])

    def _frame(self, prefix: str) -> pd.DataFrame:
        columns = {name: self._column(prefix + name) for name in self._names(prefix)}
        return pd.DataFrame(columns, copy=False)


def rows_of(prepared: pd.DataFrame, *parts: str) -> Rows:
    """The rows of these parts; by default, all that are not set aside."""
    for part in parts:
        check_choice("part", part, PARTS)
    if "part" not in prepared and not parts:
        return Rows(prepared, np.arange(len(prepared)))
    return Rows(prepared, np.flatnonzero(is_in(prepared, *(parts or PARTS[:3]))))


def is_in(prepared: pd.DataFrame, *parts: str) -> Bools:
    if CROSS_FITTED in prepared and set(parts) - {SET_ASIDE}:
        parts = (*parts, "test")
    return prepared["part"].isin(parts).to_numpy()


def whole_book(prepared: pd.DataFrame) -> Rows:
    """Every row, even those that are set aside."""
    return Rows(prepared, np.arange(len(prepared)))
