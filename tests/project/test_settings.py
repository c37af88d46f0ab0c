"""What is wrong is said in a few lines, before any step runs."""

from pathlib import Path

import pytest

from covermap.project.config import ConfigLoader

WRONG_PARAMS = {
    "alhpa=0.2": "Unknown setting 'alhpa'. Did you mean 'alpha'?",
    "book.exposur=expo": "Did you mean 'book.exposure'?",
    "n_splits=3": "Did you mean 'cc_select.n_splits'?",
    "bookpath=x.csv": "Did you mean 'book_path'?",
    "alpha=1.5": "'alpha' is 1.5, but should be less than 1",
    "alpha=0": "'alpha' is 0, but should be greater than 0",
    "seed=soon": "'seed' is 'soon'",
    "calibration.methods=[raw,devience]": "Did you mean 'deviance'?",
    "calibration.levels=[95]": "'calibration.levels.0' is 95",
    "calibration.method_modules=[nowhere]": "'nowhere' of calibration.method_modules",
    "data_dir=nowhere://bucket/runs": "cannot be reached",
    "quotes_path=next_month.csv": "--pipelines quote",
}


def refusal(space, line):
    output = space.command(line, status=1)
    assert "Traceback" not in output
    assert len(output.splitlines()) <= 5, output
    assert not list(space.root.glob("data/0[1-9]*/*/*/*")), "a refused run left files"
    return output


@pytest.mark.parametrize("params", WRONG_PARAMS)
def test_a_wrong_setting_is_refused_before_any_step(fresh, params):
    output = refusal(fresh, f"run --env mybook --params {params}")
    assert WRONG_PARAMS[params] in output
    assert "check the book" not in output


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("parameters_more.yml", "book_path: x.csv", "It belongs in globals.yml"),
        ("globals_more.yml", "alpha: 0.2", "It belongs in parameters.yml"),
        ("paramters.yml", "alpha: 0.2", "Did you mean 'parameters.yml'?"),
        ("parameters.yml.txt", "alpha: 0.2", "would not be read"),
        ("parameters.yml", "book: [", "parameters.yml"),
        ("parameters.yml", "alpha: 0.2", "A book is named, but not its columns"),
        ("globals.yml", "data_dir: data", "but no book"),
    ],
)
def test_a_wrong_file_of_settings_is_refused(fresh, file, text, message):
    fresh.write(f"conf/mybook/{file}", text)
    assert message in refusal(fresh, "run --env mybook")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--env mybok", "Did you mean 'mybook'?"),
        ("--env mybook --params book_path=absent.csv", "absent.csv"),
        ("--env mybook --params book.target=amont", "amont"),
        ("--env mybook --params book.features=[age,colour]", "colour"),
        ("--env mybook --pipelines cc_selct", "cc_select"),
        ("--env mybook --pipelines cc_select", "Make a whole run first"),
        ("--env mybook --load-versions intervals:2020-01-01T00.00.00.000Z", "would mix runs"),
    ],
)
def test_a_wrong_command_names_its_cause(fresh, line, message):
    assert message in refusal(fresh, f"run {line}")


def test_an_empty_book_is_named_as_such(fresh):
    fresh.read().head(0).to_csv(fresh.root / "books/motor.csv", index=False)
    assert "no rows" in refusal(fresh, "run --env mybook")


def test_settings_may_be_written_as_people_write_them(fresh):
    fresh.write("conf/mine/globals.yml", "\ufeffyear: 2026\r\nbook_path: ~/motor.csv\r\n")
    text = "seed: ${globals:year}\ncc_select:\n  # n_splits: 9\ncalibration: {levels: 0.95}\n"
    fresh.write("conf/mine/parameters.yml", text)
    config = ConfigLoader(str(fresh.root / "conf"), "mine")
    assert config["globals"]["book_path"] == (Path.home() / "motor.csv").as_posix()
    assert config.parameters.seed == 2026
    assert config.parameters.cc_select.n_splits == 5
    assert config.parameters.calibration.levels == [0.95]


def test_one_setting_leaves_its_siblings_and_the_demo_lends_no_column(refresh):
    settings = refresh.manifest["settings"]
    assert settings["calibration"]["levels"] == [0.95]
    assert settings["calibration"]["side"] == "both"
    assert settings["book"]["date"] is None


def test_a_catalog_entry_that_cannot_be_loaded_shows_the_cause(fresh):
    entry = {"type": "pandas.CSVDataset", "filepath": "nope.csv"}
    fresh.write("conf/mybook/catalog.yml", {"raw_book": entry})
    assert "No such file" in fresh.command("run --env mybook", status=1)
