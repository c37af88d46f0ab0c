"""Real processes that are killed, fail, fill the disk or race: a run is whole or does not count."""

import signal
import time
from functools import partial

import pytest

from covermap.runs import list_runs

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")

# A method is the user's code in the middle of a run, after the book's entries have been saved.
METHOD = """
import os, pathlib, signal, time
import covermap
from covermap.intervals import METHODS

@covermap.register_method("odd")
class Odd(METHODS["raw"]):
    def fit(self, policies, y, clusters):
        {}
"""
ODD = "calibration.method_modules=[odd],calibration.methods=[odd]"


def with_other_book(space):
    book = space.read()
    book[["amount", "price_v7", "price_v8"]] *= 100
    book.to_csv(space.root / "other.csv", index=False)
    return "run --env mybook --params book_path=other.csv"


def assert_unharmed(space, refresh):
    """load_run, quote and a partial run all see the last complete refresh."""
    assert [run.run_id for run in list_runs(space.root / "data")] == [refresh.run_id]
    assert space.latest()["prepared_book"].equals(refresh["prepared_book"])
    space.command("run --env mybook --pipelines quote --params quotes_path=next_month.csv")
    assert space.latest(kind="quote").manifest["refresh"] == refresh.run_id
    space.command("run --env mybook --nodes measure_coverage_and_width")
    assert space.latest().manifest["parent"] == refresh.run_id
    assert space.latest()["interval_summary"].equals(refresh["interval_summary"])


def saved_books(space):
    return len(list(space.root.glob("data/*/prepared_book.parquet/*/*")))


def test_a_killed_run_does_not_count(workspace, refresh):
    workspace.write("odd.py", METHOD.format("os.kill(os.getpid(), signal.SIGKILL)"))
    workspace.process(f"{with_other_book(workspace)},{ODD}", status=-signal.SIGKILL)
    assert saved_books(workspace) == 2
    assert_unharmed(workspace, refresh)
    assert saved_books(workspace) == 1, "the next run removes what the killed one left"


@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM"])
def test_a_stopped_run_leaves_no_copy_of_the_book(workspace, stop):
    workspace.write("odd.py", METHOD.format(f"os.kill(os.getpid(), signal.{stop}); time.sleep(9)"))
    status = 1 if stop == "SIGINT" else 128 + signal.SIGTERM
    default = partial(signal.signal, signal.SIGINT, signal.default_int_handler)
    workspace.process(f"{with_other_book(workspace)},{ODD}", status=status, preexec_fn=default)
    assert saved_books(workspace) == 1


def test_a_failed_step_is_named_and_its_run_removed(workspace, refresh):
    workspace.write("odd.py", METHOD.format("1 / 0"))
    output = workspace.process(f"{with_other_book(workspace)},{ODD}", status=1)
    assert "ZeroDivisionError" in output
    assert "The method was odd" in output
    assert "Traceback" not in output
    assert saved_books(workspace) == 1
    assert_unharmed(workspace, refresh)


def test_a_full_disk_leaves_the_last_run(workspace, refresh):
    room = refresh.path("intervals").stat().st_size - 1_000

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    output = workspace.process(with_other_book(workspace), status=1, preexec_fn=limit)
    assert "no room to save the run" in output
    assert saved_books(workspace) == 1
    assert_unharmed(workspace, refresh)


def test_two_runs_at_once_each_keep_to_their_own_book(fresh):
    wait_for_both = """pathlib.Path(f"{os.getpid()}.arrived").touch()
        while len(list(pathlib.Path().glob("*.arrived"))) < 2: time.sleep(0.02)"""
    fresh.write("odd.py", METHOD.format(wait_for_both))
    lines = [f"run --env mybook --params {ODD}", f"{with_other_book(fresh)},{ODD}"]
    with fresh.start(lines[0]) as one, fresh.start(lines[1]) as other:
        while {one.poll(), other.poll()} in ({None}, {None, 0}):
            time.sleep(0.05)
        one.kill(), other.kill()  # if one has failed, the other waits for ever
        assert (one.wait(), other.wait()) == (0, 0), one.stdout.read() + other.stdout.read()
    small, large = sorted(list_runs(fresh.root / "data"), key=lambda run: run["intervals"].y.sum())
    assert small["book_fingerprint"] != large["book_fingerprint"]
    for run, book in ((small, fresh.read()), (large, fresh.read("other.csv"))):
        intervals = run["intervals"]
        assert intervals["y"].tolist() == pytest.approx(book["amount"][intervals["row"]].tolist())
    assert large["intervals"]["upper"].tolist() == pytest.approx(100 * small["intervals"]["upper"])
