"""What each column in use was found to hold."""

from typing import Any

import numpy as np
import pandas as pd

from covermap.book.columns import type_of
from covermap.core.features import LEVEL_BINS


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
    has_range = kind != "category" and len(known) > 0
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
        "low": _show(known.min()) if has_range else "",
        "high": _show(known.max()) if has_range else "",
        "remark": "; ".join(remark for remark, holds in remarks.items() if holds),
    }


def _show(value: Any) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value.date())
    return np.format_float_positional(value, precision=7, fractional=False, trim="-")
