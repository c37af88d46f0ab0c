import numpy as np
import pandas as pd
import pytest

import covermap
from covermap import review_prices
from covermap.models.simulator import SIMULATED_FEATURES, simulate_book


def test_a_cheap_group_is_named_with_its_cost(motor):
    book = motor(80_000)
    price, diesel = book.cheap_for("fuel == 'diesel'"), (book.X.fuel == "diesel").to_numpy()
    review = review_prices(book.X, book.y, {"current": price, "proposed": book.mean})
    short = review.segments.query("side == 'short'").iloc[0]
    assert (short.model, short.rule, short.n) == ("current", "fuel = diesel", diesel.sum())
    assert short.ae_low < book.mean[diesel].sum() / price[diesel].sum() < short.ae_high
    assert short.shortfall_low < (book.mean - price)[diesel].sum() < short.shortfall_high
    assert short.as_priced_ae == pytest.approx(book.y[diesel].sum() / price[diesel].sum())
    assert (short.rival, short.rival_ae) == ("proposed", pytest.approx(1, abs=0.05))
    assert review.decision["shortfall"] == {
        "current": pytest.approx(short.shortfall),
        "proposed": 0,
    }
    assert f"fuel = diesel: {short.actual_over_expected:.2f} [" in repr(review)


def test_a_small_pocket_of_two_conditions_is_named(motor):
    book = motor(80_000)
    price = book.cheap_for("age < 30 and body == 'van'", 0.5)
    rules = review_prices(book.X, book.y, {"current": price}).segments.query("side == 'short'").rule
    assert "age <" in rules.iloc[0]
    assert "body = van" in rules.iloc[0]


@pytest.mark.parametrize(
    ("n", "options", "level"),
    [(600, {}, 1), (4000, {"spread": 2.0}, 1), (4000, {}, 0.5), (20_000, {"trucks": 12}, 1)],
    ids=["small", "heavy tail", "wrong level alone", "the cap falls on one group"],
)
def test_a_right_shape_seldom_has_a_segment(motor, n, options, level):
    books = (motor(n, seed, **options) for seed in range(60))
    alarms = [len(review_prices(b.X, b.y, {"a": level * b.mean}).segments) > 0 for b in books]
    assert np.mean(alarms) <= 0.05


def test_copies_of_a_policy_count_once(motor):
    ids, alarms = np.repeat(np.arange(1500), 8), []
    for seed in range(30):
        book = motor(1500, seed)
        review = review_prices(book.X.iloc[ids], book.y[ids], {"a": book.mean[ids]}, groups=ids)
        alarms.append(len(review.segments) > 0)
    assert np.mean(alarms) <= 0.05


def test_the_mispricing_stated_as_detectable_is_found_about_four_times_in_five(motor):
    found = []
    for seed in range(40):
        book = motor(15_000, seed)
        gap = review_prices(book.X, book.y, {"a": book.mean}).decision["detectable"]["a"]
        group = (book.X.value > book.X.value.quantile(0.8)).to_numpy()
        price = book.mean * np.where(group, 1 - gap, 1)
        found.append(
            review_prices(book.X, book.y, {"a": price}).segments.rule.str.contains("value").any()
        )
    assert 0.65 <= np.mean(found) <= 0.97


def test_a_signed_target_is_reviewed_in_amounts():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(size=(5000, 3))).add_prefix("x")
    y = 0.5 * (X.x1 > 0.7) + rng.normal(size=len(X))
    review = review_prices(X, y, {"a": X.x0 / 100 - 0.005})
    short = review.segments.iloc[0]
    assert short.rule.startswith("x1 >= 0.")
    assert short.shortfall == pytest.approx(0.35 * short.n, rel=0.2)
    assert review.levels.rebase.item()


def test_a_group_column_is_searched_too(motor):
    book = motor(40_000)
    price = book.cheap_for("fuel == 'diesel'", 0.6)
    review = review_prices(book.X[["age"]], book.y, {"a": price}, by=book.X[["fuel"]])
    assert review.segments.rule.iloc[0] == "fuel = diesel"


def test_both_sides_of_a_missing_interaction_are_named():
    book = simulate_book(seed=1).table.query("age >= 26")
    prices = {"current": book["current_tariff"]}
    found = covermap.review_prices(book[SIMULATED_FEATURES], book["claim_cost"], prices).segments
    corners = found[found["rule"].str.contains("area = .* vehicle_group")]
    assert set(corners["side"]) == {"short", "dear"}
