"""How the models price the test rows, and how often a winner is named wrongly."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from covermap.report.figures.picture import (
    INK,
    MUTED,
    Picture,
    as_amount,
    as_percent,
    label,
    series,
    styled,
)
from covermap.report.results import Results
from covermap.utils.errors import check_choice

MAX_PANELS, MAX_MODELS, MAX_LEVELS = 6, 4, 24  # more could not be told apart
NO_ADVICE = "The certificate is about the next outcome alone. It is no advice on price."
_ACTUAL: dict[str, Any] = {"color": INK, "marker": "x", "linestyle": "none", "markersize": 5}
_RULES: dict[str, tuple[str, dict[str, Any]]] = {
    "conformal": ("certificate", {"color": INK, "marker": "o"}),
    "local_quantile": ("local quantile", series(2)),
    "local_majority": ("local majority", series(3)),
    "local_mean": ("local mean", series(4)),
}


def nothing_compared(run: Results, picture: Picture) -> bool:
    """Whether the book has one model, in which case the picture says so."""
    if alone := not run.headline["winners"]["compared"]:
        picture.line("There is one model, so none is compared.")
    return alone


def _panel_for_each(
    picture: Picture, table: pd.DataFrame, column: str, title: str
) -> Iterator[tuple[Axes, str, pd.DataFrame]]:
    """Two panels to a row, one for each model."""
    groups = list(islice(table.groupby(column, sort=False), MAX_PANELS))
    for start in range(0, len(groups), 2):
        pair = groups[start : start + 2]
        row = picture.panels([title.format(label(str(name), 24)) for name, _ in pair], left=0.85)
        for axes, (name, rows) in zip(row, pair, strict=True):
            axes.set_xticks(rows["band"])
            axes.grid(axis="y")
            as_amount(axes.yaxis)
            yield axes, str(name), rows
    if more := table[column].nunique() - len(groups):
        picture.line(f"The workbook has {more} more.")


@styled()
def lift(run: Any) -> Picture:
    """Each model's predictions beside the outcomes, in tenths ordered by its predicted rate."""
    run = Results.of(run)
    target = label(run.headline["target"], 30)
    models = run.headline["winners"]["models"]
    picture = Picture(run, f"Lift: actual and predicted {target}")
    handles = [Line2D([], [], **_ACTUAL), Line2D([], [], color=MUTED, marker="o")]
    picture.key(handles, ["actual, with 95% bounds", "predicted"])
    for axes, model, rows in _panel_for_each(picture, run["model_lift"], "model", "{}"):
        low, high = (rows["expected_rate"] * rows[end] for end in ("ae_low", "ae_high"))
        axes.plot(rows["band"], rows["expected_rate"], **series(models.index(model)))
        axes.vlines(rows["band"], low, high, INK, linewidth=0.8)
        axes.plot(rows["band"], rows["actual_rate"], **_ACTUAL)
        axes.set_xlabel("Band of prediction, lowest first")
        axes.set_ylabel("Per unit of exposure" if run.has_exposure else "Mean")
    for axes in picture.axes[1:]:
        limits = [*axes.get_ylim(), *picture.axes[0].get_ylim()]
        axes.sharey(picture.axes[0])
        axes.set_ylim(min(limits), max(limits))
    return picture


@styled()
def prices_by(run: Any, variable: str | None = None) -> Picture:
    """Each rebased model's actual over expected by a feature or group, with large losses capped.

    By default it is the one by which the champion is most clearly short. Of very many levels, the
    largest are drawn.
    """
    run = Results.of(run)
    variable = variable or run.most_mispriced_factor()
    check_choice("feature or group", variable, list(run.prices["variable"].unique()))
    table = run.prices[run.prices["variable"] == variable].drop_duplicates(["model", "order"])
    # Each model has bands of prediction of its own.
    models = run.headline["winners"]["models"][: 1 if variable == "prediction" else MAX_MODELS]
    shown = table[table["model"] == models[0]].nlargest(MAX_LEVELS, "n").sort_values("order")
    picture = Picture(run, f"Actual over expected by {label(variable)}")
    handles = [Line2D([], [], **series(place)) for place in range(len(models))]
    picture.key(handles, [label(model, 24) for model in models])
    axes = picture.panel_by_level(shown["level"])
    axes.axhline(1, color=INK, linewidth=0.8, linestyle=(0, (4, 3)))
    for place, model in enumerate(models):
        rows = table[(table["model"] == model) & table["order"].isin(shown["order"])]
        x = np.arange(len(rows)) + 0.12 * (place - (len(models) - 1) / 2)
        axes.vlines(x, rows["rebased_low"], rows["rebased_high"], series(place)["color"], lw=1)
        axes.plot(x, rows["rebased_ae"], linestyle="none", **series(place))
    axes.set_ylabel("Above 1 is priced too low")
    axes.grid(axis="y")
    as_amount(axes.yaxis)
    return picture


@styled()
def double_lift(run: Any) -> Picture:
    """Where two models disagree most, which of them do the outcomes follow?"""
    run = Results.of(run)
    target = label(run.headline["target"], 30)
    models = run.headline["winners"]["models"]
    picture = Picture(run, f"Double lift: which model follows the actual {target}?")
    if nothing_compared(run, picture):
        return picture
    names = [label(model, 24) for model in models[: MAX_PANELS + 1]]
    handles = [Line2D([], [], **series(place)) for place in range(len(names))]
    picture.key(
        [Line2D([], [], **_ACTUAL), *handles],
        ["actual, with 95% bounds", f"{names[0]} (champion)", *names[1:]],
    )
    outcomes = ["capped_actual", "capped_low", "capped_high"]
    if outcomes[0] not in run["double_lift"]:  # format 1
        outcomes = ["actual", "actual_low", "actual_high"]
    title = "{} against the champion"
    for axes, model, rows in _panel_for_each(picture, run["double_lift"], "challenger", title):
        is_ratio = rows["sorted_by"].iloc[0] == "ratio"
        means = rows[["champion_mean", "challenger_mean", *outcomes]]
        means = means.div(rows["champion_mean"] if is_ratio else 1, axis=0)
        champion, challenger, actual, low, high = (own for _, own in means.items())
        axes.plot(rows["band"], champion, **series(0))
        axes.plot(rows["band"], challenger, **series(models.index(model)))
        axes.vlines(rows["band"], low, high, INK, linewidth=0.8)
        axes.plot(rows["band"], actual, **_ACTUAL)
        axes.set_xlabel(f"Band of {rows['sorted_by'].iloc[0]}: challenger lowest to highest")
        axes.set_ylabel("Over the champion's prediction" if is_ratio else "Mean")
    return picture


@styled()
def false_winners(run: Any) -> Picture:
    """Across α, how often the certificate and three unguaranteed rules name a winner, and err."""
    run = Results.of(run)
    picture = Picture(run, "False winners against α, on the test rows")
    if nothing_compared(run, picture):
        return picture
    picture.line(f"{NO_ADVICE} The local rules have no guarantee.")
    limit: dict[str, Any] = {"color": MUTED, "linewidth": 0.8, "linestyle": (0, (4, 3))}
    handles = [Line2D([], [], **style) for _, style in _RULES.values()]
    names = [name for name, _ in _RULES.values()]
    picture.key([*handles, Line2D([], [], **limit)], [*names, "limit, α"])
    wrong, named = picture.panels(["Named a winner, and was wrong", "Named a winner"])
    wrong.axline((0, 0), slope=1, **limit)
    rates = run["winner_rates"]
    for rule, (_, style) in reversed(_RULES.items()):
        rows = rates[rates["rule"] == rule]
        wrong.plot(rows["alpha"], rows["false_winner_rate"], **style)
        named.plot(rows["alpha"], rows["selection_rate"], **style)
    for axes in (wrong, named):
        axes.set(xlabel="α, the error rate allowed", ylabel=f"Share of all {run.unit}")
        axes.grid(axis="y")
        as_percent(axes.xaxis)
        as_percent(axes.yaxis)
    return picture
