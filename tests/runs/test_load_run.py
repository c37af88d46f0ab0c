"""Opening stored runs."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from covermap import InputError, load_run
from covermap.runs.claims import Claim
from covermap.runs.manifest import runs_folder


def test_a_run_opens_by_id_and_suggests_entries(workspace, refresh):
    run = load_run(workspace.root / "data", refresh.run_id)
    assert run.path("ranking").is_relative_to(workspace.root), "a copied folder must stand alone"
    with pytest.raises(KeyError, match="Did you mean 'ranking'"):
        run["rankings"]
    with pytest.raises(InputError, match="no complete run 'yesterday'"):
        load_run(workspace.root / "data", "yesterday")


def test_a_folder_without_runs_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no complete refresh"):
        load_run(tmp_path)


def test_a_later_format_is_refused(workspace):
    run = workspace.latest()
    run.path("run_manifest").write_text(json.dumps(run.manifest | {"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade covermap"):
        workspace.latest()


def test_runs_that_start_in_one_millisecond_get_distinct_ids(tmp_path):
    future = "2999-01-01T00.00.59.990Z"  # as if the clock had since been set back
    (runs_folder(tmp_path) / future).mkdir(parents=True)
    with ThreadPoolExecutor(8) as pool:
        ids = [claim.run_id for claim in pool.map(Claim, [tmp_path] * 40)]
    assert len(set(ids)) == 40
    assert min(ids) > future


def test_reading_a_table_needs_neither_kedro_nor_the_models(refresh):
    code = (
        f"import sys, covermap; covermap.load_run({str(refresh.data_dir)!r})['ranking'];"
        "print(*{'kedro', 'lightgbm', 'matplotlib', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
