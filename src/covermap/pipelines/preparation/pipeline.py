from kedro.pipeline import Node, Pipeline

from covermap.pipelines.preparation import nodes


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            Node(
                nodes.clean,
                ["raw_book", "params:book", "params:split"],
                {
                    "fingerprint": "book_fingerprint",
                    "table": "clean_book",
                    "excluded": "excluded_rows",
                    "quality": "data_quality",
                    "schema": "book_schema",
                    "notes": "book_notes",
                },
                name="check_the_book",
            ),
            Node(
                nodes.split,
                ["clean_book", "book_schema", "params:split", "params:seed"],
                ["book_parts", "split_summary", "split_notes"],
                name="split_the_book",
            ),
            Node(
                nodes.predict,
                ["clean_book", "book_parts", "book_schema", "params:seed"],
                ["prepared_book", "feature_bins", "base_models"],
                name="fit_or_take_the_base_models",
            ),
            Node(
                nodes.diagnose,
                "prepared_book",
                ["model_summary", "model_lift"],
                name="diagnose_the_base_models",
            ),
            Node(
                nodes.find_ranges,
                "prepared_book",
                "prediction_ranges",
                name="note_the_range_of_predictions",
            ),
            Node(
                nodes.describe_population,
                "prepared_book",
                ["drift_tests", "drift_verdict", "population_profile"],
                name="test_for_drift",
            ),
        ]
    )
