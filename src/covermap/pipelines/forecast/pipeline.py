from kedro.pipeline import Node, Pipeline

from covermap.pipelines.forecast import backtests, nodes


def create_pipeline() -> Pipeline:
    book, seed = ["prepared_book", "feature_bins", "book_schema"], "params:seed"
    settings = ["params:calibration.trend", "params:local_comparison", seed]
    return Pipeline(
        [
            Node(
                nodes.calibrate_for_quoting,
                [*book[:2], "quoting_trend", "chosen_predictor"],
                "quoting_predictor",
                name="calibrate_for_quoting",
            ),
            Node(
                nodes.fit_distribution,
                [*book, "quoting_trend", "fitted_methods", seed],
                "distribution_model",
                name="calibrate_each_distribution",
            ),
            Node(
                nodes.fit_totals,
                [*book, "quoting_trend", seed],
                "totals_model",
                name="fit_the_model_of_totals",
            ),
            Node(
                backtests.backtest_totals,
                [*book, "validation_trend", seed],
                "totals_backtest",
                name="backtest_the_totals",
            ),
            Node(
                backtests.backtest_periods,
                [*book, "chosen_predictor", "comparison_model", *settings],
                "period_backtest",
                name="backtest_period_by_period",
            ),
        ]
    )
