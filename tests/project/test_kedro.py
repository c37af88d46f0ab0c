"""The ways in which Kedro's users run, extend and deploy a project."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from kedro.framework.project import configure_project, pipelines
from kedro.framework.session import KedroServiceSession, KedroSession
from kedro.io import Version
from kedro.pipeline import Node, Pipeline
from kedro_datasets.json import JSONDataset

from covermap.intervals.predictor import IntervalPredictor
from covermap.pipelines import REFRESH
from covermap.project import kedro_private
from covermap.runs import list_runs, load_run
from covermap.utils.errors import InputError
from covermap.utils.parallel import parallel_map

QUICK = {"calibration": {"methods": ["raw"]}, "local_comparison": {"seeds": 1}}
pytestmark = pytest.mark.filterwarnings("ignore::covermap.CovermapWarning")


@pytest.fixture(autouse=True)
def _configured():
    configure_project("covermap")


def with_short_book(space):
    space.read().head(1_000).to_csv(space.root / "short.csv", index=False)
    space.configure("short", book_path="short.csv")
    return space


def test_steps_without_a_refresh_do_no_more_and_add_up_to_one(fresh, refresh, differing):
    fresh.command("run --env mybook --pipelines preparation")
    assert not list(fresh.root.glob("data/**/cvi_summary*"))
    with pytest.raises(InputError, match="no complete refresh"):
        fresh.latest()
    assert "'intervals'" in fresh.command("run --env mybook --pipelines cvi_assessment", status=1)
    fresh.command(f"run --env mybook --pipelines {','.join(REFRESH[1:])}")
    assert differing(fresh.latest(), refresh) == []


def test_another_versions_results_are_not_inherited(workspace):
    run = workspace.latest()
    run.manifest["packages"]["covermap"] = "0.0.9"
    run.path("run_manifest").write_text(json.dumps(run.manifest))
    assert "another version" in workspace.command("run --env mybook --pipelines summary", status=1)


def test_two_contexts_keep_their_own_books(fresh):
    sessions = [
        KedroSession.create(with_short_book(fresh).root, env=env) for env in ("mybook", "short")
    ]
    contexts = [session.load_context() for session in sessions]
    assert [len(context.catalog.load("raw_book")) for context in contexts] == [4_000, 1_000]


def test_two_threads_each_save_their_own_run(fresh):
    def run(env):
        with KedroSession.create(fresh.root, env=env, runtime_params=QUICK) as session:
            session.run()

    with_short_book(fresh)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, ["mybook", "short"]))
    found = {run.env: run["headline"]["rows"]["book"] for run in list_runs(fresh.root / "data")}
    assert found == {"mybook": 4_000, "short": 1_000}


@pytest.mark.filterwarnings("ignore:KedroServiceSession is experimental")
def test_a_callers_own_run_id_finds_the_run(workspace, refresh):
    with KedroServiceSession.create(project_path=workspace.root, env="mybook") as session:
        session.run("nightly-42", runtime_params=QUICK)
        catalog = session.load_context().catalog
    assert load_run(workspace.root / "data", "nightly-42")["headline"]["method"] == "raw"
    assert len(catalog.load("ranking")) == 1
    assert catalog.load("ranking", version=refresh.run_id).equals(refresh["ranking"])


def test_a_node_of_the_users_may_keep_its_output_in_memory(workspace, monkeypatch):
    seen = []
    own = Pipeline(
        [
            Node(lambda table, top: table.head(top), ["ranking", "params:top"], "best", name="top"),
            Node(seen.append, "best", None, name="send"),
        ]
    )
    from covermap import pipeline_registry

    named = pipeline_registry.register_pipelines()
    extended = named | {"mine": own, "__default__": named["__default__"] + own}
    monkeypatch.setattr(pipeline_registry, "register_pipelines", lambda: extended)
    workspace.command("run --env mybook --nodes send --params top=2")
    pipelines.configure()
    assert [len(table) for table in seen] == [2]
    assert "best" not in workspace.latest()


def test_kedros_private_names_still_do_what_they_did(tmp_path):
    dataset = JSONDataset(filepath=str(tmp_path / "a.json"), version=Version(None, None))
    assert kedro_private.is_versioned(dataset)
    kedro_private.pin_version(dataset, tmp_path / "b.json/v1/b.json", "v1")
    dataset.save([1])
    assert (tmp_path / "b.json/v1/b.json").exists()
    assert kedro_private.version_asked_of(dataset) == "v1"
    pipeline = Pipeline([Node(abs, "a", "b")])
    kedro_private.replace_nodes(pipeline, pipeline + Pipeline([Node(abs, "b", "c")]))
    assert (pipeline.outputs(), len(pipeline.node_dependencies)) == ({"c"}, 2)


def test_importing_changes_nothing_and_the_manuals_names_resolve():
    code = (
        "import gc, covermap; before = gc.get_threshold(); import covermap.project.hooks;"
        "covermap.assessment.Assessor, covermap.book.rows_of, covermap.__version__;"
        "assert gc.get_threshold() == before"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_options_survive_a_clone():
    from sklearn import clone

    original = IntervalPredictor("mondrian", alpha=0.05, levels=[0.99], by="age", kind="cost")
    assert clone(original).get_params() == original.get_params()
    assert clone(original).set_params(alpha=0.2).get_params()["alpha"] == 0.2


def test_one_job_means_one_thread():
    from joblib import parallel_config

    with parallel_config(n_jobs=1):
        assert set(parallel_map(lambda _: threading.get_ident(), range(4))) == {
            threading.get_ident()
        }
