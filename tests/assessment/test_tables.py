import numpy as np
import pandas as pd
import pytest
from laws import LAWS
from mapie.metrics.regression import regression_mwi_score
from scipy.stats import binomtest

from covermap.assessment import coverage_tables, interval_summary

BOOK = LAWS["motor"](3000, 0)
LOWER, UPPER = BOOK.scaled_interval(0)
COVERED = (BOOK.y >= LOWER) & (BOOK.y <= UPPER)


def tables(X=BOOK.X, **options):
    found = coverage_tables(X, BOOK.y, LOWER, UPPER, point=BOOK.point, **options)
    return found.set_index(["variable", "level"]).sort_index()


def test_a_row_matches_a_count_by_hand_and_scipys_bounds():
    men, exposure = (BOOK.X["male"] == 1).to_numpy(), BOOK.X["exposure"].to_numpy()
    row = tables(exposure=exposure).loc["male", "1"]
    bounds = binomtest(COVERED[men].sum(), men.sum()).proportion_ci()
    assert (row["n"], row["coverage"]) == (men.sum(), COVERED[men].mean())
    assert (row["coverage_low"], row["coverage_high"]) == pytest.approx(tuple(bounds))
    assert row["miss_below"] == np.mean((BOOK.y < LOWER)[men]) > 0
    assert row["coverage_by_exposure"] == pytest.approx(np.average(COVERED, None, men * exposure))


def test_every_table_holds_every_row_once():
    rare = np.arange(3000) < 5
    X = BOOK.X.assign(rare=rare, age=BOOK.X["age"].mask(rare), many=np.arange(3000).astype(str))
    found = tables(X, by=pd.DataFrame({"broker": np.where(rare, None, "(other)")}))
    assert (found.groupby("variable")["n"].sum() == 3000).all()
    assert found.loc["rare", "n"].to_dict() == {"False": 2995, "True": 5}
    assert found.loc[[("age", "(missing)"), ("broker", "(missing)")], "n"].tolist() == [5, 5]
    assert len(found.loc["prediction"]) == 10
    assert found.loc[("outcome", "claim"), "coverage"] == COVERED[BOOK.y > 0].mean()


def test_the_interval_score_agrees_with_mapie():
    expected = regression_mwi_score(BOOK.y, np.c_[LOWER, UPPER][:, :, None], 0.9)
    assert interval_summary(BOOK.y, LOWER, UPPER)["interval_score"] == pytest.approx(expected)


def test_a_large_fleet_without_a_miss_still_counts_as_one():
    ids = np.r_[np.repeat(np.arange(1000), 2), np.full(2000, np.flatnonzero(COVERED)[0])]
    assert interval_summary(BOOK.y[ids], LOWER[ids], UPPER[ids], groups=ids)["coverage_low"] < 0.6


def test_copies_of_a_policy_do_not_narrow_the_bounds():
    ids = np.repeat(np.arange(3000), 4)
    once = interval_summary(BOOK.y, LOWER, UPPER)
    copied = interval_summary(BOOK.y[ids], LOWER[ids], UPPER[ids], groups=ids)
    assert copied["coverage_low"] == pytest.approx(once["coverage_low"], abs=1e-5)
