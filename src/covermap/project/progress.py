"""What a run says while it works, and at its end."""

import logging
from itertools import count
from time import monotonic

from covermap.runs import Run

log = logging.getLogger(__name__)
_FILES = {
    "validation_pack": "Validation pack",
    "quotes": "Quotes",
    "totals": "Totals",
    "monitor_page": "Page",
}


class Progress:
    """One line as each step begins. A process of the ParallelRunner does not know the count."""

    def __init__(self, steps: int | None = None) -> None:
        self.steps = steps
        self.numbers = count(1)
        self.started = monotonic()

    def begin(self, step: str) -> None:
        place = f"{next(self.numbers):2d}/{self.steps} {monotonic() - self.started:4.0f}s"
        log.info("[%s] %s", place if self.steps else "in parallel", step.replace("_", " "))


def closing_lines(run: Run) -> list[str]:
    notes = run["headline"]["notes"] if run.kind == "refresh" else []
    kind = "" if run.kind == "refresh" else f", kind={run.kind!r}"
    return [
        *(f"Note: {note}" for note in notes),
        *[""] * bool(notes),
        *run.sentences,
        *(f"{label}: {run.path(name)}" for name, label in _FILES.items() if name in run),
        f"Files: covermap.load_run({str(run.data_dir)!r}{kind}) opens run {run.run_id}.",
    ]
