"""The monitor's page."""

from typing import Any

import pandas as pd

from covermap.report.pages import render
from covermap.utils.display import MIN_SHOWN
from covermap.wording import monitoring as wording


def monitor_page(
    monitoring: dict[str, Any], by_month: pd.DataFrame, by_segment: pd.DataFrame
) -> str:
    """The segments shown are those whose breaches most exceed what was expected."""
    months, segments = (
        table[(table["level"] == monitoring["level"]) & (table["n"] >= MIN_SHOWN)]
        for table in (by_month, by_segment)
    )
    expected = segments["expected_above"] + segments["expected_below"]
    excess = (segments["above"] + segments["below"] - expected) / (expected + 1) ** 0.5
    segments = segments.assign(excess=excess).query("variable != '(all)'").nlargest(12, "excess")
    return render(
        "monitor.html",
        found=monitoring,
        months=months,
        segments=segments,
        wording=wording,
        chosen="",
    )
