"""The questions that open the pack, answered in plain sentences."""

from typing import Any

from covermap.report.answers import changes, intervals, models, steps
from covermap.report.answers.answer import Answer
from covermap.report.results import Results


def answers(run: Any) -> dict[str, Answer]:
    """By topic: challenger, mispricing, overall, failures, method, totals, changes and next."""
    run = Results.of(run)
    return {
        "challenger": models.advice(run),
        "mispricing": models.mispricing(run),
        "overall": intervals.overall(run),
        "failures": intervals.failures(run),
        "method": intervals.method(run),
        "totals": changes.totals(run),
        "changes": changes.since_the_last_refresh(run),
        "next": Answer("What should be done next?", "neutral", "", details=steps.steps(run)),
    }
