"""Turn a failure into a short message and an exit status."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from covermap.core.errors import InputError

UNDER_COVERED_STATUS = 3
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class UnderCovered(click.ClickException):
    """The run is complete and saved, and its verdict is the one that the user gates on."""

    exit_code = UNDER_COVERED_STATUS


def gate(headline: dict[str, Any]) -> None:
    """Fail if the chosen method, or an interval of the user's own, is under-covered."""
    judged = [headline, *headline["own_intervals"]]
    if failed := [result["method"] for result in judged if result["verdict"] == "under-covered"]:
        raise UnderCovered(
            f"The verdict on {', '.join(failed)} is under-covered, and fail_if_under_covered is "
            f"set. The run is saved."
        )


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
        if isinstance(cause, OSError) and cause.errno in _NO_ROOM:
            return f"There is no room to save the run: {cause.strerror}. Earlier runs are intact."
    root = causes[-1]
    return "\n".join(
        [
            f"{type(error).__name__}: {str(error).strip()}",
            *([f"The cause: {type(root).__name__}: {root}"] if str(root) not in str(error) else []),
            *getattr(error, "__notes__", []),
            "Set COVERMAP_TRACEBACK=1 for the traceback.",
        ]
    )
