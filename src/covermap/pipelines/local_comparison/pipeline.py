from kedro.pipeline import Node, Pipeline

from covermap.pipelines.local_comparison import nodes, refits


def create_pipeline() -> Pipeline:
    settings, seed, trend = "params:local_comparison", "params:seed", "validation_trend"
    book = ["prepared_book", "feature_bins", "book_schema"]
    return Pipeline(
        [
            Node(
                nodes.compare,
                [
                    *book,
                    trend,
                    "quoting_trend",
                    settings,
                    "params:price_review.cap",
                    "params:alpha",
                    seed,
                ],
                "comparison_model",
                name="compare_the_models",
            ),
            Node(
                nodes.evaluate,
                ["prepared_book", "book_schema", trend, "comparison_model", settings, seed],
                {
                    "winners": "winner_map",
                    "segments": "winner_segments",
                    "models": "winner_models",
                    "rates": "winner_rates",
                    "summary": "comparison_summary",
                },
                name="check_the_winners_on_test_rows",
            ),
            Node(
                nodes.map_winners,
                [
                    "prepared_book",
                    "book_schema",
                    trend,
                    "comparison_model",
                    "winner_map",
                    settings,
                    seed,
                ],
                ["winner_by_feature", "winner_grid", "winner_projection"],
                name="map_the_winners",
            ),
            Node(
                nodes.double_lift,
                [*book, "quoting_trend", "params:price_review.cap"],
                "double_lift",
                name="tabulate_double_lift",
            ),
            Node(
                refits.split_squared_loss,
                ["prepared_book", "book_schema", "base_models", settings, seed],
                "bias_variance",
                name="split_bias_from_variance",
            ),
        ]
    )
