"""What changed since the previous refresh of the environment."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from covermap.book import population_stability
from covermap.book.rates import totals_in
from covermap.book.table import rows_of
from covermap.distribution.law import POINT
from covermap.features.encoding import Category
from covermap.reading.columns import type_of
from covermap.stats.binomial import Z_95, proportions
from covermap.stats.stability import NO_FACTORS, SHIFTS
from covermap.utils.display import MIN_SHOWN, typed
from covermap.utils.settings import flatten
from covermap.wording.changes import BEYOND_CHANCE, UNTESTED, WITHIN_CHANCE
from covermap.wording.coverage import level_of
from covermap.wording.numbers import listed, number, short_rule

Headline = dict[str, Any]
Change = tuple[
    str, str, str, bool | None
]  # the measure, then, now, and whether it is beyond chance
COLUMNS = {
    "measure": str,
    "previous": str,
    "current": str,
    "changed": bool,
    "beyond_chance": "boolean",
}
_IDLE = ("compute.", "quote.", "monitor.", "refresh_id", "fail_if_under_covered")  # for a refresh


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
    "advice on the models": lambda headline: headline.get("decision", {}).get("advice", "none"),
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
    findings: Headline,
    previous: Headline,
    stability: pd.DataFrame,
    provenance: dict[str, Any],
    fingerprint: str,
    prepared: pd.DataFrame,
    intervals: pd.DataFrame,
) -> tuple[Headline, pd.DataFrame]:
    """The headline, and a table of each measure then and now. Without a past, that is empty."""
    changes: dict[str, Any] = {
        "previous_run_id": previous.get("run_id"),
        "inputs": [],
        "sentences": [],
    }
    table = typed([], COLUMNS)
    if previous:
        now = provenance | {"book_fingerprint": fingerprint}
        inputs = changes["inputs"] = _changed_inputs(previous["manifest"], now)
        records = [
            *_experience(previous, findings),
            *(
                (name, show(previous), show(findings), _is_real(name, previous, findings))
                for name, show in MEASURES.items()
            ),
            *_old_segments(previous, findings, prepared, intervals),
        ]
        table = typed(
            [(*record[:3], record[1] != record[2], record[3]) for record in records], COLUMNS
        )
        changes["sentences"] = [
            f"Since refresh {previous['run_id']}: {listed(inputs, 6) or 'no input'} changed.",
            *_results(table, inputs),
            _population(stability),
        ]
    sentences = findings["sentences"] + changes["sentences"]
    return findings | {"changes": changes, "sentences": sentences}, table


def _changed_inputs(then: dict[str, Any], now: dict[str, Any]) -> list[str]:
    old, new = flatten(then["settings"]), flatten(now["settings"])
    # A setting that only one of them knows came with a version.
    settings = [
        key for key in new if old.get(key, new[key]) != new[key] and not key.startswith(_IDLE)
    ]
    changed = {
        "the book": then["book_fingerprint"] != now["book_fingerprint"],
        **{"the seed" if key == "seed" else f"the setting {key}": True for key in settings},
        "the version of covermap or of a package": any(
            then.get(k) != now[k] for k in ("packages", "code")
        ),
    }
    return [name for name, differs in changed.items() if differs]


def _differ(then: float, now: float, *errors: float) -> bool:
    """As if the two books were independent, which is cautious where they share rows."""
    return bool(abs(now - then) > Z_95 * math.hypot(*errors))


def _error(figures: dict[str, Any]) -> float:
    return float(figures["coverage_high"] - figures["coverage_low"]) / (2 * Z_95)


def _is_real(name: str, then: Headline, now: Headline) -> bool | None:
    """Whether a change is beyond chance, where that can be tested."""
    if name != "coverage" or then["alpha"] != now["alpha"]:
        return None
    return _differ(then["coverage"], now["coverage"], _error(then), _error(now))


def _experience(previous: Headline, findings: Headline) -> Iterator[Change]:
    for name, now in findings["experience"].items():
        if then := previous["experience"].get(name):
            is_real = _differ(then["value"], now["value"], then["error"], now["error"])
            yield name, number(then["value"]), number(now["value"]), is_real


def _old_segments(
    previous: Headline, findings: Headline, prepared: pd.DataFrame, intervals: pd.DataFrame
) -> Iterator[Change]:
    """A segment that is no longer named may not be mended, so each is measured again."""
    if previous["alpha"] != findings["alpha"]:
        return
    test = rows_of(prepared, "test")
    own = intervals[intervals["method"] == findings["method"]]
    covered = (totals_in(own, "lower") <= test.y) & (test.y <= totals_in(own, "upper"))
    frame = test.X_with_groups.assign(**{POINT: test.point})
    for rule, then in zip(previous["rules"], previous["segments"], strict=True):
        features = [condition.feature for condition in rule.conditions]
        if all(
            f.name in frame and isinstance(f, Category) == (type_of(frame[f.name]) == "category")
            for f in features
        ):
            inside = rule.matches(frame)
            if inside.sum() >= MIN_SHOWN:
                now = proportions(
                    covered[inside], None if test.groups is None else test.groups[inside]
                )
                low, high = now.bounds()
                is_real = _differ(
                    then["coverage"], now.share[0], _error(then), (high - low)[0] / (2 * Z_95)
                )
                yield (
                    f"coverage where {rule}",
                    f"{then['coverage']:.1%}",
                    f"{now.share[0]:.1%}",
                    is_real,
                )


def _results(table: pd.DataFrame, inputs: list[str]) -> list[str]:
    def moves(rows: pd.DataFrame) -> str:
        return "; ".join(
            f"different {name}"
            if name in _TOO_LONG_TO_PRINT
            else f"{short_rule(name)} from {then} to {now}"
            for name, then, now in rows[["measure", "previous", "current"]].to_numpy()
        )

    changed = table[table["changed"]]
    if changed.empty:
        return ["No result has changed."]
    if inputs == ["the seed"]:
        return [
            f"So every difference is chance, and nothing is mended or broken: {moves(changed)}."
        ]
    tested = changed["beyond_chance"]
    groups = {
        BEYOND_CHANCE: changed[tested.fillna(False)],
        WITHIN_CHANCE: changed[~tested.fillna(True)],
        UNTESTED: changed[tested.isna()],
    }
    return [f"{name}: {moves(rows)}." for name, rows in groups.items() if len(rows)]


def _population(stability: pd.DataFrame) -> str:
    """The outcome and the prediction are no part of the mix."""
    factors = stability[~stability["variable"].isin(NO_FACTORS)].sort_values("psi", ascending=False)
    moved = factors[factors["reading"].isin(SHIFTS)]
    if moved.empty:
        return "The mix of policies is stable."
    shifts = [f"{row.variable} ({row.reading})" for row in moved.itertuples()]
    return f"The mix of policies has changed in: {listed(shifts)}."
