"""New policies, typed and priced as a finished refresh's book was."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from covermap.book.exposure import as_totals
from covermap.book.schema import BookSchema, first_reasons, read_ids, risk_faults
from covermap.book.table import PREDICTION, Rows, rows_of
from covermap.models.base_models import BaseModels
from covermap.reading.columns import find_column, name_key, type_columns
from covermap.reading.non_policies import find_non_policies_in_batch, without_non_policies
from covermap.reading.settings import ReadingSettings
from covermap.reading.spellings import spell_as
from covermap.utils.arrays import Ints


@dataclass(frozen=True, eq=False)
class NewPolicies:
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
    *,
    dated: bool = False,
    with_outcomes: bool = False,
) -> NewPolicies:
    """Match the columns by name. A row comes out the same alone or in any batch.

    The premium is read if the file has it, and so is the date if `dated`.
    """
    row = first_row + np.arange(len(raw))
    raw, present = raw.set_axis(row), {name_key(name) for name in raw.columns}
    optional = dict.fromkeys(schema.groups, "book.groups") | {
        schema.premium: "book.premium",
        schema.date if dated else None: "book.date",
    }
    needed = {
        **{name: role for name, role in optional.items() if name and name_key(name) in present},
        **({schema.target: "book.target"} if with_outcomes else {}),
        **dict.fromkeys(needed_groups, "calibration.mondrian_by"),
        **dict.fromkeys(schema.features, "book.features"),
        **dict.fromkeys(schema.predictions.values(), "book.predictions"),
        **({schema.exposure: "book.exposure"} if schema.exposure else {}),
    }
    cells = {name: raw.iloc[:, find_column(raw, name, role)] for name, role in needed.items()}
    ids = None
    if schema.id and name_key(schema.id) in present:
        ids = raw.iloc[:, find_column(raw, schema.id, "book.id")]
    non_policies = find_non_policies_in_batch(
        raw, [cells[name] for name in schema.features], ids, set().union(*schema.levels.values())
    )
    cells = without_non_policies(cells, non_policies)
    separator = raw.attrs.get("separator")
    typed = type_columns(
        cells, schema.types, reading or ReadingSettings(), separator, book=schema.formats
    ).columns
    typed |= {n: spell_as(typed[n], levels) for n, levels in schema.levels.items() if n in typed}
    faults = non_policies | risk_faults(typed, schema.exposure, schema.predictions)
    columns: dict[str, Any] = {"row": row, "y": np.nan, **schema.risk_columns(typed)}
    if with_outcomes:
        columns["y"] = y = typed[schema.target].to_numpy()
        faults["no outcome"] = ~np.isfinite(y)
    if dated and schema.date in typed:
        columns["date"] = typed[schema.date]
    if ids is not None:
        ids = columns["id"] = read_ids(ids).astype("string")
    reasons = first_reasons(faults, len(raw))
    table = pd.DataFrame(columns, copy=False)
    table = table[reasons.isna()].reset_index(drop=True)
    if with_outcomes and schema.target_is_rate:
        table["y"] = as_totals(table["y"].to_numpy(), table["exposure"].to_numpy())
    if models.fitted:
        rows = rows_of(table)
        predictions = models.predict(rows.X, rows.exposure)
        table = table.assign(**{PREDICTION + name: p for name, p in predictions.items()})
    return NewPolicies(row, ids, reasons.astype("string"), rows_of(table))
