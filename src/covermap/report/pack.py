"""The validation pack: one HTML document that needs nothing else.

Every list in it has a greatest length, so that it stays a size to email.
"""

from typing import Any

import pandas as pd

from covermap.assessment.thresholds import MATERIAL, MIN_ROWS, SIGNIFICANCE
from covermap.report import figures
from covermap.report.answers import answers
from covermap.report.lookup import coverage_lookup, price_lookup
from covermap.report.pages import render
from covermap.report.results import Results
from covermap.wording import coverage, prices
from covermap.wording.methods import METHODS
from covermap.wording.totals import TOTALS_CAVEAT
from covermap.wording.trend import trend_sentences


def validation_pack(run: Any, provenance: dict[str, Any]) -> str:
    """The pack of a refresh. `provenance` is the run's manifest, or the same record before it."""
    run = Results.of(run)
    return render(
        "pack.html",
        run=run,
        chosen=run.chosen,
        found=run.headline,
        answers=answers(run),
        provenance=provenance,
        settings=provenance["settings"],
        flat_settings=_shown_settings(provenance["settings"], run.headline["simulated"]),
        figures=figures,
        price_lookup=price_lookup(run),
        coverage_lookup=coverage_lookup(run),
        price_wording=prices,
        coverage_wording=coverage,
        trend_sentences=trend_sentences,
        METHODS=METHODS,
        TOTALS_CAVEAT=TOTALS_CAVEAT,
        groups_of=_Groups(run),
        MATERIAL=MATERIAL,
        SIGNIFICANCE=SIGNIFICANCE,
        MIN_ROWS=MIN_ROWS,
    )


class _Groups:
    """The chosen method's coverage by group, with the next method shown in detail beside it."""

    def __init__(self, run: Results) -> None:
        self.run = run
        self.other = next(iter(list(run.roles)[1:]), None)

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
    idle = ("compute.", "quote.", "monitor.", *["book.simulated_policies"] * (not simulated))
    return {
        name: ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in pd.json_normalize(settings).to_dict("records")[0].items()
        if value not in (None, []) and not name.startswith(idle)
    }
