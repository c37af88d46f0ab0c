"""Turn a failure into a short message and an exit status."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import click

from covermap.core.errors import InputError

UNDER_COVERED_STATUS = 3


class UnderCovered(click.ClickException):
    """The run is complete and saved, and its verdict is the one that the user gates on."""

    exit_code = UNDER_COVERED_STATUS


@contextmanager
def short_errors() -> Iterator[None]:
    """Report an error by its message. COVERMAP_TRACEBACK=1 lets the traceback through."""
    try:
        yield
    except (click.ClickException, click.Abort):
        raise
    except Exception as error:
        if os.environ.get("COVERMAP_TRACEBACK"):
            raise
        raise click.ClickException(_message(error)) from error


def _message(error: BaseException) -> str:
    causes = [error]
    while causes[-1].__cause__ is not None:
        causes.append(causes[-1].__cause__)
    # Kedro wraps what a dataset raises; the cause says it better.
    for cause in causes:
        if isinstance(cause, InputError):
            return str(cause)
    return "\n".join(
        [
            f"{type(error).__name__}: {str(error).strip()}",
            *getattr(error, "__notes__", []),
            "Set COVERMAP_TRACEBACK=1 for the traceback.",
        ]
    )
