"""A finished refresh, applied to new policies."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from covermap.project.config import ConfigLoader


def quote(space, policies=None, params="", path="new.csv"):
    if policies is not None:
        policies.to_csv(space.root / path, index=False)
    space.command(f"run --env mybook --pipelines quote --params quotes_path={path},{params}")
    return space.latest(kind="quote")["quotes"]


def test_a_test_row_is_quoted_as_the_refresh_saw_it(workspace, refresh):
    quotes = quote(workspace, workspace.read().drop(columns="amount"))
    chosen = f"method == {refresh['selection']['best']!r}"
    seen = refresh["intervals"].query(chosen).set_index("row")
    further = refresh["intervals_at_further_levels"].query(chosen).set_index("row")
    tested, ends = quotes.set_index("row").loc[seen.index], ["lower", "point", "upper"]
    assert_frame_equal(tested[ends], seen[ends], check_index_type=False)
    assert tested["upper_95"].tolist() == further["upper"].tolist()
    winners = ["realised_winner", "expected_winner", "routed_prediction"]
    assert_frame_equal(tested[winners], refresh["winner_map"].set_index("row")[winners])
    assert set(quotes["interval_model"]) == {"current"}
    assert quotes["eta_hat"].between(0.5, 1).all()
    assert not quotes["unfamiliar"].any()


@pytest.mark.parametrize("name", ["chosen_predictor", "quoting_predictor"])
def test_a_refresh_with_a_changed_fitted_object_is_not_quoted_from(workspace, name):
    file = workspace.latest().path(name)
    file.write_bytes(file.read_bytes().replace(b"1", b"2"))  # the size stays
    line = "run --env mybook --pipelines quote --params quotes_path=next_month.csv"
    assert f"The entry {name!r} of run" in workspace.command(line, status=1)


def test_quotes_are_a_run_of_their_own(workspace, refresh):
    quotes = quote(workspace, path="next_month.csv")
    assert quotes["id"].tolist() == workspace.read("next_month.csv")["policy_id"].tolist()
    assert workspace.latest(kind="quote").manifest["refresh"] == refresh.run_id
    assert workspace.latest().run_id == refresh.run_id
    listed = workspace.command("runs").splitlines()
    assert refresh["headline"]["method"] in listed[0]
    assert "Quoted 60 of 60 policies" in listed[1]


def test_a_row_gets_one_answer_in_any_batch_order_or_format(workspace):
    policies = workspace.read("next_month.csv").head(8).astype({"age": "Int64"})
    policies.loc[2, "age"] = None
    policies.loc[5, "expo"] = 0
    together = quote(workspace, policies).drop(columns="row")
    backwards = quote(workspace, policies.iloc[::-1, ::-1]).drop(columns="row")
    assert_frame_equal(backwards[::-1].reset_index(drop=True), together, check_exact=True)

    (workspace.root / "folder").mkdir()
    policies[:3].to_parquet(workspace.root / "folder/part-0.parquet")
    policies[3:].to_parquet(workspace.root / "folder/part-1.parquet")
    alone = quote(workspace, params="compute.quote_batch_rows=1", path="folder")
    assert alone["row"].tolist() == list(range(8))
    assert_frame_equal(alone.drop(columns="row"), together, check_exact=True)


def test_what_the_book_never_had_is_flagged_and_no_row_is_dropped(workspace):
    policies = workspace.read("next_month.csv").head(7)
    policies.loc[0, "region"] = "Atlantis"
    policies.loc[1, ["age", "vehicle_group"]] = 104, 99
    policies.loc[2, "sex"] = None
    policies.loc[3, "price_v8"] *= 100
    policies.loc[4, "expo"] = -1
    policies.loc[5, "price_v7"] = 0
    quotes = quote(workspace, policies)
    flagged = quotes["unfamiliar_features"].fillna("").tolist()
    assert flagged == ["region", "age, vehicle_group", "sex", "price_v8", "", "", ""]
    reasons = {4: "exposure not above zero", 5: "prediction not above zero"}
    assert quotes["not_quoted"].dropna().to_dict() == reasons
    assert quotes["upper"].isna().equals(quotes["not_quoted"].notna())


def test_quotes_say_who_is_in_an_under_covered_segment(fresh):
    fresh.command("run --env mybook --params calibration.methods=[pearson_weighted]")
    quotes, age = quote(fresh, path="next_month.csv"), fresh.read("next_month.csv")["age"]
    assert quotes["under_covered"][age < 28].all()
    assert not quotes["under_covered"][age > 32].any()
    assert quotes["coverage_segment"].notna().equals(quotes["under_covered"].astype(bool))
    assert quotes["eta_hat"][age < 28].mean() < 0.75 < 0.9 < quotes["eta_hat"][age > 32].mean()
    assert (quotes["routed_model"][age < 28] == "proposed").mean() > 0.5
    assert set(quotes["routed_model"][age > 60]) == {"current"}
    routed = np.where(quotes["routed_model"] == "proposed", "price_v8", "price_v7")
    prices = fresh.read("next_month.csv")
    assert quotes["routed_prediction"].tolist() == [prices.at[i, c] for i, c in enumerate(routed)]


def test_a_book_with_one_model_and_named_groups_is_quoted(fresh):
    book = {"target": "amount", "features": ["age"], "groups": ["region"]}
    book["predictions"] = {"only": "price_v8"}
    fresh.configure(
        "mybook", book=book, calibration={"methods": "mondrian", "mondrian_by": "region"}
    )
    fresh.command("run --env mybook")
    quotes = quote(fresh, path="next_month.csv")
    assert quotes["expected_winner"].isna().all()
    assert quotes["routed_prediction"].equals(quotes["point"])
    assert (quotes["upper"] / quotes["point"]).round(6).nunique() == 4
    fresh.read("next_month.csv").drop(columns="region").to_csv(fresh.root / "new.csv")
    output = fresh.command("run --env mybook --pipelines quote --params quotes_path=new.csv", 1)
    assert "Missing column 'region' (calibration.mondrian_by)" in output


def test_the_fitted_models_quote_too(fresh):
    roles = {"target": "amount", "features": ["age", "region"], "exposure": "expo"}
    fresh.configure("mybook", book=roles, calibration={"methods": ["pearson"]})
    fresh.command("run --env mybook")
    fresh.command("run --env mybook --pipelines quote --params quotes_path=books/motor.csv")
    seen = fresh.latest()["intervals"]
    quoted = fresh.latest(kind="quote")["quotes"].loc[seen["row"]]
    assert quoted["upper"].tolist() == pytest.approx(seen["upper"].tolist(), rel=1e-12)


def test_batches_are_read_only_as_they_are_written(refresh, refreshed):
    from covermap.book import ReadingSettings
    from covermap.pipeline_registry import register_pipelines

    read = []

    def endless():
        while True:
            read.append(1)
            yield refreshed.read("next_month.csv")

    [node] = register_pipelines()["quote"].nodes
    given = {"new_policies": endless(), "params:book.reading": ReadingSettings()}
    given["params:quote"] = ConfigLoader(str(refreshed.root / "conf")).parameters.quote
    pieces = node.run({name: given.get(name) or refresh[name] for name in node.inputs})["quotes"]
    first = pd.concat([next(pieces), next(pieces)])
    assert first["row"].tolist() == list(range(120))
    assert len(read) <= 8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda policies: policies.drop(columns="region"), "'region'"),
        (lambda policies: policies.drop(columns="price_v7"), "'price_v7'"),
        (lambda policies: policies.head(0), "no rows"),
    ],
)
def test_policies_that_cannot_be_quoted_are_an_error(workspace, change, message):
    change(workspace.read("next_month.csv")).to_csv(workspace.root / "new.csv", index=False)
    line = "run --env mybook --pipelines quote --params quotes_path=new.csv"
    assert message in workspace.command(line, status=1)
    assert not list(workspace.root.glob("data/**/quotes.parquet/*/*"))


def test_a_quote_needs_a_file_and_takes_its_level_from_the_refresh(workspace):
    line = "run --env mybook --pipelines quote"
    assert "quotes_path=FILE" in workspace.command(line, status=1)
    output = workspace.command(f"{line} --params quotes_path=next_month.csv,alpha=0.01", status=1)
    assert "alpha: 0.1 -> 0.01" in output


def test_a_zero_price_in_the_book_does_not_let_a_negative_one_be_quoted(fresh):
    book = fresh.read()
    book.loc[5, "price_v7"] = 0
    fresh.write("books/motor.csv", book.to_csv(index=False))
    fresh.command("run --env mybook --params calibration.methods=[raw]")
    quotes = quote(fresh, book.head(3).assign(price_v7=[0, -50, 100]))
    assert quotes["not_quoted"].dropna().to_dict() == {1: "prediction not above zero"}


def test_quotes_follow_the_refresh_of_the_book_that_is_named(workspace, refresh):
    line = "run --env mybook --pipelines quote --params quotes_path=next_month.csv"

    def used(params=""):
        output = workspace.command(f"{line},{params}")
        return workspace.latest(kind="quote").manifest["refresh"], output

    workspace.write("other.csv", workspace.read().head(900).to_csv(index=False))
    assert "books/motor.csv" in workspace.command(f"{line},book_path=other.csv", status=1)
    workspace.command("run --env mybook --params book_path=other.csv,calibration.methods=[raw]")
    other = workspace.latest().run_id
    assert used("book_path=./other.csv")[0] == used(f"refresh_id={other}")[0] == other
    workspace.command(f"{line},book_path=books/motor.csv,refresh_id={other}", status=1)

    (workspace.root / "books/motor.csv").rename(workspace.root / "moved.csv")
    for params in ("", "book_path=books/motor.csv", "book_path=moved.csv"):
        run_id, output = used(params)
        assert run_id == refresh.run_id
        assert "of the book books/motor.csv." in output

    workspace.configure("mybook", book_path="next_year.csv")
    run_id, output = used()
    assert run_id == other
    assert "is of the book other.csv, not of next_year.csv" in output
