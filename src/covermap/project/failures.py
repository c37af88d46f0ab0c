"""Turn a failure into a short message and an exit status."""

import errno
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from covermap.runs.run import Run
from covermap.utils.errors import InputError

UNDER_COVERED_STATUS = 3
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class UnderCovered(click.ClickException):
    """The run is complete and saved, and its verdict is the one that the user gates on."""

    exit_code = UNDER_COVERED_STATUS


def gate(run: Run) -> None:
    """Fail if the chosen method, at any level, or an interval of the user's is under-covered."""
    if run.kind == "monitor" and run["monitoring"]["verdict"] == "breached":
        raise UnderCovered(
            "The verdict is breached, and fail_if_under_covered is set. The run is saved."
        )
    if run.kind != "refresh":
        return
    headline = run["headline"]
    judged = {result["method"]: result for result in (headline, *headline["own_intervals"])}
    judged |= {f"the level {100 * own['level']:.10g}%": own for own in headline["levels"]}
    if failed := [name for name, result in judged.items() if result["verdict"] == "under-covered"]:
        raise UnderCovered(
            f"The verdict on {', '.join(failed)} is under-covered, and fail_if_under_covered is "
            f"set. The run is saved."
        )


@contextmanager
def short_errors() -> Iterator[None]:
    """Report an error by its message. COVERMAP_TRACEBACK=1 lets the traceback through."""
    try:
        yield
    except click.ClickException, click.Abort:
        raise
    except Exception as error:
        if os.environ.get("COVERMAP_TRACEBACK"):
            raise
        raise click.ClickException(_message(error)) from error


def _message(error: BaseException) -> str:
    causes = [error]
    # joblib gives a worker's traceback as a cause.
    while causes[-1].__cause__ and "Traceback" not in type(causes[-1].__cause__).__name__:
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


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """A scheduler's SIGTERM, or a closed terminal, ends Python without any cleaning up."""

    def stop(number: int, frame: Any) -> None:
        raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    known = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    unhandled = [own for own in known if is_main and signal.getsignal(own) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, stop)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            for number in unhandled:
                signal.signal(number, signal.SIG_DFL)
