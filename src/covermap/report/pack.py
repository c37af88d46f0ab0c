"""The validation pack: one HTML document that needs nothing else.

Every list in it has a greatest length, so its size does not grow with the book.
"""

import math
import re
from dataclasses import dataclass
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from covermap.assessment.evidence import LEAST_ROWS, MATERIAL, SIGNIFICANCE
from covermap.report import figures, wording
from covermap.report.answers import answers
from covermap.report.results import Results

LONGEST_TEXT = 900


@dataclass(frozen=True)
class Scale:
    """The range of a table's inline bars."""

    low: float
    high: float

    @classmethod
    def over(cls, *values: Any) -> "Scale":
        known = pd.concat(map(pd.Series, values)).astype(float)
        known = known[known.abs() < math.inf]
        return cls(known.min(), known.max())

    def at(self, value: float) -> str:
        share = (value - self.low) / ((self.high - self.low) or 1)
        return f"{4 + 92 * min(max(share, 0), 1):.1f}%"


def validation_pack(run: Any, provenance: dict[str, Any]) -> str:
    """The pack of a refresh. `provenance` is the run's manifest, or the same record before it."""
    run = Results.of(run)
    pages = Environment(
        loader=PackageLoader("covermap.report"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
        finalize=_bounded,
    )
    formats = ("percent", "nominal", "points", "number", "fixed", "count", "p_value")
    pages.filters |= {name: getattr(wording, name) for name in (*formats, "clip", "listed")}
    pages.filters["records"] = _records
    pages.filters["svg"] = lambda picture: Markup(picture.inline_svg())
    pages.globals |= {
        "run": run,
        "found": run.headline,
        "answers": answers(run),
        "provenance": provenance,
        "settings": provenance["settings"],
        "flat_settings": _shown_settings(provenance["settings"], run.headline["simulated"]),
        "figures": figures,
        "Scale": Scale,
        "groups_of": _Groups(run),
        "ABSENT": wording.ABSENT,
        "INFINITY": math.inf,
        "MATERIAL": MATERIAL,
        "SIGNIFICANCE": SIGNIFICANCE,
        "LEAST_ROWS": LEAST_ROWS,
    }
    return re.sub(r"\n\s+", "\n", pages.get_template("pack.html").render()).lstrip()


def _bounded(value: Any) -> Any:
    is_plain_text = isinstance(value, str) and not isinstance(value, Markup)
    return wording.clip(value, LONGEST_TEXT) if is_plain_text else value


def _records(table: pd.DataFrame, most: int | None = None) -> list[dict[str, Any]]:
    return table.iloc[:most].to_dict("records")


class _Groups:
    """The chosen method's coverage by group, with the next method shown in detail beside it."""

    def __init__(self, run: Results) -> None:
        self.run, self.other = run, next(iter(list(run.roles)[1:]), None)

    def __call__(self, table: str, variable: str | None = None) -> pd.DataFrame:
        rows = self.run.coverage_of(self.run.chosen, table)
        return self.beside(rows[rows["variable"] == variable] if variable else rows)

    def beside(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Bands of width differ from method to method, so those stand alone."""
        if self.other is None or (rows["table"] == "width").any():
            return rows
        keys, coverage = ["table", "variable", "order"], self.run.coverage
        theirs = coverage[coverage["method"] == self.other]
        columns = [*keys, "coverage", "coverage_low", "coverage_high"]
        return rows.merge(theirs[columns], on=keys, suffixes=("", "_other"))


def _shown_settings(settings: dict[str, Any], simulated: bool) -> dict[str, str]:
    """The settings that have a value and bear on the results, by their dotted names."""
    idle = ("compute.", *["book.simulated_policies"] * (not simulated))
    return {
        name: ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in pd.json_normalize(settings).to_dict("records")[0].items()
        if value not in (None, []) and not name.startswith(idle)
    }
