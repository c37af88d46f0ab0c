import numpy as np
import pytest

from covermap import InputError, compare_models, review_prices
from covermap.stats.gains import Gains


def review(book, current, proposed, **options):
    return review_prices(book.X, book.y, {"current": current, "proposed": proposed}, **options)


def test_a_better_model_is_adopted_and_a_worse_one_is_not(motor):
    book = motor(60_000)
    cheap = book.cheap_for("age < 30", 0.6)
    found = review(book, cheap, book.mean)
    assert found.advice == "adopt"
    assert found.decision["gaps"]["deviance_gap_high"] < 0 < found.decision["gaps"]["gini_gap_low"]
    truly_removed = np.maximum(book.mean - cheap, 0).sum()
    assert found.decision["mispricing_removed"] == pytest.approx(truly_removed, rel=0.3)
    assert found.dislocation.change.sum() == pytest.approx(0, abs=1e-3)
    up = found.dislocation.set_index("move").loc["up over 20%"]
    assert up.n == (book.X.age < 30).sum()
    assert up.proposal_low < 1 < up.proposal_high < up.champion_low
    assert review(book, book.mean, cheap).advice == "keep"


@pytest.mark.parametrize(("current", "proposed"), [(1, 0.5), (1.6, 1), (0.5, 1)])
def test_a_model_that_differs_in_level_alone_is_told_to_rebase(motor, current, proposed):
    book = motor(40_000)
    models = {"current": current * book.mean, "proposed": np.round(proposed * book.mean, 2)}
    found = review_prices(book.X, book.y, models)
    assert found.advice == "keep"
    assert found.levels.rebase.tolist() == [current != 1, proposed != 1]
    assert "rebase it" in repr(found)
    winners = compare_models(book.X, book.y, models, loss="tweedie", localiser="knn", k=1)
    assert (winners.predict(book.X, models).routed_model == "current").all()


def test_noise_on_a_better_level_brings_no_switch(motor):
    for seed in range(10):
        book = motor(10_000, seed)
        noisy = book.mean * np.random.default_rng(seed).lognormal(0, 0.1, len(book.y))
        found = review(book, 1.6 * book.mean, noisy)
        assert found.advice in ("keep", "cannot tell")
        assert not found.decision["routes"]


def test_models_with_independent_errors_are_blended(motor):
    book, rng = motor(60_000), np.random.default_rng(1)
    found = review(book, *(book.mean * rng.lognormal(0, 0.4, (2, len(book.y)))))
    assert found.advice == "blend"
    assert found.decision["blend_weight"] == pytest.approx(0.5, abs=0.11)


def test_each_model_is_routed_to_where_it_is_right(motor):
    book = motor(60_000)
    diesel = (book.X.fuel == "diesel").to_numpy()
    noise = np.random.default_rng(1).lognormal(-0.18, 0.6, len(diesel))
    found = review(
        book, book.mean * np.where(diesel, noise, 1), book.mean * np.where(diesel, 1, noise)
    )
    assert found.advice == "route"
    assert found.decision["routes"] == [{"rule": "fuel = diesel", "model": "proposed"}]


def test_equally_good_models_seldom_bring_an_adoption(motor):
    advice = []
    for seed in range(100):
        book = motor(2000, seed)
        noise = np.random.default_rng(seed).lognormal(0, 0.1, (2, len(book.y)))
        advice.append(review(book, *(book.mean * noise)).advice)
    assert advice.count("cannot tell") >= 90
    assert advice.count("adopt") <= 5


def test_too_few_rows_say_what_to_use_and_how_many_would_decide(motor):
    book = motor(1500, seed=2)
    decision = review(book, book.cheap_for("age < 30"), book.mean).decision
    assert (decision["advice"], decision["use_meanwhile"]) == ("cannot tell", "current")
    assert 3000 <= decision["rows_to_decide"] <= 150_000


def test_the_best_of_several_challengers_is_advised(motor):
    book = motor(60_000)
    prices = {str(f): book.cheap_for("fuel == 'diesel'", f) for f in (0.6, 0.4, 1.0, 0.7)}
    decision = review_prices(book.X, book.y, prices).decision
    assert (decision["advice"], decision["challenger"]) == ("adopt", "1.0")


def test_neither_the_seed_nor_the_unit_of_money_changes_the_review(motor):
    book = motor(20_000)
    models = {"a": book.cheap_for("fuel == 'diesel'", 0.6), "b": book.mean}
    first = review_prices(book.X, book.y, models)
    other = review_prices(book.X, 1000 * book.y, {m: 1000 * p for m, p in models.items()}, seed=7)
    assert other.advice == first.advice
    assert other.segments.rule.tolist() == first.segments.rule.tolist()
    assert other.tables.rebased_high.to_numpy() == pytest.approx(first.tables.rebased_high)


def test_a_book_without_claims_decides_nothing(motor):
    book = motor(300)
    found = review_prices(book.X, 0 * book.y, {"a": book.mean, "b": book.cheap_for("age < 30")})
    assert found.advice == "cannot tell"
    assert found.segments.empty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cap": -1}, "cap is an amount"),
        ({"exposure": np.zeros(300)}, "exposure is not above zero"),
    ],
)
def test_bad_input_is_named(motor, options, message):
    book = motor(300)
    with pytest.raises(InputError, match=message):
        review_prices(book.X, book.y, {"a": book.mean}, **options)


def test_prices_that_do_not_differ_have_a_gap_of_exactly_zero():
    """As where the best blend is the champion itself."""
    same = Gains(gain=np.zeros(50), variance=np.zeros(50), clusters=None)
    gap = same.gap(50)
    assert (gap.low, gap.mean, gap.high) == (0, 0, 0)
    assert same.p_value == 0.5
