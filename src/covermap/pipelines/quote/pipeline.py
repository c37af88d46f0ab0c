from kedro.pipeline import Node, Pipeline

from covermap.pipelines.quote import nodes

# What a `Pricer` is made of.
PRICING = [
    *("book_schema", "base_models", "feature_bins", "prediction_ranges"),
    *("quoting_predictor", "quoting_trend", "params:book.reading", "params:quote"),
]


def create_pipeline() -> Pipeline:
    findings = ["coverage_models", "comparison_model", "distribution_model", "totals_model"]
    return Pipeline(
        [
            Node(
                nodes.quote_policies,
                ["new_policies", *PRICING, "data_quality", *findings],
                ["quotes", "totals"],
                name="quote_the_new_policies",
            )
        ]
    )
