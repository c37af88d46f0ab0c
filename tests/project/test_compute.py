"""However the work is spread, the results are those of the sequential run."""

import socket

import pytest

OWN_METHOD = """
import numpy as np
import covermap

@covermap.register_method("relative")
class Relative(covermap.Method):
    def fit(self, policies, y, clusters):
        self.ratio = float(y.sum() / policies.point.sum())

    def prepare(self, policies, alpha):
        return self.ratio * policies.point

    def scores(self, mean, y):
        return 1 - y / mean, y / mean - 1

    def bounds(self, mean, q):
        return mean * (1 - q), mean * (1 + q)
"""


@pytest.mark.parametrize("option", ["--runner ThreadRunner", "--params compute.cores=1"])
def test_threads_change_no_result(fresh, refresh, differing, option):
    fresh.command(f"run --env mybook {option}")
    assert differing(fresh.latest(), refresh) == []


def test_the_parallel_runner_changes_no_result(fresh, refresh, differing):
    fresh.process("run --env mybook --runner ParallelRunner --runner-params max_workers=2")
    assert differing(fresh.latest(), refresh) == []


def test_a_dask_cluster_does_the_work_and_changes_no_result(workspace, refresh, differing):
    from distributed import Client, LocalCluster, get_task_stream

    quoting = "run --env mybook --pipelines quote --params quotes_path=next_month.csv"
    workspace.command(quoting)
    quotes = workspace.latest(kind="quote")["quotes"]
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        setting = f"compute.dask_scheduler={cluster.scheduler_address}"
        with get_task_stream(client) as refreshing:
            workspace.command(f"run --env mybook --params {setting}")
        with get_task_stream(client) as batches:
            workspace.command(f"{quoting},{setting},compute.quote_batch_rows=30")
    assert len(refreshing.data) > 10
    assert batches.data
    assert differing(workspace.latest(), refresh) == []
    assert workspace.latest(kind="quote")["quotes"].equals(quotes)


def test_a_scheduler_that_does_not_answer_is_named(fresh, monkeypatch):
    monkeypatch.setattr("covermap.project.compute._CONNECT_SECONDS", 0.2)
    with socket.socket() as held:  # ours, and not listening
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        output = fresh.command(f"run --env mybook --params compute.dask_scheduler={address}", 1)
    assert f"No Dask scheduler answered at {address}" in output


def test_a_scheduler_with_no_workers_says_how_to_start_one(fresh, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("covermap.project.compute._CONNECT_SECONDS", 2)
    with LocalCluster(host="127.0.0.1", n_workers=0, dashboard_address="127.0.0.1:0") as cluster:
        setting = f"compute.dask_scheduler={cluster.scheduler_address}"
        assert "`dask worker " in fresh.command(f"run --env mybook --params {setting}", 1)


def test_a_method_of_the_users_own_is_ranked_stored_and_quoted(fresh):
    fresh.write("mine.py", OWN_METHOD)
    fresh.configure("mybook", calibration={"method_modules": ["mine"], "methods": ["relative"]})
    fresh.command("run --env mybook")
    assert fresh.latest()["ranking"]["predictor_name"].tolist() == ["relative"]
    fresh.command("run --env mybook --pipelines quote --params quotes_path=next_month.csv")
    quotes, tested = fresh.latest(kind="quote")["quotes"], fresh.latest()["intervals"]
    ratio = tested["upper"][0] / tested["point"][0]
    assert (quotes["upper"] / quotes["point"]).tolist() == pytest.approx([ratio] * 60)
