from kedro.pipeline import Node, Pipeline

from covermap.pipelines.calibration import nodes


def create_pipeline() -> Pipeline:
    book = ["prepared_book", "feature_bins"]
    return Pipeline(
        [
            Node(
                nodes.estimate_trends,
                [*book, "book_schema", "params:calibration.trend"],
                ["validation_trend", "quoting_trend"],
                name="estimate_the_trend",
            ),
            Node(
                nodes.fit_methods,
                [
                    *book,
                    "book_schema",
                    "validation_trend",
                    "params:calibration",
                    "params:alpha",
                    "params:seed",
                ],
                ["fitted_methods", "methods_left_out"],
                name="fit_the_interval_methods",
            ),
            Node(
                nodes.calibrate_methods,
                [*book, "validation_trend", "fitted_methods"],
                ["calibrated_methods", "calibration_notes"],
                name="calibrate_the_methods",
            ),
            Node(
                nodes.predict_intervals,
                [*book, "book_schema", "validation_trend", "calibrated_methods", "params:alpha"],
                ["intervals", "intervals_at_further_levels"],
                name="predict_intervals_for_the_test_rows",
            ),
            Node(
                nodes.summarise_intervals,
                ["prepared_book", "intervals", "intervals_at_further_levels", "params:alpha"],
                "interval_summary",
                name="measure_coverage_and_width",
            ),
        ]
    )
