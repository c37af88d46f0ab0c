"""The findings of every pipeline in one JSON document."""

from typing import Any

import numpy as np
import pandas as pd

from covermap.book import BookSchema
from covermap.pipelines.summary.sentences import describe
from covermap.runs.formats import plain

BASELINES = ("pearson_weighted", "raw")  # the first that suits the target
_SEGMENT = ["rule", "n", "coverage", "coverage_low", "coverage_high", "description"]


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
    marginal = ["coverage", "coverage_low", "coverage_high", "mean_width", "interval_score"]
    conditional = [
        "cvi",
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
    comparison_summary: dict[str, Any],
    winner_segments: pd.DataFrame,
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
    notes = [
        *book_notes,
        *split_notes,
        *[drift_verdict["sentence"]] * drift_verdict["in_doubt"],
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
        **result(best),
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
        "notes": list(dict.fromkeys(notes)),
    }
    return plain(findings | {"sentences": [*describe(findings), *comparison_summary["sentences"]]})


def _left_out(reasons: dict[str, str]) -> list[str]:
    """One note for each distinct reason."""
    return [
        f"Left out {', '.join(name for name in reasons if reasons[name] == reason)}: {reason}"
        for reason in dict.fromkeys(reasons.values())
    ]
