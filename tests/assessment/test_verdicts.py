"""What a verdict promises, and what the tables call things."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from books import motor

from covermap import IntervalPredictor, assess_coverage, cc_select, compare_models
from covermap.assessment.examination import Examiner
from covermap.assessment.outcomes import Observed, Outcomes
from covermap.assessment.tables import coverage_tables
from covermap.features.encoding import as_features

pytestmark = pytest.mark.filterwarnings("ignore::covermap.CovermapWarning")


def planted(n, seed, shortfall):
    random = np.random.default_rng(seed)
    X = motor(n, seed)[["region", "vehicle", "expo"]].assign(age=random.integers(18, 78, n))
    missed = random.random(n) > np.where(X["age"] < 24, 0.9 - shortfall, 0.9 + shortfall / 9)
    return X, random.random(n) + missed


def verdicts(n, shortfall, repeats):
    for seed in range(repeats):
        X, y = planted(n, seed, shortfall)
        observed = Observed.of(y, X.index, None, None)
        examiner = Examiner.of(as_features(X), observed.clusters, seed)
        yield examiner.examine(Outcomes(observed, np.zeros(n), np.ones(n)), None, 0.1)[0]


@pytest.mark.parametrize("n", [1_200, 6_000])
def test_the_detectable_shortfall_is_detected_four_times_in_five(n):
    stated = next(verdicts(n, 0, 1)).detectable_shortfall
    assert (
        0.7
        <= np.mean([found.verdict == "under-covered" for found in verdicts(n, stated, 100)])
        <= 0.95
    )


def test_false_alarms_are_nearer_5_than_10_percent():
    """At a true rate of 10%, 500 books give over 35 alarms 99 times in 100."""
    assert sum(found.p_under < 0.05 for found in verdicts(1_000, 0, 500)) <= 35


def test_a_method_that_under_covers_the_pool_is_not_advised():
    book = motor(14_000, seed=4)
    rows = (
        book[["age", "region", "vehicle", "expo"]],
        1 * (book["claims"] > 0),
        book["price"] / 1500,
    )
    choice = cc_select(
        *(part[8000:] for part in rows), fit_data=[part[:8000] for part in rows], power=1
    )
    ranking = choice.ranking.set_index("predictor_name")
    assert ranking["pool_verdict"].iloc[0] == "under-covered"
    assert ranking["pool_verdict"][choice.best] == "no material under-coverage found"


def test_no_share_of_exposure_without_an_exposure():
    payroll = np.where(np.arange(4_000) % 10 == 0, 100.0, 1.0)
    y = np.random.default_rng(0).gamma(2, payroll)
    found = assess_coverage(pd.DataFrame({"payroll": payroll}), y, 0, 6)
    assert found.segments["description"][0].endswith("10% of the rows")
    assert found.tables["coverage_by_exposure"].isna().all()


def test_every_level_has_its_coverage_as_a_feature_and_as_a_group():
    X, y = planted(6_000, 0, 0)
    X["postcode"] = [f"Z{number % 1_100}" for number in range(len(X))]
    tables = coverage_tables(X, y, 0, 1, by=X[["postcode"]]).query("variable == 'postcode'")
    assert tables.groupby("table")["level"].nunique().to_dict() == {
        "feature": 1_100,
        "group": 1_100,
    }


def test_the_callers_kind_decides_whether_intervals_stop_at_zero():
    X, y = motor(2_000)[["age"]], np.random.default_rng(0).gamma(1, 500, 2_000)
    point = np.full(len(y), 500)
    lowest = {
        kind: IntervalPredictor("raw", kind=kind)
        .calibrate(X, y, point)
        .predict(X, point)["lower"]
        .min()
        for kind in (None, "real")
    }
    assert lowest["real"] < 0 == lowest[None]


def test_weights_count_as_that_many_rows_in_the_mean_loss():
    book = motor(6_000, frequency=0.5)
    weights, rate = np.where(book["age"] < 30, 20, 1), book["amount"] / book["expo"]
    off = np.where(book["age"] < 30, 1, 3), np.where(book["age"] < 30, 3, 1)
    models = {"young": book["annual_price"] * off[0], "old": book["annual_price"] * off[1]}
    winner = partial(compare_models, book[["age"]], rate, models, loss="tweedie")
    assert (winner().global_winner, winner(weights=weights).global_winner) == ("old", "young")
