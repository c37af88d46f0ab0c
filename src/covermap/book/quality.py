"""What each column in use was found to hold."""

from typing import Any

import numpy as np
import pandas as pd

from covermap.features.encoding import LEVEL_BINS
from covermap.reading.columns import type_of
from covermap.utils.display import MIN_SHOWN


def quality_table(
    columns: dict[str, pd.Series], roles: dict[str, list[str]], respelt: list[str]
) -> pd.DataFrame:
    """One row for each column, over every row of the raw book. `low` and `high` are text."""
    return pd.DataFrame(
        _describe(name, columns[name], roles[name][0], name in respelt) for name in roles
    )


def _describe(name: str, column: pd.Series, setting: str, respelt: bool) -> dict[str, Any]:
    kind, known = type_of(column), column.dropna()
    missing, distinct = len(column) - len(known), known.nunique()
    role = setting.partition(".")[2].removesuffix("s").replace("column", "split")
    has_range = kind != "category" and role != "id" and len(known) >= 2 * MIN_SHOWN
    remarks = {
        "empty": distinct == 0,
        "constant": distinct == 1,
        "missing values form a group of their own": role in ("feature", "group") and missing > 0,
        "has infinite values": kind == "number" and np.isinf(known).any(),
        "ids repeat": role == "id" and distinct < len(known),
        "a row without an id stands alone": role == "id" and missing > 0,
    }
    if isinstance(column.dtype, pd.CategoricalDtype):
        remarks |= {
            f"levels past the commonest {LEVEL_BINS:,} are pooled": distinct > LEVEL_BINS,
            "nearly every row has its own level": distinct > max(0.9 * len(known), 20),
            "spellings that differ only in case or spaces were merged": respelt,
            "some levels differ only in case": column.cat.categories.str.lower().has_duplicates,
        }
    return {
        "column": name,
        "role": role,
        "type": kind,
        "missing": missing,
        "missing_share": missing / len(column),
        "distinct": distinct,
        "low": _end(known.to_numpy(), MIN_SHOWN - 1) if has_range else "",
        "high": _end(known.to_numpy(), -MIN_SHOWN) if has_range else "",
        "remark": "; ".join(remark for remark, holds in remarks.items() if holds),
    }


def _end(values: np.ndarray, rank: int) -> str:
    """The fifth value from one end. Unless five rows share it, it is too rough to be anyone's."""
    value = np.partition(values, rank)[rank]
    is_common = np.count_nonzero(values == value) >= MIN_SHOWN
    if values.dtype.kind == "M":
        return str(value.astype("datetime64[D]" if is_common else "datetime64[Y]"))
    digits = 7 if is_common else 2
    return np.format_float_positional(value, precision=digits, fractional=False, trim="-")
