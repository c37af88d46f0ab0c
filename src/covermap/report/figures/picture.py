"""The one style, and a figure with fixed margins: fitting margins to text doubles the cost."""

import io
import re
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any
from unicodedata import east_asian_width

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from covermap.report.results import Results
from covermap.wording.numbers import clip

# Okabe and Ito's colours, then some of Tol's, which the colour-blind can tell apart.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#882255", "#999933", "#555555"),
)
MARKERS = "osD^vPX"
INK, MUTED, FAINT = "#1c2733", "#5b6773", "#e4e8ec"
WIDTH, RIGHT, DIGIT = 7.6, 0.2, 0.071  # inches
# Where installed, these supply the letters that matplotlib's own font lacks.
_WIDE_FONTS = (
    *("Noto Sans CJK JP", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI"),
    "Arial Unicode MS",
)
_STYLE: dict[Any, Any] = {
    "font.family": ["DejaVu Sans", *sorted(set(_WIDE_FONTS) & set(get_font_names()))],
    "font.size": 8,
    "text.color": INK,
    "text.usetex": False,
    "text.parse_math": True,  # `label` escapes each $, which this turns back
    "axes.edgecolor": "#aab3bc",
    "axes.facecolor": "white",
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 8.5,
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "grid.color": FAINT,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "legend.frameon": False,
    "savefig.bbox": "standard",
    "svg.fonttype": "none",
    "svg.hashsalt": "covermap",
}
_DRAWING = threading.RLock()  # matplotlib's settings are global, and nodes may run in threads


@contextmanager
def styled() -> Iterator[None]:
    with _DRAWING, mpl.rc_context(_STYLE), warnings.catch_warnings():
        # An SVG holds the text itself, and the reader's browser finds a font for it.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def label(text: str, most: int = 40) -> str:
    """A user's text on one line, no wider than `most` digits, and never read as mathematics."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    widest = most * DIGIT + 1e-9
    while inches([clip(text, most)]) > widest:
        most -= 1
    return clip(text, most).replace("$", r"\$")


def inches(labels: Sequence[str]) -> float:
    """About the width of the widest label, without the cost of measuring it."""

    def width(letter: str) -> float:
        if letter in "MWmw@%…" or east_asian_width(letter) in "WF":
            return 1.7
        if letter in " .,:-()ijlt":
            return 0.6
        return 1 if letter.isascii() and not letter.isupper() else 1.2

    return DIGIT * max((sum(map(width, text)) for text in labels), default=0)


def series(place: int) -> dict[str, Any]:
    """All past the last colour share it."""
    return {"color": COLOURS[min(place, len(COLOURS) - 1)], "marker": MARKERS[place % len(MARKERS)]}


def as_percent(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda share, _: f"{100 * share:.6g}%")


def as_amount(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda value, _: f"{value:z,.8g}")


class Picture(Figure):
    """A matplotlib figure that grows downwards, row by row, and shows itself in a notebook."""

    def __init__(self, run: Results, title: str) -> None:
        super().__init__(figsize=(WIDTH, 0.3), facecolor="white")
        self.title, self._depth = title, 0.3
        self._boxes: dict[Axes, tuple[float, float, float, float]] = {}
        # Inches from the top left corner, which stay put as the figure grows.
        corner = ScaledTranslation(0, 1, self.transFigure)  # type: ignore[arg-type]
        self._from_top = self.dpi_scale_trans + corner
        self.write(0.2, title, size=9.5, weight="bold")
        if run.headline["simulated"]:
            self.write(0.2, "Simulated book", x=WIDTH - RIGHT, ha="right", color=MUTED)

    def write(self, depth: float, text: str, x: float = 0.05, **style: Any) -> None:
        self.text(x, -depth, text, transform=self._from_top, **style)

    def line(self, text: str, **style: Any) -> None:
        """A line of text below everything so far."""
        self.write(self._depth + 0.14, text, **{"color": MUTED, **style})
        self._grow(0.2)

    def key(self, handles: Sequence[Artist], names: Sequence[str]) -> None:
        """A legend below everything so far. The names have been through `label`."""
        widths = [inches([name]) + 0.4 for name in names]
        columns = len(names) if sum(widths) < WIDTH else max(int(WIDTH / max(widths)), 1)
        self.legend(
            handles,
            names,
            loc="upper left",
            bbox_to_anchor=(0, -self._depth),
            bbox_transform=self._from_top,
            ncols=columns,
            borderaxespad=0,
            handlelength=1.6,
            columnspacing=1.4,
        )
        self._grow(0.08 + 0.17 * -(-len(names) // columns))

    def panels(
        self,
        titles: Sequence[str],
        height: float = 1.9,
        left: float = 0.75,
        gap: float = 0.75,
        below: float = 0.45,
    ) -> list[Axes]:
        """A row of panels below everything so far."""
        width = (WIDTH - left - RIGHT - gap * (len(titles) - 1)) / len(titles)
        above = 0.28 if any(titles) else 0.08
        row = [self.add_axes((0, 0, 1, 1)) for _ in titles]
        for place, (axes, title) in enumerate(zip(row, titles, strict=True)):
            axes.set_title(title)
            self._boxes[axes] = left + place * (width + gap), self._depth + above, width, height
        self._grow(above + height + below)
        return row

    def panel_by_level(self, levels: Iterable[str]) -> Axes:
        """One panel with a place for each level, whose names slant if they would touch."""
        names = [label(level, 26) for level in levels]
        slanted = inches(names) * len(names) > WIDTH - 1.3
        below = 0.3 + 0.5 * inches(names) * slanted
        left = max(0.75, 0.87 * inches(names[:2]) * slanted - 0.1)
        (axes,) = self.panels([""], height=2.1, left=left, below=below)
        slant: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(range(len(names)), names, **(slant if slanted else {}))
        axes.set_xlim(-0.5, len(names) - 0.5)
        return axes

    def _grow(self, inches: float) -> None:
        self._depth = total = self._depth + inches
        self.set_size_inches(WIDTH, total)
        for axes, (left, top, width, height) in self._boxes.items():
            bottom = 1 - (top + height) / total
            axes.set_position((left / WIDTH, bottom, width / WIDTH, height / total))

    @styled()
    def savefig(self, *args: Any, **options: Any) -> None:
        super().savefig(*args, **options)

    def png(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png", dpi=130, pil_kwargs={"compress_level": 3})
        return file.getvalue()

    def _repr_svg_(self) -> str:
        file = io.StringIO()
        no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        self.savefig(file, format="svg", metadata=no_metadata)
        return file.getvalue()

    def inline_svg(self) -> str:
        """An element for a web page: it scales to its place, and no group's id can clash."""
        box, body = re.split(r'<svg [^>]*(viewBox="[^"]*")[^>]*>', self._repr_svg_())[1:]
        body = re.sub(r"\s*\n\s*", " ", re.sub(r'<g id="[^"]*"', "<g", body))
        return f'<svg {box} role="img" aria-label="{escape(self.title)}">{body}'
