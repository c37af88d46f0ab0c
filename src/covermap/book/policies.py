"""New policies, typed and priced as a finished refresh's book was."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from covermap.book.base_models import BaseModels
from covermap.book.columns import find_column, name_key, type_columns
from covermap.book.furniture import find_furniture_in_policies, without_furniture
from covermap.book.schema import BookSchema, first_reasons, read_ids, risk_faults
from covermap.book.settings import ReadingSettings
from covermap.book.spellings import spell_as
from covermap.book.table import PREDICTION, Rows, rows_of
from covermap.core.arrays import Ints


@dataclass(frozen=True, eq=False)
class Policies:
    """Each policy's `row`, `id` and reason for being `not_quoted`; and the `rows` with none."""

    row: Ints
    id: pd.Series | None
    not_quoted: pd.Series
    rows: Rows


def prepare_policies(
    raw: pd.DataFrame,
    schema: BookSchema,
    models: BaseModels,
    reading: ReadingSettings | None = None,
    first_row: int = 0,
    needed_groups: Collection[str] = (),
) -> Policies:
    """Match the columns by name. A row comes out the same alone or in any batch."""
    row = first_row + np.arange(len(raw))
    raw, present = raw.set_axis(row), {name_key(name) for name in raw.columns}
    needed = {
        **{name: "book.groups" for name in schema.groups if name_key(name) in present},
        **dict.fromkeys(needed_groups, "calibration.mondrian_by"),
        **dict.fromkeys(schema.features, "book.features"),
        **dict.fromkeys(schema.predictions.values(), "book.predictions"),
        **({schema.exposure: "book.exposure"} if schema.exposure else {}),
    }
    cells = {name: raw.iloc[:, find_column(raw, name, role)] for name, role in needed.items()}
    ids = None
    if schema.id and name_key(schema.id) in present:
        ids = raw.iloc[:, find_column(raw, schema.id, "book.id")]
    furniture = find_furniture_in_policies(
        raw, [cells[name] for name in schema.features], ids, set().union(*schema.levels.values())
    )
    cells, separator = without_furniture(cells, furniture), raw.attrs.get("separator")
    typed = type_columns(
        cells, schema.types, reading or ReadingSettings(), separator, book=schema.formats
    ).columns
    typed |= {n: spell_as(typed[n], levels) for n, levels in schema.levels.items() if n in typed}
    faults = furniture | risk_faults(typed, schema.exposure, schema.predictions)
    reasons = first_reasons(faults, len(raw))
    table = pd.DataFrame({"row": row, "y": np.nan, **schema.risk_columns(typed)}, copy=False)
    table = table[reasons.isna()].reset_index(drop=True)
    if models.fitted:
        rows = rows_of(table)
        predictions = models.predict(rows.X, rows.exposure)
        table = table.assign(**{PREDICTION + name: p for name, p in predictions.items()})
    ids = None if ids is None else read_ids(ids).astype("string")
    return Policies(row, ids, reasons.astype("string"), rows_of(table))
