from kedro.pipeline import Node, Pipeline

from covermap.pipelines.quote import nodes


def create_pipeline() -> Pipeline:
    book = ["book_schema", "base_models", "feature_bins", "data_quality", "prediction_ranges"]
    findings = ["chosen_predictor", "coverage_models", "comparison_model"]
    return Pipeline(
        [
            Node(
                nodes.quote_policies,
                ["new_policies", *book, *findings, "params:book.reading"],
                "quotes",
                name="quote_the_new_policies",
            )
        ]
    )
