"""Every release must open the runs in tests/stored_runs, and quote from them as it did then."""

import shutil
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

from covermap import load_run
from covermap.runs.manifest import FORMAT_VERSION

STORED = Path(__file__).parents[1] / "stored_runs"
FORMATS = [STORED / f"format_{version}" for version in range(1, FORMAT_VERSION + 1)]


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def stored(request):
    return request.param


def test_every_entry_opens(stored):
    entries = dict(load_run(stored / "data"))
    assert entries["chosen_predictor"].method == entries["headline"]["method"]


def test_every_stored_method_gives_the_intervals_that_it_gave(stored):
    from covermap.book import rows_of

    run = load_run(stored / "data")
    test, intervals = rows_of(run["prepared_book"], "test"), run["intervals"]
    for method, predictor in run["calibrated_methods"].items():
        then = intervals.loc[intervals["method"] == method, ["lower", "point", "upper"]]
        assert_frame_equal(predictor.predict(test.X, test.point), then.reset_index(drop=True))


def test_quotes_are_what_they_were(stored, fresh):
    shutil.copytree(stored, fresh.root, dirs_exist_ok=True)
    then = fresh.latest(kind="quote")
    fresh.command("run --env stored --pipelines quote --params quotes_path=new_policies.csv")
    now = fresh.latest(kind="quote")
    assert now.run_id != then.run_id
    assert_frame_equal(now["quotes"][then["quotes"].columns], then["quotes"])
