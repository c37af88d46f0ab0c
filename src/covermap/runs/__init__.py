"""Stored runs. Only `datasets` needs Kedro, so that opening a run is quick."""

from covermap.runs.run import Run, list_runs, load_run

__all__ = ["Run", "list_runs", "load_run"]
