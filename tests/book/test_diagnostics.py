import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from sklearn.metrics import roc_auc_score

from covermap.book import detect_drift, model_diagnostics, population_profile, population_stability
from covermap.stats.gini import gini

PRICED = {"predictions": {"current": "price"}}


def prepared(seed, n=2_000, copies=1, inflation=1.0):
    """An out-of-time book in which each policy stands `copies` times."""
    random = np.random.default_rng(seed)
    age, later = random.integers(18, 80, n), np.arange(n) >= n // 2
    point = 2_000 / age
    table = pd.DataFrame(
        {
            "y": random.gamma(2 * random.poisson(0.5, n), point) * np.where(later, inflation, 1),
            "date": np.datetime64("2024-01-01") + np.arange(n).astype("timedelta64[D]"),
            "part": np.where(later, "test", "calibration"),
            "cluster": np.arange(n),
            "x:age": age.astype(float),
            "x:sex": pd.Categorical(random.choice(["f", "m"], n)),
            "prediction:true": point,
        }
    )
    return pd.concat([table] * copies, ignore_index=True).reset_index(names="row")


def test_gini_agrees_with_the_area_under_the_roc_curve():
    random = np.random.default_rng(0)
    point = random.integers(1, 9, 5_000) / 10
    y = (random.random(5_000) < point).astype(float)
    expected = (2 * roc_auc_score(y, point) - 1) * (1 - y.mean())
    assert gini(y, point, np.ones(5_000)) == pytest.approx(expected)


def test_a_flat_rate_has_one_band_and_no_gini_whatever_the_exposure(book, prepare):
    _, table, _ = prepare(book.assign(price=book["exposure"] * 777.7), **PRICED)
    found, test = model_diagnostics(table), table[table["part"] == "test"]
    assert len(found.lift) == 1
    assert found.summary["gini"][0] == pytest.approx(0)
    ratio = test["y"].sum() / test["prediction:current"].sum()
    assert found.summary["actual_over_expected"][0] == pytest.approx(ratio)


def test_lift_bands_hold_equal_exposure_in_order_of_rate(make_book, prepare):
    lift = model_diagnostics(prepare(make_book(6_000), **PRICED)[1]).lift
    np.testing.assert_allclose(lift["exposure"] / lift["exposure"].sum(), 0.1, atol=0.015)
    assert lift["expected_rate"].is_monotonic_increasing
    assert lift["n"].sum() == 1_800


def test_bounds_cover_and_false_drift_is_rare_when_policies_repeat():
    books = [prepared(seed, copies=3) for seed in range(100)]
    summaries = pd.concat(model_diagnostics(book).summary for book in books)
    assert 0.89 <= np.mean((summaries["ae_low"] < 1) & (summaries["ae_high"] > 1)) < 1
    assert sum(detect_drift(book).in_doubt for book in books) <= 9


def test_claims_inflation_is_found_and_the_test_agrees_with_scipy():
    book = prepared(0, inflation=1.6)
    drift = detect_drift(book)
    assert list(drift.table["variable"][drift.table["drifted"]]) == ["outcome against prediction"]
    assert "in doubt" in drift.sentence
    reference = chi2_contingency(pd.crosstab(book["x:sex"], book["part"]), correction=False)
    assert drift.table.set_index("variable")["p_value"]["sex"] == pytest.approx(reference.pvalue)


def test_a_random_split_does_not_hide_drift():
    book = prepared(0, inflation=1.6).assign(part=["calibration", "test"] * 1_000)
    assert detect_drift(book).in_doubt
    undated = detect_drift(book.drop(columns="date"))
    assert not undated.in_doubt
    assert "not tested" in undated.sentence


def test_stability_is_measured_on_the_previous_bands(tmp_path):
    before = prepared(0).assign(**{"x:sex": pd.Categorical(["f", "m"] * 1_000), "x:old": 1.0})
    now = prepared(1).assign(**{"x:sex": pd.Categorical(["f", "m", "m", "m", "m"] * 400)})
    now["x:age"], now["x:fresh"] = now["x:age"] + 15, 1.0
    population_profile(before).to_parquet(tmp_path / "profile.parquet")
    found = population_stability(pd.read_parquet(tmp_path / "profile.parquet"), now)
    found = found.set_index("variable")
    assert found["psi"]["sex"] == pytest.approx(0.3 * np.log(0.5 / 0.2) + 0.3 * np.log(0.8 / 0.5))
    readings = found["reading"][["age", "(outcome)", "fresh", "old"]]
    assert list(readings) == ["large shift", "stable", "new", "dropped"]
