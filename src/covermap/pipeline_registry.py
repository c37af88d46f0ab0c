"""The pipelines. One that `kedro pipeline create` makes is found too, and joins the refresh."""

from importlib import import_module
from pathlib import Path

from kedro.pipeline import Pipeline

from covermap import pipelines
from covermap.pipelines import APPLIED, built_in_pipelines


def register_pipelines() -> dict[str, Pipeline]:
    named = dict(built_in_pipelines())
    for folder in pipelines.__path__:
        for file in sorted(Path(folder).glob("*/pipeline.py")):
            if (name := file.parent.name) not in named:
                named[name] = import_module(f"covermap.pipelines.{name}.pipeline").create_pipeline()
    refresh = Pipeline([pipeline for name, pipeline in named.items() if name not in APPLIED])
    return {"__default__": refresh, **named}
