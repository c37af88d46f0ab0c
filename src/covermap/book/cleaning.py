"""From a raw table to typed rows that can be used, with an account of all the others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from covermap.book.clusters import find_clusters
from covermap.book.exposure import as_totals, check_basis
from covermap.book.leakage import refuse_leaks
from covermap.book.prediction_checks import check_predictions
from covermap.book.quality import quality_table
from covermap.book.roles import Roles, find_roles
from covermap.book.schema import BookSchema, first_reasons, read_ids, risk_faults
from covermap.book.settings import BookSettings, SplitSettings, demo_settings
from covermap.book.table import LOWER, UPPER, rows_of
from covermap.reading.columns import read_words, type_columns, type_of
from covermap.reading.limits import MAX_LEVELS, check_limit, check_shape
from covermap.reading.non_policies import find_non_policies, without_non_policies
from covermap.reading.spellings import merge_spellings
from covermap.stats.target import TargetKind, target_kind
from covermap.utils.arrays import Bools, Floats
from covermap.utils.errors import InputError, name_rows

PART_WORDS = {
    "training": ["training", "train", "fit"],
    "calibration": ["calibration", "calibrate", "calib", "cal", "validation", "valid", "val"],
    "test": ["test", "testing", "holdout", "hold-out"],
}
SEEN_WORDS = {
    "true": ["true", "1", "yes", "y", "t", *PART_WORDS["training"]],
    "false": ["false", "0", "no", "n", "f", *PART_WORDS["calibration"], *PART_WORDS["test"]],
}


@dataclass(frozen=True, eq=False)
class CleanBook:
    """The usable rows; the others, as `row` and `reason`; and what was found in each column."""

    table: pd.DataFrame
    excluded_rows: pd.DataFrame
    quality: pd.DataFrame
    schema: BookSchema
    notes: list[str]


def clean_book(
    raw: pd.DataFrame, book: BookSettings, split: SplitSettings | None = None
) -> CleanBook:
    """Type the columns, leave out the rows that cannot be used, and refuse what would mislead."""
    simulated = not book.names_columns
    book = demo_settings(book) if simulated else book
    split = split or SplitSettings()
    if book.target is None:
        raise InputError("Name the outcome's column in book.target.")
    check_shape(*raw.shape)
    if raw.empty:
        raise InputError("The book is empty: it has no rows.")
    roles = find_roles(raw.reset_index(drop=True), book, split)
    id_name = roles.one("book.id")
    features = roles.of("book.features")
    traits = [roles.columns[name] for name in features]
    non_policies = find_non_policies(
        raw, roles.columns[book.target], traits, roles.columns[id_name] if id_name else None
    )
    cells = without_non_policies(roles.columns, non_policies)
    to_type = {
        n: c
        for n, c in cells.items()
        if set(roles.settings[n]) - {"book.vouched_for"} != {"book.id"}
    }
    typed = type_columns(to_type, roles.types, book.reading, raw.attrs.get("separator"))
    factors = dict.fromkeys([*features, *roles.of("book.groups")])
    categories = [name for name in factors if type_of(typed.columns[name]) == "category"]
    merged = {name: merge_spellings(typed.columns[name]) for name in categories}
    respelt = [name for name in merged if merged[name] is not typed.columns[name]]
    typed.columns.update(merged)
    exposure = roles.one("book.exposure")
    predictions = {model: roles.spellings[name] for model, name in book.predictions.items()}

    own = _own_columns(typed.columns, roles, book)
    faults = {**non_policies, "no outcome": ~np.isfinite(own["y"].to_numpy())}
    faults |= risk_faults(typed.columns, exposure, predictions) | _own_faults(own, book, split)
    reasons = first_reasons(faults, len(raw))
    excluded = reasons.dropna().astype(str).rename_axis("row").reset_index(name="reason")
    notes = [*raw.attrs.get("notes", []), *_account(excluded, len(raw), book.most_excluded)]
    kept = reasons.isna().to_numpy()

    if exposure:
        notes += _to_totals(own, typed.columns[exposure].to_numpy(), kept, book)

    schema = BookSchema(
        target=book.target,
        kind=_kind(own["y"].to_numpy()[kept], book),
        features=features,
        groups=roles.of("book.groups"),
        exposure=exposure,
        premium=roles.one("book.premium"),
        id=id_name,
        date=roles.one("book.date"),
        predictions=predictions,
        predictions_are_rates=(book.prediction_basis or book.target_basis) == "rate",
        target_is_rate=book.target_basis == "rate",
        types={name: type_of(column) for name, column in typed.columns.items()},
        formats=typed.formats,
        n_rows=len(raw),
        simulated=simulated,
        last_date=str(own["date"].max().date()) if split.immature_from else None,
        vouched_for=roles.of("book.vouched_for"),
        levels={name: list(typed.columns[name].cat.categories) for name in categories},
    )
    _check_levels(typed.columns)
    ids = {"id": read_ids(cells[id_name])} if id_name else {}
    columns = {"row": np.arange(len(raw)), **own, **ids, **schema.risk_columns(typed.columns)}
    table = pd.DataFrame(columns, copy=False)
    table = table if kept.all() else table[kept].reset_index(drop=True)
    clusters, on_clusters = find_clusters(table, id_name, schema.vouched_for)
    table = table if clusters is None else table.assign(cluster=clusters)
    notes = notes + on_clusters

    rows = rows_of(table)
    refuse_leaks(rows, schema)
    notes += check_predictions(rows, schema, basis_is_stated=book.prediction_basis is not None)
    if schema.kind != "real" and (recoveries := int(np.sum(rows.y < 0))):
        notes.append(f"Negative outcomes, kept as they are and read as recoveries: {recoveries:,}.")
    described = {**({id_name: ids["id"]} if id_name else {}), **typed.columns}
    quality = quality_table(described, roles.settings, respelt)
    return CleanBook(table, excluded, quality, schema, notes)


def _own_columns(
    typed: dict[str, pd.Series], roles: Roles, book: BookSettings
) -> dict[str, pd.Series]:
    """The columns that a book has and new policies have not."""
    columns = {"y": typed[roles.of("book.target")[0]]}
    if name := roles.one("book.date"):
        columns["date"] = typed[name]
    if name := roles.one("book.trained_on"):
        columns["trained_on"] = read_words(name, typed[name], SEEN_WORDS) == "true"
    if name := roles.one("split.column"):
        columns["given_part"] = read_words(name, typed[name], PART_WORDS)
    for name, ends in book.intervals.items():
        columns[LOWER + name] = typed[roles.spellings[ends.lower]]
        columns[UPPER + name] = typed[roles.spellings[ends.upper]]
    return columns


def _own_faults(
    own: dict[str, pd.Series], book: BookSettings, split: SplitSettings
) -> dict[str, Bools]:
    faults = {}
    for name in book.intervals:
        lower = own[LOWER + name].to_numpy()
        upper = own[UPPER + name].to_numpy()
        faults[f"no interval from {name}"] = np.isnan(lower) | np.isnan(upper)
        faults[f"lower above upper in {name}"] = lower > upper
    if split.how == "out_of_time":
        faults["no date"] = own["date"].isna().to_numpy()
    if split.how == "column":
        faults["no part in split.column"] = own["given_part"].isna().to_numpy()
    return faults


def _account(excluded: pd.DataFrame, n_rows: int, most: float) -> list[str]:
    if excluded.empty:
        return []
    by_reason = excluded.groupby("reason", sort=False)["row"]
    reasons = "; ".join(f"{why}: {name_rows(rows)}" for why, rows in by_reason)
    account = f"{len(excluded):,} of {n_rows:,} rows cannot be used ({reasons})."
    if len(excluded) == n_rows or len(excluded) > most * n_rows:
        hint = " If an empty outcome means no claim, write 0." * ("no outcome" in by_reason.groups)
        remedy = f"Mend them, or raise book.most_excluded from {most:g}."
        raise InputError(f"{account} That is too many to leave out. {remedy}{hint}")
    return [f"{account} They are listed in excluded_rows."]


def _kind(y: Floats, book: BookSettings) -> TargetKind:
    if y.min() == y.max():
        raise InputError(f"The target {book.target!r} is {y[0]:g} in every row. Check book.target.")
    kind = book.kind or target_kind(y)
    if kind != "real" and y.mean() <= 0:
        raise InputError(
            f"The target {book.target!r} is not positive on average, as a {kind} is. Reverse its "
            f"sign, or set book.kind to real."
        )
    if kind == "severity" and y.min() <= 0:
        raise InputError(
            f"The target {book.target!r} is not always positive. Set book.kind to cost."
        )
    return kind


def _check_levels(typed: dict[str, pd.Series]) -> None:
    for name, column in typed.items():
        if type_of(column) == "category":
            levels = len(column.cat.categories)
            check_limit(f"Column {name!r} has {{}} levels", levels, MAX_LEVELS, "Group them.")


def _to_totals(
    own: dict[str, pd.Series], exposure: Floats, kept: Bools, book: BookSettings
) -> list[str]:
    """Test the target's basis. A rate, and the user's intervals for it, become totals in `own`."""
    y = own["y"].to_numpy()
    is_signed = (book.kind or target_kind(y[kept])) == "real"
    notes = [] if is_signed else check_basis(y[kept], exposure[kept], book)
    if book.target_basis == "rate":
        totals = as_totals(np.where(kept, y, 0), np.where(kept, exposure, 1))
        for name in [name for name in own if name.startswith((LOWER, UPPER))]:
            # An end that equals the outcome must still do so after any rounding.
            own[name] = (own[name] * exposure).mask(own[name] == y, totals)
        own["y"] = pd.Series(totals)
    return notes
