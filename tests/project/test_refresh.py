"""A whole run, as the user sees it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from covermap.intervals import METHODS

CHECKOUT = Path(__file__).parents[2]
PROMISED = {
    "excluded_rows": "row reason",
    "intervals": "row method y lower point upper",
    "eta_hat": "row method eta_hat",
    "cvi_summary": "method marginal_coverage cvi cvi_u cvi_o cvi_band pi_minus pi_plus cmu cmo ert "
    "p_value p_under verdict",
    "coverage_segments": "method rule n coverage coverage_low coverage_high miss_below miss_above",
    "ranking": "predictor_name mean_cvi mean_cvi_u mean_cvi_o rank",
    "winner_map": "row realised_winner expected_winner",
    "winner_segments": "rule n expected_winner mean_gap gap_low gap_high",
}
QUICK = "calibration.methods=[raw,pearson_weighted]"


@pytest.mark.parametrize("name", PROMISED)
def test_the_promised_entries_have_their_columns(refresh, name):
    assert set(PROMISED[name].split()) <= set(refresh[name].columns)


def test_the_manifest_says_how_the_run_was_made(refresh):
    manifest = refresh["run_manifest"]
    assert manifest["run_id"] == refresh.run_id
    assert manifest["format_version"] == 2
    assert manifest["book_path"] == "books/motor.csv"
    assert manifest["book_fingerprint"] == refresh["book_fingerprint"]
    assert manifest["settings"]["book"]["target"] == "amount"
    assert manifest["packages"]["numpy"] == np.__version__


def test_row_is_the_position_in_the_raw_book(fresh):
    book = fresh.read()
    book.loc[[0, 7], "amount"] = np.nan
    book.to_csv(fresh.root / "books/motor.csv", index=False)
    output = fresh.command(f"run --env mybook --params {QUICK}")
    run = fresh.latest()
    assert run["excluded_rows"]["row"].tolist() == [0, 7]
    assert "4,000 rows, 2 excluded" in output
    intervals = run["intervals"]
    assert intervals["y"].tolist() == book["amount"][intervals["row"]].tolist()
    assert intervals["point"].tolist() == book["price_v7"][intervals["row"]].tolist()


def test_every_method_covers_the_test_rows_as_the_summary_says(refresh):
    rows = refresh["intervals"]
    coverage = rows["y"].between(rows["lower"], rows["upper"]).groupby(rows["method"]).mean()
    summary = refresh["cvi_summary"].set_index("method")["marginal_coverage"]
    assert set(coverage.index) == set(METHODS)
    assert coverage.to_dict() == pytest.approx(summary.to_dict())
    assert coverage.min() > 0.9 - 3 * np.sqrt(2 * 0.09 / 1_200)


def test_the_choice_stands_beside_pearson_weighted(refresh):
    table, best = refresh["chosen_vs_baseline"], refresh["selection"]["best"]
    assert table["method"].tolist() == [best, "pearson_weighted"]
    assert table["cvi"][0] < table["cvi"][1]
    assert table["least_decile_coverage"].between(0.3, 0.95).all()


def test_the_run_shows_progress_and_ends_in_plain_lines(refreshed, refresh):
    output = (refreshed.root / "output.txt").read_text("utf-8")
    assert re.search(r"\[ 1/\d+ +\d+s\] check the book", output)
    assert f"Method chosen: {refresh['selection']['best']} (" in output
    assert re.search(r"age < (29|30|31): .* short by", output)
    assert all(line in output for line in refresh.sentences)
    assert output.rstrip().endswith(f"opens run {refresh.run_id}.")


def test_the_headline_is_strict_json(refresh):
    headline = json.loads(refresh.path("headline").read_bytes(), parse_constant=pytest.fail)
    assert headline["method"] == refresh["ranking"]["predictor_name"][0]
    assert headline["baseline"]["verdict"] == "under-covered"


def test_the_demo_needs_no_settings_and_says_that_it_is_simulated(demo):
    assert "Simulated motor book: 5,000 rows" in (demo.root / "output.txt").read_text("utf-8")
    assert demo.latest()["headline"]["winners"]["models"] == ["current", "proposed"]


def test_a_refresh_reports_what_changed_on_its_environment(workspace, refresh):
    assert refresh["refresh_changes"].empty
    book = workspace.read()
    book[book["age"] < 55].to_csv(workspace.root / "books/motor.csv", index=False)
    output = workspace.command("run --env mybook --params calibration.methods=[raw]")
    run = workspace.latest()
    changes = run["refresh_changes"].set_index("measure")
    assert run.manifest["previous"] == refresh.run_id
    assert changes.loc["chosen method"].tolist()[:3] == [refresh["selection"]["best"], "raw", True]
    assert not changes.loc["level", "changed"]
    readings = run["population_stability"].set_index("variable")["reading"]
    assert (readings["age"], readings["region"]) == ("large shift", "stable")
    assert run["headline"]["changes"]["inputs"] == ["the book", "the setting calibration.methods"]
    assert "rows from 4,000 to" in output
    assert "age (large shift)" in output


def test_a_new_seed_mends_nothing_and_more_claims_are_beyond_chance(workspace):
    assert "every difference is chance" in workspace.command("run --env mybook --params seed=1")
    book = workspace.read()
    book.loc[(book["amount"] == 0) & (book.index % 3 == 0), "amount"] = book["price_v8"] * 2
    book.to_csv(workspace.root / "books/motor.csv", index=False)
    workspace.command("run --env mybook --params seed=1")
    changes = workspace.latest()["refresh_changes"].set_index("measure")
    assert changes["beyond_chance"].filter(like="frequency").item()


def test_the_gate_fails_after_everything_is_saved(fresh):
    line = f"run --env mybook --params {QUICK},fail_if_under_covered=true"
    assert "is under-covered" in fresh.command(line, status=3)
    assert fresh.latest()["headline"]["verdict"] == "under-covered"


def test_the_gate_passes_intervals_that_hold(workspace):
    workspace.command("run --env mybook --pipelines summary --params fail_if_under_covered=true")
    assert workspace.latest()["headline"]["verdict"] != "under-covered"


def test_the_users_own_intervals_are_judged_and_gated(fresh, refresh):
    book = fresh.read().assign(low=0, high=lambda book: 1.5 * book["price_v7"])
    book.to_csv(fresh.root / "books/motor.csv", index=False)
    own = "book.intervals.theirs.lower=low,book.intervals.theirs.upper=high"
    line = f"run --env mybook --params {own},calibration.methods=[cqr],fail_if_under_covered=true"
    assert re.search("verdict on .*theirs is under-covered", fresh.command(line, status=3))
    rows = book.loc[refresh["winner_map"]["row"]]
    [judged] = fresh.latest()["headline"]["own_intervals"]
    assert judged["coverage"] == pytest.approx((rows["amount"] <= rows["high"]).mean())


def test_a_catalog_entry_replaces_the_book(fresh, refresh):
    fresh.read().to_json(fresh.root / "book.json")
    fresh.configure("mybook", book_path=None)
    entry = {"type": "pandas.JSONDataset", "filepath": "book.json", "load_args": {"dtype": False}}
    fresh.write("conf/mybook/catalog.yml", {"raw_book": entry})
    fresh.command("run --env mybook --params calibration.methods=[raw]")
    expected = refresh["intervals"].query("method == 'raw'")
    assert fresh.latest()["intervals"]["upper"].tolist() == pytest.approx(list(expected["upper"]))


def test_init_drafts_an_environment_that_runs(fresh):
    assert "covermap run --env new" in fresh.command("init books/motor.csv --target amount -e new")
    fresh.command("run --env new --params calibration.methods=[raw]")
    assert fresh.latest()["headline"]["target"] == "amount"
    assert "already holds" in fresh.command("init books/motor.csv --target amount -e new", status=1)


def test_init_takes_the_setting_that_settles_a_file(fresh):
    with pd.ExcelWriter(fresh.root / "two.xlsx") as workbook:
        for year in ("2024", "2025"):
            fresh.read().head(300).to_excel(workbook, sheet_name=year, index=False)
    line = "init two.xlsx --target amount --env new"
    assert "init --help" in fresh.command(line, status=1)
    fresh.command(f"{line} --sheet 2025")
    drafted = yaml.safe_load((fresh.root / "conf/new/parameters.yml").read_text("utf-8"))
    assert drafted["book"]["reading"]["sheet"] == "2025"


def test_every_output_is_a_versioned_entry_with_a_layer(refresh):
    entries = {}
    for file in (CHECKOUT / "conf/base").glob("catalog*.yml"):
        entries |= yaml.safe_load(file.read_text("utf-8"))
    assert all(entries[name]["versioned"] for name in refresh)
    assert all(entries[name]["metadata"]["kedro-viz"]["layer"] for name in refresh)
    assert not [name for name in refresh if refresh.path(name).suffix in (".pkl", ".pickle")]


def test_kedro_run_works_in_the_checkout_without_telemetry(fresh, tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for variable in ("KEDRO_DISABLE_TELEMETRY", "DO_NOT_TRACK"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    paths = f"book_path={fresh.root / 'books/motor.csv'},data_dir={fresh.root / 'data'}"
    options = [f"--conf-source={fresh.root / 'conf'}", "--env=mybook", f"--params={paths},{QUICK}"]
    command = [sys.executable, "-m", "kedro", "run", *options]
    result = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=True)
    assert "Method chosen" in result.stdout
    assert result.stderr == ""
    assert not list(home.rglob("telemetry*")), "Kedro made an id for telemetry"


def test_a_feature_that_is_wholly_empty_does_no_harm(fresh):
    fresh.write("books/motor.csv", fresh.read().assign(region=None).to_csv(index=False))
    fresh.command(f"run --env mybook --params {QUICK}")
    assert fresh.latest()["data_quality"].set_index("column")["missing_share"]["region"] == 1
