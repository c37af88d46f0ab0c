from kedro.pipeline import Node, Pipeline

from covermap.pipelines.reporting import nodes

_WINNERS = (
    *("data_quality", "winner_by_feature", "winner_grid", "winner_projection"),
    *("winner_rates", "double_lift"),
)
_EVIDENCE = (
    *("provenance", "book_fingerprint", "excluded_rows", "split_summary"),
    *("model_summary", "model_lift", "drift_tests", "drift_verdict"),
    *("methods_left_out", "interval_summary"),
    *("cvi_summary", "coverage_segments", "coverage_tables", "ert_table"),
    *("eta_profile", "eta_reliability", "eta_drivers"),
    *("ranking", "ranking_splits", "selection"),
    *("winner_segments", "winner_models", "bias_variance"),
    *("price_levels", "price_segments", "price_tables", "price_gaps", "dislocation"),
    *("totals_backtest", "period_backtest", "level_verdicts"),
    *("chosen_vs_baseline", "refresh_changes", "population_stability"),
)


def _by_name(*entries: str) -> dict[str, str]:
    return {name: name for name in ("headline", *entries)}


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            Node(
                nodes.write_documents,
                _by_name(*_EVIDENCE, *_WINNERS),
                ["validation_pack", "validation_tables"],
                name="write_the_pack_and_the_workbook",
            ),
            Node(
                nodes.draw_coverage,
                _by_name("coverage_tables"),
                "coverage_picture",
                name="draw_coverage_by_prediction",
            ),
            Node(
                nodes.draw_winners,
                _by_name(*_WINNERS),
                ["winner_map_picture", "double_lift_picture", "false_winners_picture"],
                name="draw_who_wins_where",
            ),
        ]
    )
