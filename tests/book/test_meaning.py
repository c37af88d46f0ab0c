"""Rates and totals, and answers that leak into the question."""

import numpy as np
import pandas as pd
import pytest
import yaml
from books import MOTOR_ROLES, motor
from sklearn.ensemble import RandomForestRegressor

from covermap.book import (
    BookSettings,
    SplitSettings,
    clean_book,
    detect_drift,
    draft_environment,
    fit_base_models,
    rows_of,
    split_book,
)
from covermap.book.seen_outcomes import has_seen_outcomes
from covermap.utils.errors import InputError

BOOK = motor(8_000, frequency=0.3)


def cleaned(book, split=None, **roles):
    return clean_book(book, BookSettings(**MOTOR_ROLES | roles), split)


def drafted(book, target, tmp_path):
    book.to_csv(tmp_path / "book.csv", index=False)
    return yaml.safe_load(draft_environment(tmp_path / "book.csv", target).parameters_text)["book"]


@pytest.mark.parametrize(
    ("total", "exposure"), [("amount", "expo"), ("claims", "expo"), ("amount", "claims")]
)
def test_a_rate_is_refused_until_it_is_named_and_then_gives_the_totals(total, exposure):
    book = BOOK[BOOK[exposure] > 0].eval(f"rate = {total} / {exposure}").round({"rate": 5})
    with pytest.raises(InputError, match="target_basis"):
        cleaned(book, target="rate", exposure=exposure)
    found = cleaned(book, target="rate", exposure=exposure, target_basis="rate")
    np.testing.assert_allclose(found.table["y"], book[total], atol=1e-4)
    assert found.schema.kind == cleaned(book, target=total, exposure=exposure).schema.kind
    with pytest.raises(InputError, match="grows with"):
        cleaned(book, target=total, exposure=exposure, target_basis="rate")


@pytest.mark.parametrize("n", [300, 2_000, 30_000])
def test_totals_that_grow_slowly_are_not_refused(n):
    for seed in range(10):
        random, book = np.random.default_rng(seed), motor(n, seed)
        amount = random.poisson(0.15 * book["expo"] ** 0.4) * random.lognormal(7, 1.3, n)
        assert cleaned(book.assign(amount=amount)).notes == []


def test_a_run_on_rates_is_the_run_on_totals_per_unit_of_exposure(fresh, refresh):
    book = fresh.read()
    book[["amount", "price_v7", "price_v8"]] = book[["amount", "price_v7", "price_v8"]].div(
        book["expo"], axis=0
    )
    book.to_csv(fresh.root / "books/motor.csv", index=False)
    fresh.command("run --env mybook --params book.target_basis=rate")
    fresh.command("run --env mybook --pipelines quote --params quotes_path=books/motor.csv")
    rates, totals = fresh.latest()["intervals"], refresh["intervals"]
    exposure = book["expo"].to_numpy()[rates["row"]]
    plain = rates["method"] == "pearson"
    np.testing.assert_allclose((rates["upper"] * exposure)[plain], totals["upper"][plain])
    np.testing.assert_allclose(rates["y"], book["amount"][rates["row"]])
    np.testing.assert_allclose(fresh.latest(kind="quote")["quotes"]["point"], book["price_v7"])


def test_the_draft_reads_the_basis_and_gives_claim_sizes_no_exposure(tmp_path):
    book = BOOK[["age", "region", "expo", "amount"]]
    assert "exposure" not in drafted(book.query("amount > 0"), "amount", tmp_path)
    assert (
        drafted(book.eval("amount = amount / expo"), "amount", tmp_path)["target_basis"] == "rate"
    )


@pytest.mark.parametrize(
    ("name", "unit"), [("Exp_weights", 1), ("Exppdays", 365), ("duration", 12)]
)
def test_the_draft_knows_exposures_years_births_and_perils(name, unit, tmp_path):
    book = BOOK[["age", "region", "amount"]].assign(**{name: BOOK["expo"] * unit})
    book["BIRTH"] = pd.Timestamp("2020-01-01") - pd.to_timedelta(book["age"] * 365, "D")
    book["fire"] = book["amount"].where(book.index % 40 == 0, 0)
    book["Year"], book["experience"] = 2003 + book.index % 2, book["age"] - 17
    draft = drafted(book, "amount", tmp_path)
    assert (draft["date"], draft["exposure"]) == ("Year", name)
    assert draft["features"] == ["age", "region", "experience"]


def test_columns_that_add_up_to_the_outcome_are_refused():
    claims = BOOK.query("amount > 0")
    paid = claims["amount"] * np.random.default_rng(0).uniform(0.1, 0.9, len(claims))
    with pytest.raises(InputError, match="part of the outcome"):
        cleaned(
            claims.assign(paid=paid, reserve=claims["amount"] - paid),
            features=["age", "paid", "reserve"],
            exposure=None,
        )


def has_seen(book, point):
    found = cleaned(book.assign(model=point), predictions={"m": "model"}, prediction_basis="total")
    return has_seen_outcomes(rows_of(found.table), "m", found.schema.kind)


@pytest.mark.parametrize("leaf", [1, 20])
def test_predictions_that_have_seen_their_outcomes_are_told_from_those_that_have_not(leaf):
    X = pd.get_dummies(BOOK[[*MOTOR_ROLES["features"], "expo"]])
    forest = RandomForestRegressor(20, min_samples_leaf=leaf, random_state=0)
    point = forest.fit(X[:4000], BOOK["amount"][:4000]).predict(X) + 1
    assert has_seen(BOOK[:4000], point[:4000])
    assert not has_seen(BOOK[4000:], point[4000:])


@pytest.mark.parametrize("damping", [1, 0.6])
def test_a_sharp_model_that_knows_more_than_the_features_passes(damping):
    random = np.random.default_rng(0)
    mean = BOOK["price"] * random.lognormal(0, 1.5, len(BOOK))
    point = mean**damping * mean.mean() / np.mean(mean**damping)
    for y in (
        mean * random.lognormal(0, 0.03, len(BOOK)),
        random.gamma(random.poisson(mean / 900), 900),
    ):
        assert not has_seen(BOOK.assign(amount=y), point)


@pytest.mark.parametrize("target", ["amount", "claims"])
def test_copies_made_by_a_join_stay_in_one_part(target):
    source = np.repeat(np.arange(2_000), np.random.default_rng(0).integers(1, 5, 2_000))
    book = BOOK.assign(value=np.arange(len(BOOK)) % 997).iloc[source]
    found = cleaned(book, target=target, features=["age", "region", "value"])
    assert "repeat another" in found.notes[0]
    assert split_book(found.table).table.groupby(source)["part"].nunique().max() == 1


@pytest.mark.parametrize("target", ["amount", "claims", "rounded"])
@pytest.mark.parametrize("features", [["region"], ["age", "region", "vehicle"]])
def test_rows_alike_by_chance_are_no_copies(target, features):
    book = BOOK.assign(rounded=BOOK["amount"].round(-2))
    assert "cluster" not in cleaned(book, target=target, features=features, exposure=None).table


@pytest.mark.parametrize("placeholder", ["unknown", "TBC", "0", "999999", "-"])
def test_a_placeholder_is_no_id(placeholder):
    book = BOOK.assign(policy=BOOK["policy"].mask(BOOK["age"] < 30, placeholder))
    assert "cluster" not in cleaned(book, id="policy").table


def test_an_id_on_much_of_the_book_must_be_vouched_for():
    book = BOOK.assign(policy=BOOK["policy"].mask(BOOK["age"] < 30, "walk-in"))
    with pytest.raises(InputError, match="'walk-in'"):
        cleaned(book, id="policy")
    assert "cluster" in cleaned(book, id="policy", vouched_for=["policy"]).table


@pytest.mark.parametrize(
    ("first", "split"),
    [
        (2016, {"calibration_from": "2019-01-01", "test_from": "2020-01-01"}),
        (2019, {"method": "out_of_time"}),
        (2019, {"column": "part"}),
    ],
)
def test_a_renewing_book_is_split_by_each_rows_own_date(first, split):
    """Claimants lapse more often, and nothing drifts."""
    random, stays, years = np.random.default_rng(0), np.ones(6_000, bool), []
    for year in range(first, 2021):
        amount = random.gamma(2 * random.poisson(0.2, len(stays)), 500)
        rows = {
            "id": range(len(stays)),
            "year": year,
            "age": np.arange(len(stays)) % 60,
            "amount": amount,
        }
        years.append(pd.DataFrame(rows).assign(part="test" if year == 2020 else "train")[stays])
        stays = stays & (random.random(len(stays)) > np.where(amount > 0, 0.3, 0.05))
    book, settings = pd.concat(years, ignore_index=True), SplitSettings(**split)
    found = cleaned(book, settings, features=["age"], exposure=None, id="id", date="year")
    table = fit_base_models(split_book(found.table, settings).table, found.schema).table
    assert (table["part"] == "test").equals(book["year"] == 2020)
    assert rows_of(table, "training").y.mean() == pytest.approx(200, rel=0.1)
    assert not detect_drift(table).in_doubt


def test_a_join_that_adds_a_column_still_makes_copies():
    policies = BOOK[:2_000].assign(value=np.arange(2_000))
    book = pd.concat([policies.assign(driver=driver) for driver in "abc"], ignore_index=True)
    table = cleaned(book, features=["age", "region", "value", "driver"]).table
    assert table["cluster"].nunique() == 2_000


def test_a_tariff_that_damps_a_hidden_factor_passes():
    random, book = np.random.default_rng(0), motor(20_000)
    hidden = random.lognormal(0, 0.6, len(book))
    y = random.gamma(1.5 * random.poisson(book["price"] * hidden / 1_500), 1_000)
    assert not has_seen(book.assign(amount=y), book["price"] * hidden**0.5)


def test_the_name_of_a_rate_needs_its_basis_where_the_rows_cannot_tell():
    book = motor(150).eval("pure_premium = amount / expo")
    with pytest.raises(InputError, match="target_basis"):
        cleaned(book, target="pure_premium")
