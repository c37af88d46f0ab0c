from kedro.pipeline import Node, Pipeline

from covermap.pipelines.cvi_assessment import nodes


def create_pipeline() -> Pipeline:
    evidence = ["prepared_book", "feature_bins", "book_schema", "validation_trend", "intervals"]
    return Pipeline(
        [
            Node(
                nodes.assess_methods,
                [*evidence, "params:cvi_assessment", "params:alpha", "params:gamma", "params:seed"],
                {
                    "summary": "cvi_summary",
                    "eta_hat": "eta_hat",
                    "segments": "coverage_segments",
                    "tables": "coverage_tables",
                    "ert_table": "ert_table",
                    "reliability": "eta_reliability",
                    "profile": "eta_profile",
                    "drivers": "eta_drivers",
                    "models": "coverage_models",
                    "notes": "assessment_notes",
                },
                name="assess_who_is_covered",
            ),
        ]
    )
