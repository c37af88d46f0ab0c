"""What Kedro is told about this project: its settings, their checks, and the life of a run."""
