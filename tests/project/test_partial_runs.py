"""A partial run builds on one complete run, and is whole when it ends."""

import pytest

from covermap.pipelines import REFRESH


@pytest.mark.parametrize("pipeline", REFRESH)
def test_each_pipeline_runs_alone_and_gives_the_same(workspace, refresh, differing, pipeline):
    workspace.command(f"run --env mybook --pipelines {pipeline}")
    run = workspace.latest()
    assert run.run_id != refresh.run_id
    assert run.manifest["parent"] == refresh.run_id
    assert differing(run, refresh) == []


def test_what_follows_from_a_changed_step_is_brought_up_to_date(workspace, refresh):
    workspace.command("run --env mybook --pipelines calibration --params calibration.methods=[raw]")
    run = workspace.latest()
    assert run["cvi_summary"]["method"].tolist() == ["raw"]
    assert run["headline"]["method"] == run["chosen_predictor"].method == "raw"
    assert run.path("winner_map").parent.name == refresh.run_id


def test_a_changed_setting_upstream_is_refused(workspace, refresh):
    output = workspace.command("run --env mybook --pipelines cc_select --params alpha=0.2", 1)
    assert "alpha: 0.1 -> 0.2" in output
    assert workspace.latest().run_id == refresh.run_id


def test_a_changed_book_is_refused(workspace):
    book = workspace.read()
    book.loc[1234, "amount"] += 0.01
    book.to_csv(workspace.root / "books/motor.csv", index=False)
    assert "book has changed" in workspace.command("run --env mybook --pipelines cc_select", 1)


def test_another_environments_run_is_not_built_on(workspace):
    workspace.configure("other")
    assert "only of: mybook" in workspace.command("run --env other --pipelines cc_select", 1)


def test_a_damaged_entry_is_refused_but_stops_no_whole_run(workspace):
    workspace.latest().path("intervals").write_bytes(b"")
    workspace.latest().path("headline").unlink()
    output = workspace.command("run --env mybook --pipelines cvi_assessment", 1)
    assert "removed or changed after the run" in output
    workspace.command("run --env mybook --params calibration.methods=[raw]")
    assert workspace.latest().manifest["previous"] is None
    assert "removed or changed" in workspace.command("runs")


def test_a_notebooks_catalog_shows_the_complete_run_only(workspace, refresh):
    from kedro.framework.project import configure_project
    from kedro.framework.session import KedroSession

    stray = workspace.latest().path("ranking").parents[1] / "2999-01-01T00.00.00.000Z"
    stray.mkdir()
    (stray / "ranking.parquet").touch()
    configure_project("covermap")
    with KedroSession.create(workspace.root, env="mybook") as session:
        assert session.load_context().catalog.load("ranking").equals(refresh["ranking"])
