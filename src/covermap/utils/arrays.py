"""Array types, and checks on the columns that callers pass beside X."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from covermap.utils.errors import InputError, name_rows

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def check_fraction(name: str, value: float) -> None:
    """Refuse a value outside (0, 1)."""
    if not isinstance(value, Real) or not 0 < value < 1:
        raise InputError(f"{name} must lie between 0 and 1, exclusive, such as 0.1; got {value!r}.")


def check_seed(seed: int) -> None:
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**31:
        raise InputError(f"seed must be a whole number from 0 to 2,147,483,647; got {seed!r}.")


def refuse_rows(bad: Bools, problem: str, remedy: str) -> None:
    """Raise an error that names the rows, if any is bad."""
    if bad.any():
        raise InputError(f"{problem} in {name_rows(np.flatnonzero(bad))}. {remedy}")


def in_pandas(table: Any) -> Any:
    """A Polars or Arrow table as a DataFrame, with its names. Anything else is left as it is."""
    is_table = hasattr(table, "columns") and hasattr(table, "to_pandas")
    return table.to_pandas() if is_table and not isinstance(table, pd.DataFrame) else table


def as_column(name: str, values: ArrayLike, index: pd.Index) -> pd.Series:
    """One value for each row of X, matched by position."""
    if callable(getattr(values, "predict", None)):
        raise InputError(
            f"{name} is a model, and must be its predictions: pass model.predict(X), on the scale "
            f"of y, for rows that the model was not trained on."
        )
    if not isinstance(values, pd.Series):
        array = np.asarray(values)
        if array.ndim == 2 and array.shape[1] == 1:
            array = array[:, 0]
        if array.ndim != 1:
            raise InputError(f"{name} must hold one value per row; its shape is {array.shape}.")
        values = pd.Series(array, copy=False)
    elif _reordered(values.index, index):
        raise InputError(
            f"{name} has the row labels of X in another order. Reorder it with "
            f".loc[X.index], or pass .to_numpy() to match rows by position."
        )
    column: pd.Series = values
    if len(column) != len(index):
        raise InputError(f"{name} has {len(column):,} rows but X has {len(index):,}.")
    return column


def _reordered(labels: pd.Index, index: pd.Index) -> bool:
    if not len(index) or len(labels) != len(index) or labels.equals(index):
        return False
    return bool(labels.isin(index).all() and index.isin(labels).all())


def to_floats(name: str, column: pd.Series) -> Floats:
    """The column as floats, with NaN where it is missing."""
    if not pd.api.types.is_numeric_dtype(column):
        numbers = pd.to_numeric(column.astype(object), errors="coerce")
        unreadable = (numbers.isna() & column.notna()).to_numpy()
        refuse_rows(unreadable, f"{name} is not a number", "Correct those values.")
        column = numbers
    return column.to_numpy(dtype=float, na_value=np.nan)


def as_floats(
    name: str, values: ArrayLike, index: pd.Index, *, missing: bool = False, infinite: bool = False
) -> Floats:
    """One number for each row of X; missing and infinite values are refused unless allowed."""
    numbers = to_floats(name, as_column(name, values, index))
    if not missing:
        refuse_rows(np.isnan(numbers), f"{name} is missing", "Fill it in or leave those rows out.")
    if not infinite:
        refuse_rows(np.isinf(numbers), f"{name} is infinite", "Correct it or leave those rows out.")
    return numbers


def as_positive(name: str, values: ArrayLike, index: pd.Index) -> Floats:
    """One number above zero for each row of X, such as an exposure or a weight."""
    numbers = as_floats(name, values, index)
    refuse_rows(numbers <= 0, f"{name} is not above zero", "Leave those rows out.")
    return numbers


def side_by_side(*columns: Floats) -> Floats:
    """As np.c_, but each column stays contiguous, which is twice as quick to compute on."""
    return np.array(columns).T
