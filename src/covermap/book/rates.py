"""Where the target is a rate, each policy's figures are shown as rates, with the totals beside."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from covermap.book.schema import BookSchema
from covermap.utils.arrays import Floats

TOTAL = "_total"


def with_rates(
    table: pd.DataFrame, columns: Iterable[str], exposure: Floats | None, schema: BookSchema
) -> pd.DataFrame:
    """These columns of totals on the target's scale. For a rate, NAME_total keeps each total."""
    if not schema.target_is_rate:
        return table
    rates = {name: table[name] / exposure for name in columns}
    return table.assign(**{name + TOTAL: table[name] for name in rates}, **rates)


def totals_in(table: pd.DataFrame, column: str) -> Floats:
    """The inverse of `with_rates`, free of rounding."""
    return np.asarray(table.get(column + TOTAL, table[column]), float)
