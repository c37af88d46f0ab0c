from kedro.pipeline import Node, Pipeline

from covermap.pipelines.price_review import nodes


def create_pipeline() -> Pipeline:
    book = ["prepared_book", "feature_bins", "book_schema"]
    return Pipeline(
        [
            Node(
                nodes.review,
                [*book, "quoting_trend", "comparison_model", "params:price_review"],
                {
                    "tables": "price_tables",
                    "segments": "price_segments",
                    "levels": "price_levels",
                    "gaps": "price_gaps",
                    "dislocation": "dislocation",
                    "decision": "price_decision",
                },
                name="review_the_prices",
            )
        ]
    )
