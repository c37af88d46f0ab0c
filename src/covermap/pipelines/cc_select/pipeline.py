from kedro.pipeline import Node, Pipeline

from covermap.pipelines.cc_select import nodes


def create_pipeline() -> Pipeline:
    settings = [
        "params:cc_select",
        "params:cvi_assessment.estimator",
        "params:alpha",
        "params:gamma",
        "params:seed",
    ]
    return Pipeline(
        [
            Node(
                nodes.choose_method,
                [
                    "prepared_book",
                    "feature_bins",
                    "book_schema",
                    "validation_trend",
                    "fitted_methods",
                    *settings,
                ],
                ["ranking", "ranking_splits", "selection", "chosen_predictor"],
                name="choose_a_method",
            )
        ]
    )
