import json

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.linear_model import TweedieRegressor

from covermap.book import refit_base_models, rows_of
from covermap.features.encoding import as_features
from covermap.learners.glm import fit_glm
from covermap.utils.state import from_state, to_state

LAWS = {
    "cost": lambda r, mean: r.gamma(2 * r.poisson(mean), 0.5),
    "count": lambda r, mean: r.poisson(mean),
    "severity": lambda r, mean: r.gamma(2, mean / 2),
    "real": lambda r, mean: r.normal(mean, 1),
}


@pytest.mark.parametrize("kind", LAWS)
def test_both_models_find_the_true_mean(kind, make_book, prepare):
    random, raw = np.random.default_rng(1), make_book(12_000)
    rate = np.exp(1 - (raw["age"] - 18) / 40 + 0.5 * (raw["region"] == "NA"))
    mean = (rate * raw["exposure"]).to_numpy()
    raw = raw.assign(amount=LAWS[kind](random, mean), value=raw["value"].mask(raw.index < 900))
    schema, table, _ = prepare(raw)
    assert schema.kind == kind
    flat = raw["exposure"] * mean.sum() / raw["exposure"].sum()
    for point in rows_of(table).predictions.values():
        assert np.std(point - mean) < 0.35 * np.std(flat - mean)
        assert kind == "real" or point.min() > 0


@pytest.mark.parametrize("power", [0, 1, 1.5, 2])
def test_the_glm_agrees_with_scikit_learn(power):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.choice(list("pqrs"), 20_000), "b": random.integers(0, 2, 20_000)})
    X["b"] |= X["a"] == "p"
    mean = np.exp(X["a"].map({"p": -0.8, "q": 0, "r": 0.3, "s": 0.6}) + 0.5 * X["b"] - 0.4)
    y, weight = random.gamma(3, mean / 3), random.uniform(0.2, 1.8, len(X))
    design = pd.get_dummies(X, drop_first=True)
    reference = TweedieRegressor(power=power, alpha=0, solver="newton-cholesky")
    expected = reference.fit(design, y, weight).predict(design)
    features = as_features(X)
    score = fit_glm(features, y, weight, power).predict(features.bins, np.zeros(len(X)))
    np.testing.assert_allclose(np.exp(score) if power else score, expected, rtol=0.01)


def test_hundreds_of_levels_are_learnt_when_they_matter_and_ignored_when_not(make_book, prepare):
    random, raw = np.random.default_rng(0), make_book(15_000)
    useful, noise = random.integers(0, 300, (2, len(raw)))
    mean = raw["exposure"] * np.exp(random.normal(0, 0.7, 300))[useful]
    raw = raw.assign(useful=useful, noise=noise, amount=random.poisson(mean))
    _, table, _ = prepare(raw, features=["useful", "noise"], categories=["useful", "noise"])
    for point in rows_of(table).predictions.values():
        assert np.std(np.log(point / mean)) < 0.42


def test_no_prediction_has_seen_its_own_outcome_or_id(make_book, prepare):
    raw = make_book(1_500).assign(policy_id=np.arange(1_500) // 3)
    _, before, _ = prepare(raw)
    chosen = before["id"] == before["id"][before["part"] == "training"].iloc[0]
    changed = raw["amount"].mask(chosen, 9_000.0).mask(before["part"] != "training", 50.5)
    _, after, _ = prepare(raw.assign(amount=changed), kind="cost")
    for name in ("prediction:lightgbm", "prediction:glm"):
        assert after[name][chosen].equals(before[name][chosen])
        assert not after[name].equals(before[name])


def test_the_units_of_exposure_and_money_change_nothing(make_book, prepare):
    raw = make_book(3_000)
    years = rows_of(prepare(raw)[1])
    days = rows_of(prepare(raw.assign(exposure=raw["exposure"] * 365.25))[1])
    pence = rows_of(prepare(raw.assign(amount=raw["amount"] * 100))[1])
    np.testing.assert_array_equal(as_features(days.X).bins, as_features(years.X).bins)
    for name, point in years.predictions.items():
        np.testing.assert_allclose(days.predictions[name], point, rtol=1e-12)
        np.testing.assert_allclose(pence.predictions[name], 100 * point, rtol=1e-5)


def test_totals_balance_despite_large_claims_and_recoveries(make_book, prepare):
    raw = make_book(3_000)
    raw.loc[:9, "amount"], raw.loc[10:29, "amount"] = 80_000.0, -400.0
    _, table, models = prepare(raw)
    training = rows_of(table, "training")
    for point in models.predict(training.X, training.exposure).values():
        assert point.sum() == pytest.approx(training.y.sum())
        assert point.min() > 0


def test_stored_and_refitted_models_give_the_runs_predictions(book, prepare):
    schema, table, models = prepare(book)
    stored = from_state(json.loads(json.dumps(to_state(models), allow_nan=False)))
    refitted, test = refit_base_models(rows_of(table, "training"), schema), rows_of(table, "test")
    for same in (stored, refitted):
        np.testing.assert_equal(same.predict(test.X, test.exposure), test.predictions)
    with parallel_config(backend="sequential"):
        pd.testing.assert_frame_equal(prepare(book)[1], table, check_exact=True)


@pytest.mark.parametrize("claims", [3, 20])
def test_a_tiny_book_with_useless_features_still_gets_predictions(claims, make_book, prepare):
    raw = make_book(70).assign(age=np.nan, region="same", value=7, amount=0.0)
    raw.loc[: claims - 1, "amount"] = 1_000.5 + np.arange(claims)
    for point in rows_of(prepare(raw, seed=1)[1]).predictions.values():
        assert np.all(np.isfinite(point) & (point > 0))


def test_a_claim_on_a_very_short_exposure_does_not_flatten_the_glm():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.choice(["low", "high"], 5_000)})
    y, weight = LAWS["cost"](random, np.where(X["a"] == "high", 1.2, 0.8)), np.ones(5_000)
    y[:2], weight[:2], X.loc[:1, "a"] = 1, 1e-5, ["low", "high"]
    features = as_features(X)
    score = fit_glm(features, y / weight, weight, 1.5).predict(features.bins, np.zeros(5_000))
    assert np.exp(score[1] - score[0]) == pytest.approx(1.5, rel=0.1)
