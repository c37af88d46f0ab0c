"""Stored runs. Nothing here needs Kedro, so opening a run is quick."""

from covermap.runs.finding import list_runs, load_run
from covermap.runs.run import Run

__all__ = ["Run", "list_runs", "load_run"]
