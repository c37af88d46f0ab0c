"""The data behind the pack's look-up tables: every level of every factor, for each method or model.

`templates/pack.js` shows them. A level's name is stored once, and its figures are rounded.
"""

from typing import Any

import numpy as np
import pandas as pd

from covermap.report.results import Results
from covermap.wording.numbers import clip

MAX_ROWS = 40_000  # in each look-up: about 1.5 MB, which any mail server takes
LONGEST_LEVEL, DIGITS = 120, 4
# The heading, the format and the columns of each cell. Three columns are a figure and its bounds.
Cell = tuple[str, str, list[str]]
COVERAGE: list[Cell] = [
    ("Rows", "count", ["n"]),
    ("Covered", "percent", ["coverage", "coverage_low", "coverage_high"]),
    ("Missed below", "percent", ["miss_below"]),
    ("Missed above", "percent", ["miss_above"]),
]
PRICES: list[Cell] = [
    ("Rows", "count", ["n"]),
    ("Actual over expected", "ratio", ["actual_over_expected", "ae_low", "ae_high"]),
    ("Capped and rebased", "ratio", ["rebased_ae", "rebased_low", "rebased_high"]),
    ("Actual", "amount", ["actual"]),
    ("Expected", "amount", ["expected"]),
]
LOSS_RATIO: Cell = ("Loss ratio", "percent", ["loss_ratio"])


def coverage_lookup(run: Results) -> dict[str, Any]:
    rows = run.coverage[run.coverage["table"].isin(["feature", "group"])]
    methods = list(run.by_method("cvi_summary")["method"])
    first = next(iter(run.telling_features()), None)
    return _lookup(rows, "method", methods, COVERAGE, first) | {"aim": run.level}


def price_lookup(run: Results) -> dict[str, Any]:
    rows = run.prices[run.prices["table"] != "prediction"]
    cells = PRICES + ([LOSS_RATIO] if rows["loss_ratio"].notna().any() else [])
    models = run.headline["winners"]["models"]
    return _lookup(rows, "model", models, cells, run.most_mispriced_factor()) | {"aim": 1}


def _lookup(
    rows: pd.DataFrame, by: str, choices: list[str], cells: list[Cell], first: str | None
) -> dict[str, Any]:
    """Past `MAX_ROWS`, the factors with the most levels keep only their largest."""
    rows = rows.drop_duplicates([by, "variable", "order"])
    sizes = rows[rows[by] == choices[0]].groupby("variable").size()
    most = _most_levels(sizes.to_numpy(), MAX_ROWS // len(choices))
    columns = [name for _, _, names in cells for name in names]
    factors = []
    for variable, own in rows.groupby("variable", sort=False):
        levels = own[own[by] == choices[0]]
        kept = levels.nlargest(most, "n").sort_values("order")
        figures = own.loc[own["order"].isin(kept["order"]), [by, *columns]]
        values = _rounded(figures[columns].to_numpy(float))
        owner = figures[by].to_numpy()
        factors.append(
            {
                "name": variable,
                "levels": [clip(level, LONGEST_LEVEL) for level in kept["level"]],
                "left_out": len(levels) - len(kept),
                "figures": [values[owner == choice].tolist() for choice in choices],
            }
        )
    return {
        "by": by.capitalize(),
        "choices": choices,
        "cells": [{"heading": h, "format": f, "width": len(names)} for h, f, names in cells],
        "factors": factors,
        "first": first,
    }


def _most_levels(sizes: np.ndarray, room: int) -> int:
    """The greatest limit on each factor's levels under which all of them fit."""
    limits = np.arange(1, min(sizes.max(initial=1), room) + 1)
    fits = np.minimum(sizes, limits[:, None]).sum(axis=1) <= room
    return int(limits[fits].max(initial=1))


def _rounded(values: np.ndarray) -> np.ndarray:
    """Numbers that JSON can hold, in few digits: whole where they are large."""
    known = np.isfinite(values)
    values = np.where(known, values, 0)
    rounded = np.where(np.abs(values) >= 10**DIGITS, values.round(), values.round(DIGITS))
    short = rounded.astype(object)
    is_whole = (rounded % 1 == 0) & (np.abs(rounded) < 2**53)
    short[is_whole] = rounded[is_whole].astype(np.int64)
    short[~known] = None
    return np.asarray(short)
