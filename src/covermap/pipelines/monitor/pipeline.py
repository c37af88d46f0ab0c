from kedro.pipeline import Node, Pipeline

from covermap.pipelines.monitor import nodes
from covermap.pipelines.quote.pipeline import PRICING


def create_pipeline() -> Pipeline:
    book = ["prepared_book", "population_profile"]
    findings = ["coverage_models", "comparison_model", "distribution_model", "totals_model"]
    tables = {"by_month": "monitor_by_month", "by_segment": "monitor_by_segment"}
    return Pipeline(
        [
            Node(
                nodes.check_outcomes,
                ["outcomes", *PRICING, "params:monitor", *book, *findings],
                {"monitoring": "monitoring", **tables},
                name="check_the_outcomes",
            ),
            Node(
                nodes.write_page,
                ["monitoring", *tables.values()],
                "monitor_page",
                name="write_the_monitor_page",
            ),
        ]
    )
