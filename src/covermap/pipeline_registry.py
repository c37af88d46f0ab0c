"""The pipelines. A refresh is all of them but `quote`."""

from importlib import import_module

from kedro.pipeline import Pipeline

REFRESH = (
    "preparation",
    "calibration",
    "cvi_assessment",
    "cc_select",
    "local_comparison",
    "summary",
    "reporting",
)


def register_pipelines() -> dict[str, Pipeline]:
    named = {
        name: import_module(f"covermap.pipelines.{name}.pipeline").create_pipeline()
        for name in (*REFRESH, "quote")
    }
    return {"__default__": Pipeline([named[name] for name in REFRESH]), **named}
