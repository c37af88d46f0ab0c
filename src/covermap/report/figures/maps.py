"""Who wins where. Every map has the expected winner on the left and the certificate beside it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch

from covermap.core.errors import check_choice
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

TITLES = ("Expected winner: for pricing", "Certificate: next outcome, not price")
MOST_LEVELS, LONGEST, FEWEST_ON_A_SCALE = 24, 26, 7
GAP = 0.35  # inches between the two panels


@styled()
def winners_by_feature(
    run: Any, feature: str | None = None, *, across_seeds: bool = False
) -> Picture:
    """Each model's share of each band of a feature; by default, the one that sorts winners most.

    With `across_seeds`, shares are averaged over fresh splits: the selection frequency.
    """
    run = Results.of(run)
    picture = _begin(run, "Who wins, by one feature", across_seeds)
    if run.headline["winners"]["compared"]:
        _bars(picture, run, feature, across_seeds)
    return picture


@styled()
def winners_by_two(run: Any, *, across_seeds: bool = False) -> Picture:
    """The leading model on a grid of the two features that `local_comparison.map_by` names."""
    run = Results.of(run)
    picture = _begin(run, "Who wins, by two features", across_seeds)
    _grid(picture, run, "winner_grid", across_seeds)
    return picture


@styled()
def winners_in_projection(run: Any, *, across_seeds: bool = False) -> Picture:
    """The leading model on a grid of the features' first two principal components."""
    run = Results.of(run)
    picture = _begin(run, "Who wins, in a PCA projection of all features", across_seeds)
    _grid(picture, run, "winner_projection", across_seeds)
    return picture


@styled()
def winner_map(run: Any) -> Picture:
    """All the maps in one picture."""
    run = Results.of(run)
    picture = _begin(run, "Who wins where", across_seeds=False)
    if run.headline["winners"]["compared"]:
        _bars(picture, run, None, across_seeds=False)
    for title, entry, across_seeds in (
        ("By two features", "winner_grid", False),
        ("The same across seeds: selection frequency", "winner_grid", True),
        ("In a PCA projection of all features", "winner_projection", False),
    ):
        if len(run[entry]):
            picture.line(title, weight="bold", color=INK)
            _grid(picture, run, entry, across_seeds)
    return picture


def _begin(run: Results, title: str, across_seeds: bool) -> Picture:
    picture = Picture(run, title + ": selection frequency across seeds" * across_seeds)
    if not nothing_compared(run, picture):
        names = [label(model, 24) for model in run.headline["winners"]["models"]]
        if len(names) > len(COLOURS):
            names[len(COLOURS) - 1 :] = ["any other model"]
        handles = [Patch(color=colour) for colour in COLOURS[: len(names)]]
        picture.line(NO_ADVICE)
        picture.key([*handles, Patch(color=FAINT)], [*names, "no winner named"])
    return picture


def _shares(cells: pd.DataFrame, run: Results, across_seeds: bool) -> list[np.ndarray]:
    """For each panel, the shares by cell and model. A cell's rows list the models in order."""
    ending, models = "frequency" if across_seeds else "share", run.headline["winners"]["models"]
    columns = (cells[f"{winner}_{ending}"] for winner in ("expected", "realised"))
    return [column.to_numpy().reshape(-1, len(models)) for column in columns]


def _one_row_each(cells: pd.DataFrame, run: Results) -> pd.DataFrame:
    return cells[cells["model"] == run.headline["winners"]["champion"]]


def _rectangles(axes: Axes, x: np.ndarray, y: np.ndarray, **style: Any) -> None:
    """`x` and `y` hold each rectangle's two ends. One collection draws far faster than bars."""
    corners = np.stack([x[:, [0, 1, 1, 0]], y[:, [0, 0, 1, 1]]], axis=2)
    axes.add_collection(PolyCollection(list(corners), **style), autolim=False)


def _most_telling(table: pd.DataFrame) -> str:
    """The feature between whose larger bands the winners differ most; expected winners lead."""
    larger = table[table["n"] >= table.groupby("feature")["n"].transform("median").clip(upper=30)]
    shares = larger.groupby(["feature", "model"], sort=False)[["expected_share", "realised_share"]]
    expected, realised = (spread for _, spread in (shares.max() - shares.min()).items())
    ranges = expected if expected.any() else realised
    # Of two that sort the winners alike, the one with fewer bands is the plainer picture.
    return (ranges - 0.005 * shares.size()).idxmax()[0]


def _bars(picture: Picture, run: Results, feature: str | None, across_seeds: bool) -> None:
    table = run["winner_by_feature"]
    if table.empty:
        picture.line("No group is large enough to show.")
        return
    if feature is not None:
        check_choice("feature", feature, list(table["feature"].unique()))
    feature = feature or _most_telling(table)
    cells = table[table["feature"] == feature]
    every = _one_row_each(cells, run)
    levels = every.nlargest(MOST_LEVELS, "n").sort_values("order")
    cells = cells[cells["order"].isin(levels["order"])]
    largest = f": the {len(levels)} largest of {len(every)} groups" * (len(levels) < len(every))
    picture.line(f"By {label(feature, 60)}{largest}", weight="bold", color=INK)
    names = [label(level, LONGEST) for level in levels["level"]]
    panels = picture.panels(TITLES, 0.17 * len(levels) + 0.1, max(inches(names) + 0.15, 0.7), GAP)
    y = np.arange(len(levels))[:, None] + [-0.38, 0.38]
    for axes, shares in zip(panels, _shares(cells, run, across_seeds), strict=True):
        ends = np.c_[np.zeros(len(y)), shares.cumsum(axis=1), np.ones(len(y))]
        colours = [*(series(place)["color"] for place in range(shares.shape[1])), FAINT]
        for place, colour in enumerate(colours):
            _rectangles(axes, ends[:, place : place + 2], y, facecolors=colour, linewidths=0)
        axes.set(xlim=(0, 1), ylim=(len(y) - 0.4, -0.6), yticks=[], xlabel="Share of the group won")
        as_percent(axes.xaxis)
        axes.set_xticks([0, 0.5, 1])
    panels[0].set_yticks(range(len(levels)), names)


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
        many = len(self.levels) >= FEWEST_ON_A_SCALE or self.name not in types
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


def _grid(picture: Picture, run: Results, entry: str, across_seeds: bool) -> None:
    table = run[entry]
    if table.empty:
        if run.headline["winners"]["compared"]:
            picture.line("This map needs two features, and cells of five rows or more.")
        return
    across, up = (_Side(_one_row_each(table, run), side, run) for side in "xy")
    if not across.on_scale and (up.on_scale or len(up.levels) < len(across.levels)):
        across, up = up, across  # many names read best down the side
    names = across.labels()
    slanted = not across.on_scale and inches(names) * len(names) > 2.4
    picture.line(
        "A cell has the colour of the model that wins most of it; paler is a smaller share."
    )
    if entry == "winner_projection":
        picture.line(f"Across: {label(across.name, 110)}")
        picture.line(f"Up: {label(up.name, 110)}")
        across.name, up.name = "PC1", "PC2"
    height = max(2.1, 0 if up.on_scale else 0.14 * len(up.levels))
    left = max(0.85, 0 if up.on_scale else inches(up.labels()) + 0.3)
    panels = picture.panels(TITLES, height, left, GAP, 0.45 + 0.87 * inches(names) * slanted)
    models = range(len(run.headline["winners"]["models"]))
    colours, faint = np.array([to_rgb(series(m)["color"]) for m in models]), np.array(to_rgb(FAINT))
    slant = {"rotation": 60, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    for axes, shares in zip(panels, _shares(table, run, across_seeds), strict=True):
        fill = faint + shares.max(axis=1, keepdims=True) * (colours[shares.argmax(axis=1)] - faint)
        style = {"facecolors": fill.clip(0, 1), "edgecolors": "white", "linewidths": 0.4}
        _rectangles(axes, across.ends, up.ends, **style)
        across.mark(axes.xaxis, **slant)
        axes.set(xlim=(across.ends.min(), across.ends.max()), ylim=(up.ends.min(), up.ends.max()))
        axes.set_xlabel(label(across.name, 36))
    up.mark(panels[0].yaxis)
    panels[0].set_ylabel(label(up.name, 30))
    panels[1].set_yticks([])
