"""The trend that is planted is the one that is found, and next year's quotes hold."""

import numpy as np
import pandas as pd
import pytest
from books import MOTOR_ROLES, motor

from covermap.features.encoding import as_features
from covermap.trend.estimation import DatedRows, estimate_trend
from covermap.utils.errors import InputError

ROLES = MOTOR_ROLES | {"id": "policy", "date": "start", "predictions": {"current": "price"}}


def dated(n, seed=0, frequency=0.0, severity=0.0, years=3):
    """A book in order of date, whose price knows nothing of the growth."""
    book, random = motor(n, seed), np.random.default_rng([seed, 1])
    t = np.linspace(0, years, n, endpoint=False)
    claims = random.poisson(book["price"] / 1_500 * (1 + frequency) ** t)
    amount = random.gamma(1.5 * claims, 1_000) * (1 + severity) ** t
    start = pd.Timestamp("2021-01-01") + pd.to_timedelta(t * 365.25, "D")
    return book.assign(amount=amount.round(2), start=start.date, t=t)


def trend_of(book, setting="auto"):
    X = as_features(book[["age", "region", "vehicle", "expo"]])
    columns = (book[name].to_numpy() for name in ("amount", "price"))
    rows = DatedRows(X, *columns, 51 + book["t"].to_numpy(), np.arange(len(book)))
    return estimate_trend(rows, "cost", setting)


@pytest.mark.parametrize(("grows", "stays"), [("frequency", "severity"), ("severity", "frequency")])
def test_frequency_and_severity_are_told_apart(grows, stays):
    found = trend_of(dated(60_000, **{grows: 0.15})).describe()
    assert found[grows]["applied"] == pytest.approx(0.15, abs=0.04)
    assert found[stays]["applied"] == 0


def test_a_steady_book_seldom_gets_a_trend():
    assert sum(trend_of(dated(6_000, seed)).is_applied for seed in range(60)) <= 3


def test_a_change_of_mix_or_a_growth_that_the_price_holds_is_no_trend():
    by_price = motor(30_000).sort_values("price").assign(t=np.linspace(0, 3, 30_000))
    priced = dated(30_000, severity=0.15)
    priced["price"] *= 1.15 ** priced["t"]
    assert not trend_of(by_price).is_applied
    assert not trend_of(priced).is_applied


def test_a_given_rate_is_applied_and_needs_dates():
    assert trend_of(dated(2_000), 0.08).describe()["applied"] == pytest.approx(0.08)
    with pytest.raises(InputError, match=r"book\.date"):
        trend_of(dated(2_000).assign(t=np.nan), 0.08)


def quoted(space, past, future, **settings):
    space.write("books/motor.csv", past.to_csv(index=False))
    space.write("new.csv", future.drop(columns="amount").to_csv(index=False))
    calibration = {"methods": ["distributional"], "levels": [0.99]}
    space.configure("mybook", **{"book": ROLES, "calibration": calibration} | settings)
    space.command("run --env mybook")
    space.command("run --env mybook --pipelines quote --params quotes_path=new.csv")
    return space.latest(kind="quote")["quotes"]


@pytest.mark.parametrize(
    ("growth", "split"),
    [({"frequency": 0.2}, {}), ({"severity": 0.2}, {"method": "out_of_time"})],
)
def test_next_years_quotes_hold(fresh, growth, split):
    book = dated(60_000, years=4, **growth)
    quotes, y = quoted(fresh, book[:45_000], book[45_000:], split=split), book["amount"][45_000:]
    assert np.mean(y.to_numpy() <= quotes["upper"]) >= 0.89
    assert np.mean(y.to_numpy() > quotes["upper_99"]) <= 0.013
    assert (quotes["point"] * quotes["trend_factor"]).sum() > 1.25 * quotes["point"].sum()
    last = fresh.latest()["period_backtest"].iloc[-1]
    assert last["coverage_with_trend"] > last["coverage_without_trend"]


def test_claims_still_coming_in_do_not_narrow_the_quotes(fresh):
    book = dated(50_000, years=4)
    past, future = book[:37_500].copy(), book[37_500:]
    past.loc[(past["t"] > 2.25) & (past.index % 3 > 0), "amount"] = 0
    quotes = quoted(fresh, past, future, split={"method": "out_of_time"})
    assert fresh.latest()["headline"]["trend"]["immature_from"].startswith("2023-0")
    assert np.mean(future["amount"].to_numpy() <= quotes["upper"]) >= 0.89
    assert np.mean(future["amount"].to_numpy() > quotes["upper_99"]) <= 0.013


def test_a_growth_that_neither_part_confirms_alone_is_applied():
    books = [dated(30_000, seed) for seed in range(6)]
    trends = [trend_of(book.assign(price=book["price"] * 0.88 ** book["t"])) for book in books]
    assert sum(trend.is_applied for trend in trends) >= 5


def test_a_low_season_is_not_taken_for_immaturity():
    for seed in range(6):
        book = dated(60_000, seed, years=2.75)
        book["amount"] *= 1 + 0.3 * np.cos(2 * np.pi * (book["t"] - 0.125))
        assert trend_of(book).immature_from == np.inf


def test_a_yearly_date_is_carried_a_whole_year():
    book = dated(5_000)
    assert trend_of(book.assign(t=book["t"] // 1)).next_year == pytest.approx(54)


def test_a_feature_that_holds_the_trend_cannot_hide_it_from_quotes(fresh):
    book = dated(60_000, years=4, severity=0.2)
    book["year"] = book["t"] // 1
    roles = ROLES | {"features": [*ROLES["features"], "year"], "predictions": {}}
    quoted(fresh, book[:45_000], book[45_000:], book=roles)
    total = fresh.latest(kind="quote")["totals"]["mean"].iloc[0]
    assert total == pytest.approx((book["price"] * 1.2 ** book["t"])[45_000:].sum(), rel=0.07)


def test_neither_growth_nor_immaturity_makes_a_new_channel_mispriced(fresh):
    book = dated(60_000, severity=0.2)
    book["channel"] = np.where((book["t"] > 1.5) & (book.index % 2 == 0), "web", "broker")
    book.loc[(book["t"] > 2.5) & (book.index % 3 > 0), "amount"] = 0
    quoted(fresh, book, book[:10], book=ROLES | {"features": [*ROLES["features"], "channel"]})
    assert fresh.latest()["price_segments"].empty
