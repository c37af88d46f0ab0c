"""What Kedro is told about this project: its settings, their checks, and the life of a run."""

import atexit
import gc

# Imports make most of a run's objects, and none is garbage. Searching them for cycles, as they
# load and again at exit, took a sixth of a small run.
gc.set_threshold(100_000)
atexit.register(gc.freeze)
