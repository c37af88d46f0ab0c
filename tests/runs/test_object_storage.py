"""A book and its runs on S3, for which moto's server stands in on loopback."""

import fsspec
import pytest
from moto.server import ThreadedMotoServer

from covermap import load_run
from covermap.runs import list_runs

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")


@pytest.fixture(scope="module")
def options():
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    address = "http://{}:{}".format(*server.get_host_and_port())
    options = {"key": "test", "secret": "test", "endpoint_url": address}
    fsspec.filesystem("s3", **options).mkdir("books")
    yield options
    server.stop()


def test_whole_runs_hold_on_object_storage(fresh, refresh, differing, options):
    bucket = fsspec.filesystem("s3", **options)
    fresh.read().to_parquet("s3://books/new/part.parquet", storage_options=options)
    bucket.put(str(fresh.root / "books/motor.csv"), "books/motor.csv")
    paths = {"book_path": "s3://books/motor.csv", "data_dir": "s3://books/data"}
    fresh.write("conf/mybook/globals.yml", paths)
    fresh.write("conf/local/credentials.yml", {"storage": options})
    fresh.command("run --env mybook")
    run = load_run(paths["data_dir"], storage_options=options)
    assert differing(run, refresh) == []

    fresh.command("run --env mybook --params calibration.mondrian_by=[nothing]", status=1)
    bucket.invalidate_cache()
    assert len(bucket.glob("books/data/*/clean_book.parquet/*/*")) == 1
    fresh.command("run --env mybook --pipelines cc_select")
    fresh.command("run --env mybook --pipelines quote --params quotes_path=s3://books/new")
    quotes, partial, _ = list_runs(run.data_dir)
    assert (len(quotes["quotes"]), partial.manifest["parent"]) == (4_000, run.run_id)
    assert not (fresh.root / "data").exists()
