"""Who wins where. A map shows the expected winner, which is the one to price by.

With `certificate`, it shows the realised winner instead, hatched so that it is taken for no price
map. With `across_seeds`, that is averaged over fresh splits: the selection frequency.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch, Rectangle

from covermap.report.figures.models import NO_ADVICE, nothing_compared
from covermap.report.figures.picture import (
    COLOURS,
    FAINT,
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
from covermap.utils.errors import check_choice

EXPECTED = "expected_share"
TITLES = {
    EXPECTED: "expected winner, for pricing",
    "realised_share": "certificate, not for pricing",
    "realised_frequency": "certificate across seeds, not for pricing",
}
MAX_LEVELS, LONGEST, MIN_ON_A_SCALE = 24, 26, 7


WHY_GREY = "All is grey, as no model is confirmed the better: the claims vary too much to tell."


@styled()
def winners_by_feature(
    run: Any, feature: str | None = None, *, certificate: bool = False, across_seeds: bool = False
) -> Picture:
    """Each model's share of each band of a feature; by default, the one that sorts winners most."""
    run = Results.of(run)
    share = _share(certificate, across_seeds)
    picture = _begin(run, "Who wins, by one feature", share, "winner_by_feature")
    if run.headline["winners"]["compared"]:
        _bars(picture, run, feature, share)
    return picture


@styled()
def winners_by_two(run: Any, *, certificate: bool = False, across_seeds: bool = False) -> Picture:
    """The leading model on a grid of the two features that `local_comparison.map_by` names."""
    run = Results.of(run)
    share = _share(certificate, across_seeds)
    picture = _begin(run, "Who wins, by two features", share, "winner_grid")
    _grid(picture, run, "winner_grid", share)
    return picture


@styled()
def winners_in_projection(
    run: Any, *, certificate: bool = False, across_seeds: bool = False
) -> Picture:
    """The leading model on a grid of the features' first two principal components."""
    run = Results.of(run)
    share = _share(certificate, across_seeds)
    picture = _begin(run, "Who wins, in a PCA projection", share, "winner_projection")
    _grid(picture, run, "winner_projection", share)
    return picture


@styled()
def winner_map(run: Any) -> Picture:
    """The expected winners by one feature and, if they differ across the book, by two."""
    run = Results.of(run)
    picture = _begin(run, "Who wins where", EXPECTED, "winner_by_feature")
    if run.headline["winners"]["compared"]:
        _bars(picture, run, None, EXPECTED)
    if run.winners_vary and len(run["winner_grid"]):
        picture.line("By two features", weight="bold", color=INK)
        _grid(picture, run, "winner_grid", EXPECTED)
    return picture


def _share(certificate: bool, across_seeds: bool) -> str:
    """The column to draw. Expected winners draw nothing at random, so no seed changes them."""
    if across_seeds:
        return "realised_frequency"
    return "realised_share" if certificate else EXPECTED


def _begin(run: Results, title: str, share: str, entry: str) -> Picture:
    picture = Picture(run, f"{title}: {TITLES[share]}")
    if nothing_compared(run, picture):
        return picture
    names = [label(model, 24) for model in run.headline["winners"]["models"]]
    if len(names) > len(COLOURS):
        names[len(COLOURS) - 1 :] = ["any other model"]
    handles = [Patch(color=colour) for colour in COLOURS[: len(names)]]
    if share != EXPECTED:
        picture.line(NO_ADVICE, weight="bold", color=INK)
    elif len(run[entry]) and not run[entry][share].any():
        picture.line(WHY_GREY, weight="bold", color=INK)
    picture.key([*handles, Patch(color=FAINT)], [*names, "no winner named"])
    return picture


def _shares(cells: pd.DataFrame, run: Results, share: str) -> np.ndarray:
    """By cell and model. A cell's rows list the models in order."""
    return cells[share].to_numpy().reshape(-1, len(run.headline["winners"]["models"]))


def _mark_certificate(axes: Axes, share: str) -> None:
    if share != EXPECTED:
        whole = Rectangle((0, 0), 1, 1, transform=axes.transAxes, hatch="////", linewidth=0)
        whole.set(fill=False, edgecolor="white")
        axes.add_artist(whole)


def _one_row_each(cells: pd.DataFrame, run: Results) -> pd.DataFrame:
    return cells[cells["model"] == run.headline["winners"]["champion"]]


def _rectangles(axes: Axes, x: np.ndarray, y: np.ndarray, **style: Any) -> None:
    """`x` and `y` hold each rectangle's two ends. One collection draws far faster than bars."""
    corners = np.stack([x[:, [0, 1, 1, 0]], y[:, [0, 0, 1, 1]]], axis=2)
    axes.add_collection(PolyCollection(list(corners), **style), autolim=False)


def _most_telling(table: pd.DataFrame, share: str) -> str:
    """The feature between whose larger bands the winners differ most."""
    larger = table[table["n"] >= table.groupby("feature")["n"].transform("median").clip(upper=30)]
    shares = larger.groupby(["feature", "model"], sort=False)[share]
    # Of two that sort the winners alike, the one with fewer bands is the plainer picture.
    return (shares.max() - shares.min() - 0.005 * shares.size()).idxmax()[0]


def _bars(picture: Picture, run: Results, feature: str | None, share: str) -> None:
    table = run["winner_by_feature"]
    if table.empty:
        picture.line("No group is large enough to show.")
        return
    if feature is not None:
        check_choice("feature", feature, list(table["feature"].unique()))
    feature = feature or _most_telling(table, share)
    cells = table[table["feature"] == feature]
    every = _one_row_each(cells, run)
    levels = every.nlargest(MAX_LEVELS, "n").sort_values("order")
    cells = cells[cells["order"].isin(levels["order"])]
    largest = f": the {len(levels)} largest of {len(every)} groups" * (len(levels) < len(every))
    picture.line(f"By {label(feature, 60)}{largest}", weight="bold", color=INK)
    names = [label(level, LONGEST) for level in levels["level"]]
    (axes,) = picture.panels([""], 0.17 * len(levels) + 0.1, max(inches(names) + 0.15, 0.7))
    y = np.arange(len(levels))[:, None] + [-0.38, 0.38]
    shares = _shares(cells, run, share)
    ends = np.c_[np.zeros(len(y)), shares.cumsum(axis=1), np.ones(len(y))]
    colours = [*(series(place)["color"] for place in range(shares.shape[1])), FAINT]
    for place, colour in enumerate(colours):
        _rectangles(axes, ends[:, place : place + 2], y, facecolors=colour, linewidths=0)
    _mark_certificate(axes, share)
    axes.set(xlim=(0, 1), ylim=(len(y) - 0.4, -0.6), xlabel="Share of the group won")
    as_percent(axes.xaxis)
    axes.set_yticks(range(len(levels)), names)


class _Side:
    """One axis of a grid: a scale for a number with many cells, and otherwise named places."""

    def __init__(self, cells: pd.DataFrame, side: str, run: Results) -> None:
        self.name = cells[f"{side}_name"].iloc[0]
        own = cells[[f"{side}_level", f"{side}_low", f"{side}_high"]].set_axis(
            ["level", "low", "high"], axis=1
        )
        self.levels = list(own.sort_values("low")["level"].unique())
        types = run["data_quality"].set_index("column")["type"]
        is_number = types.get(self.name, "number") == "number"
        many = len(self.levels) >= MIN_ON_A_SCALE or self.name not in types
        self.on_scale = is_number and many and own["low"].notna().all()
        places = own["level"].map({level: place for place, level in enumerate(self.levels)})
        slots = places.to_numpy()[:, None] + [-0.5, 0.5]
        self.ends = own[["low", "high"]].to_numpy() if self.on_scale else slots

    def labels(self) -> list[str]:
        """The places' names. A range repeats the feature's name, which the axis has already."""
        bare = (
            level.replace(f" <= {self.name} < ", " to < ").replace(f"{self.name} < ", "< ")
            for level in self.levels
        )
        return [label(level.replace(f"{self.name} >= ", ">= "), LONGEST) for level in bare]

    def mark(self, axis: Axis, **style: Any) -> None:
        if self.on_scale:
            as_amount(axis)
        else:
            axis.set_ticks(range(len(self.levels)), self.labels(), **style)


def _grid(picture: Picture, run: Results, entry: str, share: str) -> None:
    table = run[entry]
    if table.empty:
        if run.headline["winners"]["compared"]:
            picture.line("This map needs two features, and cells of five rows or more.")
        return
    across, up = (_Side(_one_row_each(table, run), side, run) for side in "xy")
    if not across.on_scale and (up.on_scale or len(up.levels) < len(across.levels)):
        across, up = up, across  # many names read best down the side
    names = across.labels()
    slanted = not across.on_scale and inches(names) * len(names) > 5
    picture.line(
        "A cell has the colour of the model that wins most of it; paler is a smaller share."
    )
    if entry == "winner_projection":
        picture.line(f"Across: {label(across.name, 110)}")
        picture.line(f"Up: {label(up.name, 110)}")
        across.name, up.name = "PC1", "PC2"
    height = max(2.6, 0 if up.on_scale else 0.14 * len(up.levels))
    left = max(0.85, 0 if up.on_scale else inches(up.labels()) + 0.3)
    (axes,) = picture.panels([""], height, left, below=0.45 + 0.87 * inches(names) * slanted)
    shares = _shares(table, run, share)
    faint = np.array(to_rgb(FAINT))
    colours = np.array([to_rgb(series(model)["color"]) for model in range(shares.shape[1])])
    fill = faint + shares.max(axis=1, keepdims=True) * (colours[shares.argmax(axis=1)] - faint)
    style = {"facecolors": fill.clip(0, 1), "edgecolors": "white", "linewidths": 0.4}
    _rectangles(axes, across.ends, up.ends, **style)
    _mark_certificate(axes, share)
    slant = {"rotation": 60, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    across.mark(axes.xaxis, **slant)
    up.mark(axes.yaxis)
    axes.set(xlim=(across.ends.min(), across.ends.max()), ylim=(up.ends.min(), up.ends.max()))
    axes.set(xlabel=label(across.name, 36), ylabel=label(up.name, 30))
