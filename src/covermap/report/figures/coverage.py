"""Who is covered: by group, by `eta_hat`, and in CVI's parts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from covermap.report.figures.picture import (
    COLOURS,
    INK,
    Picture,
    as_amount,
    as_percent,
    inches,
    label,
    series,
    styled,
)
from covermap.report.results import Results
from covermap.utils.errors import InputError, check_choice

MAX_METHODS, MAX_GROUPS, MAX_BARS = 5, 32, 25
_AIM: dict[str, Any] = {"color": INK, "linewidth": 0.8, "linestyle": (0, (4, 3))}
_PARTS = {
    "cvi_u": ("well under the aim", COLOURS[5]),
    "cvi_band": ("within the tolerance", "#c3cbd3"),
    "cvi_o": ("well over the aim", COLOURS[0]),
}


def _methods(run: Results, methods: Sequence[str] | None) -> list[str]:
    for method in methods or ():
        check_choice("method", method, list(run["cvi_summary"]["method"]))
    return list(methods or list(run.roles)[:MAX_METHODS])


def _named(run: Results, method: str) -> str:
    return label(method, 24) + (f" ({run.roles[method]})" if method in run.roles else "")


def _key(picture: Picture, run: Results, methods: list[str], dashed: str) -> None:
    handles = [Line2D([], [], **series(place)) for place in range(len(methods))]
    names = [_named(run, method) for method in methods]
    picture.key([*handles, Line2D([], [], **_AIM)], [*names, dashed])


def _observed(axes: Axes, x: Any, rows: pd.DataFrame, place: int, **line: Any) -> None:
    axes.vlines(x, rows["coverage_low"], rows["coverage_high"], series(place)["color"], lw=1)
    axes.plot(x, rows["coverage"], **series(place), **line)


@styled()
def coverage_by(
    run: Any, variable: str | None = None, *, methods: Sequence[str] | None = None
) -> Picture:
    """Observed coverage by a feature or group; by default, by tenth of the prediction.

    `methods` defaults to the chosen one, the baseline and the user's own intervals. Of a column
    with very many groups, those that the first method covers least are drawn.
    """
    run = Results.of(run)
    methods = _methods(run, methods)
    tables = ("feature", "group") if variable else ("prediction",)
    found = [run.coverage_of(method, *tables) for method in methods]
    if variable:
        check_choice("feature or group", variable, list(found[0]["variable"].unique()))
        found = [rows[rows["variable"] == variable].drop_duplicates("order") for rows in found]
    elif found[0].empty:
        raise InputError(
            "There are no predictions to draw by. Name a feature, or assess with point."
        )
    shown = found[0].nsmallest(MAX_GROUPS, "coverage_high").sort_index()
    target = label(run.headline["target"], 30)
    picture = Picture(run, f"Coverage by {label(variable) if variable else f'predicted {target}'}")
    _key(picture, run, methods, f"aim, {run.level_text}")
    axes = picture.panel_by_level(shown["level"])
    axes.axhline(run.level, **_AIM)
    for place, rows in enumerate(found):
        x = np.arange(len(shown)) + 0.1 * (place - (len(found) - 1) / 2)
        line = {"linestyle": "none"} if variable else {}
        _observed(axes, x, rows[rows["order"].isin(shown["order"])], place, **line)
    axes.set_ylabel("Covered, with 95% bounds")
    axes.grid(axis="y")
    as_percent(axes.yaxis)
    return picture


@styled()
def eta_hat(run: Any, *, methods: Sequence[str] | None = None) -> Picture:
    """The estimated chance of being covered across the book, and whether it can be believed."""
    run = Results.of(run)
    methods = _methods(run, methods)
    picture = Picture(run, "The estimated chance of being covered (eta_hat)")
    _key(picture, run, methods, "ideal")
    profile, check = picture.panels(["Across the book", "Against what happened, by tenth"])
    profile.axhline(run.level, **_AIM)
    check.axline((run.level, run.level), slope=1, **_AIM)
    for place, method in enumerate(methods):
        curve, tenths = (run.of_method(name, method) for name in ("eta_profile", "eta_reliability"))
        profile.plot(curve["share"], curve["eta_hat"], markevery=(5 * place, 25), **series(place))
        _observed(check, tenths["eta_hat"], tenths, place, linestyle="none")
    profile.set(xlabel="Share of the book, worst covered first", ylabel="eta_hat", xlim=(0, 1))
    check.set(xlabel="Mean eta_hat", ylabel="Covered, with 95% bounds")
    for axes in (profile, check):
        axes.grid(axis="y")
        as_percent(axes.xaxis)
        as_percent(axes.yaxis)
    return picture


@styled()
def cvi_parts(run: Any) -> Picture:
    """Each method's CVI on the test rows, in its three parts."""
    run = Results.of(run)
    table = run.by_method("cvi_summary").head(MAX_BARS)
    floor = run.headline["cvi_floor"]
    picture = Picture(run, "How far coverage strays from the aim (CVI), and in which direction")
    key: dict[str, Any] = {name: Patch(color=colour) for name, colour in _PARTS.values()}
    if run.has_floor:
        key["the least that rare claims allow"] = Line2D([], [], **_AIM)
    picture.key(list(key.values()), list(key))
    names = [_named(run, method) for method in table["method"]]
    (axes,) = picture.panels([""], height=0.2 * len(table) + 0.1, left=inches(names) + 0.15)
    places, start = np.arange(len(table)), np.zeros(len(table))
    for column, (_, colour) in _PARTS.items():
        axes.hlines(places, start, start + table[column], colour, linewidth=9, capstyle="butt")
        start = start + table[column].to_numpy()
    if run.has_floor:
        axes.axvline(floor, **_AIM)
    axes.set_yticks(places, names)
    axes.set(xlabel="CVI on the test rows; lower is better", ylim=(len(table) - 0.4, -0.6))
    axes.set_xlim(left=0)
    axes.grid(axis="x")
    as_amount(axes.xaxis)
    return picture
