from kedro.pipeline import Node, Pipeline

from covermap.pipelines.summary import changes, levels, nodes

_NOTES = ("book_notes", "split_notes", "calibration_notes", "assessment_notes")
_FINDINGS = (
    "book_schema",
    "excluded_rows",
    "split_summary",
    "drift_verdict",
    "methods_left_out",
    "cvi_summary",
    "interval_summary",
    "coverage_segments",
    "selection",
    "ranking",
    "chosen_vs_baseline",
    "level_verdicts",
    "comparison_summary",
    "winner_segments",
    "price_decision",
    "prepared_book",
    "quoting_trend",
    "totals_backtest",
)


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            Node(
                nodes.compare_with_baseline,
                ["selection", "interval_summary", "cvi_summary", "coverage_tables", "params:alpha"],
                "chosen_vs_baseline",
                name="check_the_choice_on_the_test_rows",
            ),
            Node(
                levels.judge_levels,
                [
                    "prepared_book",
                    "feature_bins",
                    "intervals_at_further_levels",
                    "selection",
                    "params:seed",
                ],
                "level_verdicts",
                name="judge_the_further_levels",
            ),
            Node(
                nodes.gather_findings,
                {name: name for name in (*_FINDINGS, *_NOTES)} | {"alpha": "params:alpha"},
                "findings",
                name="gather_the_findings",
            ),
            Node(
                changes.measure_stability,
                ["previous_population", "prepared_book"],
                "population_stability",
                name="measure_the_shift_in_population",
            ),
            Node(
                changes.add_changes,
                [
                    "findings",
                    "previous_headline",
                    "population_stability",
                    "provenance",
                    "book_fingerprint",
                    "prepared_book",
                    "intervals",
                ],
                ["headline", "refresh_changes"],
                name="compare_with_the_previous_refresh",
            ),
        ]
    )
