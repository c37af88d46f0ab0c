"""Settings that must not be passed over, and runs that must not show or trust too much."""

import json
import re
import shutil
import tarfile

import numpy as np
import pandas as pd
import pytest
from kedro.framework.project import configure_project
from kedro.framework.session import KedroSession

from covermap.project.config import ConfigLoader
from covermap.project.overrides import parse_overrides
from covermap.report.answers import answers
from covermap.utils.errors import InputError

CHECK = "run --env mybook --pipelines preparation"


def rows_checked(space):
    return space.latest(kind="steps")["book_schema"].n_rows


@pytest.mark.parametrize("name", ["Motor [2024]", ".hidden/motor", "a*b"])
def test_the_folders_name_is_no_pattern(unrun, tmp_path, name):
    space = unrun.copy_to(tmp_path / name)
    space.command(CHECK)
    assert rows_checked(space) == 4_000


def test_a_subfolder_runs_the_project_above_it(fresh):
    type(fresh)(fresh.root / "books").command(CHECK)
    assert rows_checked(fresh) == 4_000


def test_a_packaged_configuration(fresh):
    with tarfile.open(fresh.root / "conf.tar.gz", "w:gz") as archive:
        archive.add(fresh.root / "conf", "conf")
    shutil.rmtree(fresh.root / "conf")
    fresh.command(f"{CHECK} --conf-source conf.tar.gz")
    assert rows_checked(fresh) == 4_000


def test_credentials_are_read_from_local_and_never_packaged(fresh):
    fresh.write("conf/local/credentials.yml", {"warehouse": {"con": "secret"}})
    assert (
        ConfigLoader(str(fresh.root / "conf"), "mybook")["credentials"]["warehouse"]["con"]
        == "secret"
    )
    fresh.write("conf/mybook/credentials.yml", {"other": "secret"})
    assert "would be packaged" in fresh.command("package", status=1)


def test_an_override_keeps_the_champion_and_reaches_the_users_own_global(fresh):
    fresh.write("conf/mybook/globals.yml", "year: 2024\nbook_path: books/${year}.csv\n")
    typed = parse_overrides("book.predictions.proposed=v9,year=2025")
    config = ConfigLoader(str(fresh.root / "conf"), "mybook", typed)
    assert list(config.parameters.book.predictions.items()) == [
        ("current", "price_v7"),
        ("proposed", "v9"),
    ]
    assert config["catalog"]["raw_book"]["filepath"] == "books/2025.csv"


@pytest.mark.parametrize(
    "text", [",", "|", "01", "a#b", "2019.10", "no", "a, b", "a: b", "${x}", "1e3"]
)
def test_text_settings_arrive_as_typed(fresh, text):
    for line in (f"book.reading.sheet={text}", f"book.reading.sheet={text},alpha=0.20"):
        config = ConfigLoader(str(fresh.root / "conf"), "mybook", parse_overrides(line))
        assert config.parameters.book.reading.sheet == text


def test_a_faulty_file_is_named(fresh):
    fresh.write("conf/mybook/parameters.yml", "alpha: 0.1\nalpha: 0.2\n")
    assert "mybook/parameters.yml" in fresh.command("run --env mybook", status=1)


def test_listing_runs_follows_kedro_env(workspace, monkeypatch):
    workspace.write("conf/other/globals.yml", {"data_dir": "elsewhere"})
    monkeypatch.setenv("KEDRO_ENV", "other")
    assert "elsewhere holds no complete run" in workspace.command("runs")


def test_a_file_that_changed_but_kept_its_size_is_not_quoted_from(workspace):
    file = workspace.latest().path("quoting_predictor")
    file.write_text(file.read_text().replace("1", "2"))
    line = "run --env mybook --pipelines quote --params quotes_path=next_month.csv"
    assert str(file) in workspace.command(line, status=1)


def test_a_damaged_manifest_blocks_no_new_run_and_hides_no_old_one(workspace):
    file = workspace.latest().path("run_manifest")
    file.write_text("{")
    with pytest.raises(InputError, match="is damaged"):
        workspace.latest()
    workspace.command("run --env mybook --params calibration.methods=[raw]")
    assert workspace.latest()["headline"]["method"] == "raw"
    assert str(file) in workspace.command("runs")


def test_a_failed_further_level_reaches_the_verdict(fresh):
    """Only the largest claims grow, so the 90% intervals hold and the 99% bounds do not."""
    book = fresh.read().assign(part=np.resize(["training", "calibration", "test"], 4_000))
    ratio = book["amount"] / book["price_v7"]
    book.loc[(book["part"] == "test") & (ratio > ratio.quantile(0.96)), "amount"] *= 5
    book.to_csv(fresh.root / "books/motor.csv", index=False)
    calibration = {"levels": [0.99], "methods": ["mondrian"]}
    fresh.configure(
        "mybook", split={"column": "part"}, calibration=calibration, fail_if_under_covered=True
    )
    assert "the level 99%" in fresh.command("run --env mybook", status=3)
    assert "99%" in answers(fresh.latest())["overall"].lead


def test_neither_the_pack_nor_a_preview_shows_a_single_policys_value(fresh):
    book = fresh.read().assign(born=pd.date_range("1950-01-01", periods=4_000, freq="3D"))
    book.loc[11, ["amount", "price_v7", "born"]] = 765_432.0, 654_321.0, pd.Timestamp("1919-03-07")
    book.to_csv(fresh.root / "books/motor.csv", index=False)
    fresh.write(
        "conf/mybook/catalog.yml",
        {"raw_book": {"type": "pandas.CSVDataset", "filepath": "books/motor.csv"}},
    )
    fresh.command("run --env mybook --params book.features=[age,born],calibration.methods=[raw]")
    configure_project("covermap")
    with KedroSession.create(fresh.root, env="mybook") as session:
        catalog = session.load_context().catalog
    assert catalog["raw_book"].metadata["kedro-viz"]["preview"] is False
    run = fresh.latest()
    previews = [catalog[name].preview() for name in run if hasattr(catalog[name], "preview")]
    shown = (json.dumps(previews, allow_nan=False) + run["validation_pack"]).replace(",", "")
    assert re.findall(r"(?<![\d.])(?:765432|654321|1919-03-07)", shown) == []
