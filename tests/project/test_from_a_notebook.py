"""`covermap.refresh`, and what else people pass from a notebook."""

import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression

import covermap


def test_refresh_gives_what_kedro_run_gives_and_can_be_quoted_from(workspace, refresh):
    book = workspace.read()
    roles = {k: v for k, v in refresh.manifest["settings"]["book"].items() if v and k != "reading"}
    roles["predictions"] = {"current": "price_v7", "proposed": "price_v8"}
    with workspace.inside():
        run = covermap.refresh(book, **roles, calibration={"levels": [0.95]})
    assert book.equals(workspace.read())
    assert (run.env, workspace.latest().run_id) == ("notebook", run.run_id)
    for name in ("intervals", "price_segments", "cvi_summary"):
        pd.testing.assert_frame_equal(run[name], refresh[name])
    workspace.command(
        f"run --pipelines quote --params refresh_id={run.run_id},quotes_path=next_month.csv"
    )
    assert workspace.latest(kind="quote").manifest["refresh"] == run.run_id


def test_refresh_explains_a_wrong_setting(fresh):
    with fresh.inside(), pytest.raises(covermap.InputError, match=r"Did you mean 'book\.exposure'"):
        covermap.refresh(fresh.read(), target="amount", features=["age"], weight="expo")


def test_a_polars_frame_keeps_its_names(refreshed):
    book = pl.from_pandas(refreshed.read())
    X, models = book["age", "region"], book["price_v7", "price_v8"]
    review = covermap.review_prices(X, book["amount"], models, by=book.select("sex"))
    assert set(review.tables["variable"]) == {"prediction", "age", "region", "sex"}
    assert review.segments["rule"].iloc[0].startswith("age <")


def test_a_model_in_place_of_its_predictions_says_what_to_pass(refreshed):
    book = refreshed.read()
    X, y = book[["age"]], book["amount"]
    with pytest.raises(covermap.InputError, match=r"pass model\.predict\(X\)"):
        covermap.IntervalPredictor().calibrate(X, y, LinearRegression().fit(X, y))


def test_refresh_wants_columns_and_not_models(fresh):
    book, models = fresh.read(), {"current": LinearRegression()}
    with fresh.inside(), pytest.raises(covermap.InputError, match="must name a column"):
        covermap.refresh(book, target="amount", features=["age"], predictions=models)
