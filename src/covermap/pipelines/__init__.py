"""Thin, pure nodes over the library."""

from functools import cache
from importlib import import_module

from kedro.pipeline import Pipeline

REFRESH = (
    "preparation",
    "calibration",
    "cvi_assessment",
    "cc_select",
    "local_comparison",
    "price_review",
    "forecast",
    "summary",
    "reporting",
)
APPLIED = ("quote", "monitor")  # each is a run of its own, on a finished refresh


@cache
def built_in_pipelines() -> dict[str, Pipeline]:
    return {
        name: import_module(f"{__name__}.{name}.pipeline").create_pipeline()
        for name in (*REFRESH, *APPLIED)
    }


def built_in_steps() -> set[str]:
    return {node.name for pipeline in built_in_pipelines().values() for node in pipeline.nodes}
