"""The findings of every pipeline in one JSON document."""

from typing import Any

import numpy as np
import pandas as pd

from covermap.book import BookSchema
from covermap.book.drift import detect_drift
from covermap.book.experience import claims_experience
from covermap.book.levelling import deflated, is_mature
from covermap.book.table import CROSS_FITTED, rows_of
from covermap.runs.formats import plain
from covermap.trend.model import Trend
from covermap.wording.closing import closing_sentences

BASELINES = ("pearson_weighted", "raw")  # the first that suits the target
_SEGMENT = [
    "rule",
    "n",
    "coverage",
    "coverage_low",
    "coverage_high",
    "n_confirming",
    "miss_below",
    "miss_above",
    "description",
]


def compare_with_baseline(
    selection: dict[str, Any],
    interval_summary: pd.DataFrame,
    cvi_summary: pd.DataFrame,
    coverage_tables: pd.DataFrame,
    alpha: float,
) -> pd.DataFrame:
    """The chosen method beside the usual one, on rows that played no part in the choice."""
    by_prediction = coverage_tables[coverage_tables["table"] == "prediction"]
    table = _by_method(interval_summary, cvi_summary, alpha).assign(
        least_decile_coverage=by_prediction.groupby("method")["coverage"].min()
    )
    baseline = [name for name in BASELINES if name in table.index][:1]
    table = table.loc[[selection["best"], *baseline]].reset_index()
    table.insert(0, "role", ["chosen", "baseline"][: len(table)])
    return table


def _by_method(intervals: pd.DataFrame, assessed: pd.DataFrame, alpha: float) -> pd.DataFrame:
    at_level = intervals[np.isclose(intervals["level"], 1 - alpha, rtol=0, atol=1e-12)]
    marginal = [
        "coverage",
        "coverage_low",
        "coverage_high",
        "mean_width",
        "interval_score",
        "no_width_share",
        "below_point_share",
    ]
    conditional = [
        "cvi",
        "cvi_fair",
        "cvi_low",
        "cvi_high",
        "cvi_u",
        "cvi_o",
        "cvi_floor",
        "p_under",
        "verdict",
        "suspect_coverage",
        "detectable_shortfall",
    ]
    return at_level.set_index("method")[marginal].join(assessed.set_index("method")[conditional])


def gather_findings(
    *,
    book_schema: BookSchema,
    excluded_rows: pd.DataFrame,
    split_summary: pd.DataFrame,
    drift_verdict: dict[str, Any],
    methods_left_out: pd.DataFrame,
    cvi_summary: pd.DataFrame,
    interval_summary: pd.DataFrame,
    coverage_segments: pd.DataFrame,
    selection: dict[str, Any],
    ranking: pd.DataFrame,
    chosen_vs_baseline: pd.DataFrame,
    level_verdicts: pd.DataFrame,
    comparison_summary: dict[str, Any],
    winner_segments: pd.DataFrame,
    price_decision: dict[str, Any],
    prepared_book: pd.DataFrame,
    quoting_trend: Trend,
    totals_backtest: pd.DataFrame,
    book_notes: list[str],
    split_notes: list[str],
    calibration_notes: list[dict[str, Any]],
    assessment_notes: list[dict[str, Any]],
    alpha: float,
) -> dict[str, Any]:
    measures = _by_method(interval_summary, cvi_summary, alpha)

    def result(method: str) -> dict[str, Any]:
        segments = coverage_segments.loc[coverage_segments["method"] == method, _SEGMENT]
        return {"method": method, **measures.loc[method], "segments": segments.to_dict("records")}

    best, *baseline = chosen_vs_baseline["method"]
    candidates = {*ranking["predictor_name"], *selection["left_out"]}
    own = [name for name in measures.index if name not in candidates]
    immature = ~is_mature(rows_of(prepared_book), quoting_trend)
    is_repaired = drift_verdict["in_doubt"] and _trend_accounts_for_drift(
        prepared_book, quoting_trend
    )
    notes = [
        *book_notes,
        *split_notes,
        *[drift_verdict["sentence"]] * (drift_verdict["in_doubt"] and not is_repaired),
        *_left_out(dict(methods_left_out.to_numpy()) | selection["left_out"]),
        *(
            n["note"]
            for n in calibration_notes + assessment_notes
            if {best, *own} & {*n["methods"]}
        ),
        *selection["notes"],
        *comparison_summary["notes"],
    ]
    winners = {k: v for k, v in comparison_summary.items() if k not in ("sentences", "notes")}
    findings = {
        "simulated": book_schema.simulated,
        "target": book_schema.target,
        "kind": book_schema.kind,
        "alpha": alpha,
        "rows": {
            "book": book_schema.n_rows,
            "excluded": len(excluded_rows),
            **split_summary.set_index("part")["n"],
        },
        "cross_fitted": CROSS_FITTED in prepared_book,
        "experience": claims_experience(rows_of(prepared_book), book_schema.kind),
        "trend": quoting_trend.describe() | {"immature_share": immature.mean()},
        "totals": totals_backtest.to_dict("records"),
        "decision": price_decision,
        **result(best),
        "levels": level_verdicts.to_dict("records"),
        "baseline": result(baseline[0]) if baseline else None,
        "own_intervals": [result(name) for name in own],
        "other_methods_under_covered": [
            name
            for name in measures.index[measures["verdict"] == "under-covered"]
            if name not in (best, *own)
        ],
        "winners": winners
        | {"segments": winner_segments[["rule", "n", "expected_winner"]].to_dict("records")},
        "guarantee_in_doubt": drift_verdict["in_doubt"],
        "drift_repaired": is_repaired,
        "notes": list(dict.fromkeys(notes)),
    }
    return plain(findings | {"sentences": closing_sentences(findings)})


def _trend_accounts_for_drift(prepared: pd.DataFrame, trend: Trend) -> bool:
    return trend.is_applied and not detect_drift(deflated(prepared, trend)).in_doubt


def _left_out(reasons: dict[str, str]) -> list[str]:
    """One note for each distinct reason."""
    return [
        f"Left out {', '.join(name for name in reasons if reasons[name] == reason)}: {reason}"
        for reason in dict.fromkeys(reasons.values())
    ]
