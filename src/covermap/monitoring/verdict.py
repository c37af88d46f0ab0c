"""From the monitor's sums to its verdict and its tables."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from covermap.assessment.thresholds import MIN_EXPECTED_MISSES
from covermap.book.stability import shifts_from
from covermap.monitoring.alarms import Alarm, Evidence, raise_alarms
from covermap.monitoring.monitor import WINNERS, Counted, Monitor
from covermap.monitoring.tally import NO_DATE
from covermap.monitoring.watchlist import WHOLE
from covermap.monitoring.winners import judge_winners
from covermap.stats.binomial import Z_95
from covermap.utils.arrays import Floats
from covermap.utils.display import MIN_SHOWN, typed
from covermap.wording.monitoring import monitoring_sentences

BREACHES = ("below", "expected_below", "above", "expected_above")
FIGURES: dict[str, Any] = {
    **{"level": float, "n": int, "below": int, "expected_below": float, "above": int},
    **dict.fromkeys(["expected_above", "coverage", "actual", "expected"], float),
    **dict.fromkeys(["actual_over_expected", "ae_low", "ae_high"], float),
    **{"claims": int, "expected_claims": float},
}


def judge(
    monitor: Monitor, counted: Counted, n_calibrating: int, design_effect: float
) -> dict[str, Any]:
    """The document `monitoring`, and the tables `by_month` and `by_segment`."""
    pricer = monitor.pricer
    segments = monitor.watchlist.table
    months = sorted(counted.tally.by_month)
    by_month = [monitor.watchlist.unions @ counted.tally.by_month[month] for month in months]
    stacked = np.array(by_month).reshape(len(months), len(segments), len(counted.names))
    sums = dict(zip(counted.names, np.moveaxis(stacked, -1, 0), strict=True))
    evidence = Evidence(sums, pricer.levels, pricer.schema.kind, n_calibrating, design_effect)
    is_final = monitor.settings.outcomes_are_final or pricer.schema.kind == "real"
    alarms, mature = _alarms(evidence, is_final) if months else ([], 0)

    n_judged = int(sums["n"][:mature, WHOLE].sum())
    rows_needed = round(MIN_EXPECTED_MISSES / (1 - pricer.level) * design_effect)
    overall = {name: own.sum(axis=0) for name, own in sums.items()}
    by_segment = _table(segments, overall, evidence).query("band").drop(columns="band")
    whole = {name: own[:, WHOLE] for name, own in sums.items()}
    # A few rows' figures would be single policies'.
    overall_rows = by_segment[(by_segment["variable"] == "(all)") & (by_segment["n"] >= MIN_SHOWN)]
    shifts = shifts_from(monitor.profile, counted.tally.others) if len(overall_rows) else []
    monitoring = {
        "verdict": "breached" if alarms else "holding" if n_judged >= rows_needed else "too early",
        "target": pricer.schema.target,
        "level": pricer.level,
        "rows": {
            "file": counted.n_rows,
            "new": int(whole["n"].sum()),
            "judged": n_judged,
            "needed": rows_needed,
        },
        "left_out": counted.left_out,
        "immature_from": months[mature] if mature < len(months) else None,
        "levels": overall_rows[list(FIGURES)].to_dict("records"),
        "alarms": [_described(alarm, segments, months, design_effect) for alarm in alarms],
        "mix": [
            dict(zip(("variable", "psi", "reading"), s, strict=True))
            for s in shifts
            if s[0] != "(outcome)"
        ],
        "winners": judge_winners(monitor.comparison, counted.tally.others[WINNERS], design_effect),
        "trend": pricer.trend.describe()["applied"],
    }
    return {
        "monitoring": monitoring | {"sentences": monitoring_sentences(monitoring)},
        "by_month": _table(pd.DataFrame({"month": months}, dtype=str), whole, evidence),
        "by_segment": by_segment.reset_index(drop=True),
    }


def _alarms(evidence: Evidence, is_final: bool) -> tuple[list[Alarm], int]:
    """The alarms, and how many of the months are mature.

    High outcomes count in any month, since claims that are still to come can only add to them.
    """
    mature, high = len(evidence.sums["n"]), evidence.high()
    if is_final:
        return raise_alarms(high + evidence.below()), mature
    while mature:
        earlier = replace(
            evidence, sums={name: own[:mature] for name, own in evidence.sums.items()}
        )
        if not (low := raise_alarms(earlier.low(), whole_only=True)):
            break
        mature = min(alarm.start for alarm in low)
    if not mature:
        return raise_alarms(high), 0
    # Immature months would hide a breach in the others, and would add misses below.
    both = raise_alarms(earlier.high() + earlier.below())
    return both or (raise_alarms(high) if mature < len(evidence.sums["n"]) else []), mature


def _described(
    alarm: Alarm, segments: pd.DataFrame, months: list[str], design_effect: float
) -> dict[str, Any]:
    return {
        "what": alarm.what,
        "level": alarm.level,
        "segment": segments["segment"].iloc[alarm.segment],
        "since": None if months[alarm.start] == NO_DATE else months[alarm.start],
        "seen": alarm.seen * design_effect,
        "expected": alarm.expected * design_effect,
    }


def _table(groups: pd.DataFrame, sums: dict[str, Floats], evidence: Evidence) -> pd.DataFrame:
    """A row for each level and each group that has policies."""
    expected = np.where(
        (sums["expected"] > 0) & (evidence.kind != "real"), sums["expected"], np.nan
    )
    ratio = sums["actual"] / expected
    margin = Z_95 * np.sqrt(evidence.design_effect * sums["squares"]) / expected
    shared = {name: sums[name] for name in ("n", "actual", "expected", "claims", "expected_claims")}
    shared |= {
        "actual_over_expected": ratio,
        "ae_low": np.maximum(ratio - margin, 0),
        "ae_high": ratio + margin,
    }
    tables = [
        groups.assign(level=level, **shared, **{name: sums[f"{name} {level}"] for name in BREACHES})
        for level in evidence.levels
    ]
    table = pd.concat(tables).query("n > 0")
    table = table.assign(coverage=1 - (table["below"] + table["above"]) / table["n"])
    return typed(table, dict(groups.dtypes) | FIGURES)
