"""What a refresh remembers of its book, and the columns that a book and new policies share."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from covermap.book.table import FEATURE, GROUP, PREDICTION
from covermap.reading.cells import Cells, read_labels
from covermap.reading.columns import ColumnType, Formats
from covermap.stats.target import TargetKind
from covermap.utils.arrays import Bools
from covermap.utils.state import storable


@storable("book schema")
@dataclass(frozen=True)
class BookSchema:
    """The columns' roles and types, under the names that the settings gave them."""

    target: str
    kind: TargetKind
    features: list[str]
    groups: list[str]
    exposure: str | None
    id: str | None
    date: str | None
    predictions: dict[str, str]
    predictions_are_rates: bool
    types: dict[str, ColumnType]
    formats: Formats
    n_rows: int
    simulated: bool
    levels: dict[str, list[str]] = field(default_factory=dict)  # of features and groups
    vouched_for: list[str] = field(default_factory=list)
    target_is_rate: bool = False  # the prepared book holds totals all the same
    premium: str | None = None
    last_date: str | None = None  # among all the rows, those from split.immature_from on too

    def risk_columns(self, typed: dict[str, pd.Series]) -> dict[str, pd.Series]:
        """The prepared book's columns that are known before the outcome."""
        exposures = [self.exposure] if self.exposure else []
        scale = typed[exposures[0]] if self.predictions_are_rates else 1
        return {
            **({"exposure": typed[self.exposure]} if self.exposure else {}),
            **({"premium": typed[self.premium]} if self.premium in typed else {}),
            **{FEATURE + name: typed[name] for name in [*self.features, *exposures]},
            **{GROUP + name: typed[name] for name in self.groups if name in typed},
            **{PREDICTION + m: typed[name] * scale for m, name in self.predictions.items()},
        }


def risk_faults(
    typed: dict[str, pd.Series], exposure: str | None, predictions: dict[str, str]
) -> dict[str, Bools]:
    """The rows that cannot be priced, by reason."""
    faults = {}
    if exposure:
        values = typed[exposure].to_numpy()
        faults["no exposure"] = ~np.isfinite(values)
        faults["exposure not above zero"] = values <= 0
    for model, name in predictions.items():
        faults[f"no prediction from {model}"] = ~np.isfinite(typed[name].to_numpy())
    return faults


def first_reasons(faults: dict[str, Bools], n_rows: int) -> pd.Series:
    """Each row's first fault, or missing."""
    codes = np.full(n_rows, -1)
    for code, bad in reversed(list(enumerate(faults.values()))):
        codes[bad] = code
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(list(faults), dtype=str)))


def read_ids(column: pd.Series) -> pd.Series:
    """Ids as the file has them: whole numbers stay numbers, and text keeps its leading zeros."""
    column = column.reset_index(drop=True)
    if column.dtype.kind in "iu":
        return column.convert_dtypes()
    if not isinstance(column.dtype, pd.StringDtype):
        column = pd.Series(read_labels(Cells.of(column)))
    text = column.astype("string[pyarrow]").str.strip()
    return text.mask(text.isin(["", "NULL", "NA", "N/A", "#N/A", "NaN", "nan", "None"]))
