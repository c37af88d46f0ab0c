"""Cross-fitting, in which every row teaches, calibrates and is tested; and weighted rows."""

import numpy as np
import pandas as pd
import pytest
from laws import LAWS
from mapie.regression import CrossConformalRegressor
from scipy import stats
from sklearn.dummy import DummyRegressor

from covermap import CrossFittedPredictor, IntervalPredictor


def test_new_rows_are_covered_at_the_level():
    coverages = []
    for seed in range(8):
        book = LAWS["severity"](1_500, seed)
        predictor = CrossFittedPredictor("distributional").fit(*book.rows(slice(500)))
        bounds = predictor.predict(book.X, book.point)
        coverages.append(book.coverage(bounds["lower"], bounds["upper"])[500:].mean())
    assert 0.89 <= np.mean(coverages) <= 0.925


def test_a_plain_score_agrees_with_mapies_cv_plus():
    y = np.random.default_rng(0).normal(size=300)
    X, point = pd.DataFrame({"x": np.arange(300.0)}), np.zeros(300)
    peer = CrossConformalRegressor(DummyRegressor(strategy="constant", constant=0), method="plus")
    theirs = peer.fit_conformalize(X, y).predict_interval(X)[1][:, :, 0]
    ours = CrossFittedPredictor("raw").fit(X, y, point).predict(X, point)
    np.testing.assert_allclose(ours[["lower", "upper"]], theirs)


def test_no_row_is_tested_by_an_interval_that_saw_it():
    X, y, point = LAWS["severity"](400, 0).rows(slice(None))
    changed = np.r_[50 * y[0], y[1:]]
    before, after = (
        CrossFittedPredictor("distributional").fit(X, own, point).out_of_fold(X, own, point)
        for own in (y, changed)
    )
    assert before.iloc[0].equals(after.iloc[0])
    assert not before.equals(after)


def commercial(seed, n=2_700):
    """Payrolls differ a thousandfold. Large risks average their claims out, but never wholly."""
    random = np.random.default_rng(seed)
    payroll, trade = 10 ** random.uniform(0, 3, n), random.choice(list("abc"), n)
    price = 100 * payroll * np.where(trade == "a", 2, 1)
    shape = 1 / (0.1 + 3 / payroll)
    law = stats.gamma(shape, scale=price / shape)
    book = pd.DataFrame({"payroll": payroll, "trade": trade, "price": price})
    return book.assign(cost=law.rvs(random_state=random)), law


def test_the_smallest_and_the_largest_risks_are_covered_alike():
    by_fifth = []
    for seed in range(6):
        book, law = commercial(seed)
        X, past = book[["payroll", "trade"]], book[:700]
        predictor = CrossFittedPredictor("distributional").fit(X[:700], past["cost"], past["price"])
        bounds = predictor.predict(X, book["price"])
        truth = pd.Series(law.cdf(bounds["upper"]) - law.cdf(bounds["lower"]))[700:]
        by_fifth.append(truth.groupby(pd.qcut(book["payroll"], 5)).mean())
    assert np.mean(by_fifth, axis=0) == pytest.approx(0.9, abs=0.025)


def test_a_small_refresh_tests_every_row_and_states_its_guarantee(fresh):
    fresh.write("books/motor.csv", commercial(0, 700)[0].to_csv(index=False))
    roles = {"target": "cost", "features": ["trade"], "exposure": "payroll"}
    fresh.configure("mybook", book=roles | {"predictions": {"current": "price"}})
    fresh.command("run --env mybook")
    assert fresh.latest()["intervals"]["row"].nunique() == 700
    assert "at least 80%" in fresh.latest()["validation_pack"]


def test_weights_follow_a_known_shift_in_mix():
    random = np.random.default_rng(0)
    is_wild = random.random(4_000) < 0.2
    X, point = pd.DataFrame({"wild": is_wild}), np.zeros(4_000)
    y = random.normal(0, np.where(is_wild, 5, 1))
    predictor = IntervalPredictor("raw").calibrate(X, y, point, weights=np.where(is_wild, 16, 1))
    upper = predictor.predict(X, point)["upper"].iloc[0]
    covered = 2 * stats.norm.cdf([upper / 5, upper]) - 1
    assert covered @ [0.8, 0.2] == pytest.approx(0.9, abs=0.02)
