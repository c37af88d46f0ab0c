"""What changed since the previous refresh of the environment."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from covermap.book import population_stability
from covermap.pipelines.summary.sentences import level_of

Headline = dict[str, Any]


def _under_covered(headline: Headline) -> str:
    return "; ".join(sorted(segment["rule"] for segment in headline["segments"])) or "none"


def _expected_winners(headline: Headline) -> str:
    segments = headline["winners"]["segments"]
    return (
        "; ".join(sorted(f"{s['expected_winner']} where {s['rule']}" for s in segments)) or "none"
    )


def _winners_shares(headline: Headline) -> str:
    shares = headline["winners"].get("expected_share", {})
    return ", ".join(f"{model} {share:.0%}" for model, share in shares.items()) or "none"


# Each measure as it is shown, so that a change too small to show is none.
MEASURES: dict[str, Callable[[Headline], str]] = {
    "rows": lambda headline: f"{headline['rows']['book']:,}",
    "level": level_of,
    "chosen method": lambda headline: headline["method"],
    "coverage": lambda headline: f"{headline['coverage']:.1%}",
    "CVI": lambda headline: f"{headline['cvi']:.3f}",
    "verdict": lambda headline: headline["verdict"],
    "under-covered segments": _under_covered,
    "global winner": lambda headline: headline["winners"].get("global_winner", "none"),
    "expected winners' shares": _winners_shares,
    "expected winners' segments": _expected_winners,
}
_TOO_LONG_TO_PRINT = ("under-covered segments", "expected winners' segments")


def measure_stability(previous_profile: pd.DataFrame, prepared: pd.DataFrame) -> pd.DataFrame:
    if previous_profile.empty:
        columns = {"variable": "str", "psi": "float", "reading": "str"}
        return pd.DataFrame(columns=list(columns)).astype(columns)
    return population_stability(previous_profile, prepared)


def add_changes(
    findings: Headline, previous: Headline, stability: pd.DataFrame
) -> tuple[Headline, pd.DataFrame]:
    """The headline, and a table of each measure then and now. Without a past, that is empty."""
    rows = [(name, show(previous), show(findings)) for name, show in MEASURES.items() if previous]
    table = pd.DataFrame(rows, columns=["measure", "previous", "current"], dtype="str")
    table["changed"] = table["previous"] != table["current"]
    lines = [_changes(table, previous["run_id"]), _population(stability)] if previous else []
    changes = {"previous_run_id": previous.get("run_id"), "sentences": lines}
    return findings | {"changes": changes, "sentences": findings["sentences"] + lines}, table


def _changes(table: pd.DataFrame, previous_id: str) -> str:
    changed = [
        f"different {name}" if name in _TOO_LONG_TO_PRINT else f"{name} from {then} to {now}"
        for name, then, now, differs in table.itertuples(index=False)
        if differs
    ]
    return f"Since refresh {previous_id}: {'; '.join(changed) or 'no result has changed'}."


def _population(stability: pd.DataFrame) -> str:
    moved = stability[stability["reading"] != "stable"].sort_values("psi", ascending=False)
    if moved.empty:
        return "The population is stable."
    listed = [f"{row.variable} ({row.reading})" for row in moved.head(5).itertuples()]
    more = f" and {len(moved) - len(listed)} more" if len(moved) > len(listed) else ""
    return f"The population has changed in: {', '.join(listed)}{more}."
