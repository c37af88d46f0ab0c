import json

import numpy as np
import pandas as pd
import pytest
from laws import LAWS, planted_fault
from sklearn.metrics import brier_score_loss, log_loss

from covermap import CovermapWarning, InputError, assess_coverage
from covermap.utils.state import from_state, to_state


def assess(book, **options):
    bounds = book.scaled_interval(0)
    options = {"point": book.point} | options
    return assess_coverage(book.X, book.y, *bounds, **options), book.coverage(*bounds)


@pytest.mark.parametrize("law", ["motor", "severity", "heteroscedastic", "counts", "changing_skew"])
def test_eta_hat_is_near_the_truth_and_beats_the_papers_recipe(law):
    book = LAWS[law](5000, 0)
    (default, truth), (recipe, _) = assess(book), assess(book, estimator="lightgbm_isotonic")
    errors = [np.abs(found.eta_hat - truth).mean() for found in (default, recipe)]
    assert errors[0] < min(0.02, 0.7 * errors[1])
    assert default.cvi == pytest.approx(np.abs(truth - 0.9).mean(), abs=0.01)
    assert np.abs(assess(book, point=None)[0].eta_hat - truth).mean() < errors[1]


def test_the_parts_of_cvi_follow_their_definitions_and_add_up():
    a, _ = assess(LAWS["severity"](3000, 0), gamma=0.05)
    eta = a.eta_hat
    assert a.cvi == a.cvi_u + a.cvi_o + a.cvi_band == pytest.approx(np.abs(eta - 0.9).mean())
    assert a.pi_minus == np.mean(eta < 0.855) > 0
    assert a.cmu == pytest.approx(np.mean(0.9 - eta[eta < 0.855]))
    assert a.cvi_o == pytest.approx(np.mean(eta > 0.945) * np.mean(eta[eta > 0.945] - 0.9))


def test_ert_matches_the_losses_and_the_truth():
    book = LAWS["severity"](8000, 0)
    (a, truth), (lower, upper) = assess(book), book.scaled_interval(0)
    z, flat = (lower <= book.y) & (book.y <= upper), np.full(8000, 0.9)
    ert = a.ert_table.set_index(["loss", "side"])
    for name, loss in (("brier", brier_score_loss), ("log", log_loss)):
        assert ert["ert"][name, "both"] == pytest.approx(loss(z, flat) - loss(z, a.eta_hat))
    assert ert["ert"]["l1", "under"] + ert["ert"]["l1", "over"] == pytest.approx(a.ert)
    assert ert["ert_low"]["l1", "both"] < np.abs(truth - 0.9).mean() < ert["ert_high"]["l1", "both"]


def test_the_floor_is_the_over_coverage_that_zeros_force():
    book = LAWS["motor"](20_000, 0)
    truth = np.maximum(book.cdf(np.zeros(20_000)) - 0.9, 0).mean()
    assert assess(book)[0].cvi_floor == pytest.approx(truth, rel=0.15)


@pytest.mark.parametrize("estimator", ["default", "lightgbm_isotonic"])
def test_no_outcome_influences_the_eta_hat_of_its_own_policy(estimator):
    book, ids = LAWS["severity"](2000, 0), np.arange(2000) // 4
    options = {"point": book.point, "groups": ids, "estimator": estimator}
    bounds, changed = book.scaled_interval(0), np.where(ids == 7, 50 * book.y, book.y)
    before, after = (assess_coverage(book.X, y, *bounds, **options) for y in (book.y, changed))
    np.testing.assert_array_equal(before.eta_hat[ids == 7], after.eta_hat[ids == 7])
    assert (before.eta_hat != after.eta_hat).any()


def test_the_misses_correct_a_law_that_cannot_be_right():
    """Half of one region's claims sit at a limit, which the upper bound just holds."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"region": rng.choice(["a", "b", "c"], 6000)})
    y = np.where((X["region"] == "a") & (rng.random(6000) < 0.5), 3.0, rng.lognormal(0, 1, 6000))
    a = assess_coverage(X, y, np.zeros(6000), np.full(6000, 3.0))
    by_region = pd.Series(a.eta_hat).groupby(X["region"]).mean()
    np.testing.assert_allclose(by_region, [0.932, 0.864, 0.864], atol=0.02)


@pytest.mark.parametrize(
    ("lower", "upper", "eta", "verdict"),
    [
        (-1e6, 1e6, 1, "no material under-coverage found"),
        (-np.inf, np.inf, 1, "no material under-coverage found"),
        (50, 60, 0, "under-covered"),
        (-np.inf, 0, 0.5, "under-covered"),
    ],
)
def test_extreme_bounds(lower, upper, eta, verdict):
    case = planted_fault(1000, 0, 0.9)[0]
    a = assess_coverage(case["X"], case["y"], np.full(1000, lower), np.full(1000, upper))
    assert a.eta_hat.mean() == pytest.approx(eta, abs=0.03)
    assert a.cvi == pytest.approx(abs(eta - 0.9), abs=0.03)
    assert (a.verdict, a.flagged.mean()) == (verdict, verdict == "under-covered")
    assert a.summary()["p_value"] < 1e-6


@pytest.mark.parametrize("kind", ["constant", "many levels", "no columns", "all missing"])
def test_features_that_say_nothing_give_a_flat_eta_hat(kind):
    case, levels = planted_fault(3000, 0, 0.9)[0], np.arange(3000) % 600
    columns = {"constant": 1, "many levels": levels.astype(str), "all missing": np.nan}
    X = pd.DataFrame({"f": columns[kind]} if kind in columns else {}, index=range(3000))
    a = assess_coverage(**case | {"X": X})
    assert a.eta_hat.std() < 0.01
    assert a.verdict == "no material under-coverage found"
    assert len(a.tables) > 0
    assert len(a.drivers) == X.shape[1]


def test_a_missing_outcome_is_no_miss():
    case = planted_fault(2000, 0, 0.9)[0]
    case["y"][::2] = np.nan
    with pytest.warns(CovermapWarning, match="y is missing in rows 0, 2"):
        a = assess_coverage(**case)
    assert (a.n, a.marginal_coverage) == (1000, np.mean(np.abs(case["y"][1::2]) <= 1))
    assert np.abs(a.eta_hat - 0.9).mean() < 0.03


def test_the_stored_model_speaks_for_new_policies():
    a = assess_coverage(**planted_fault(10_000, 0, 0.6)[0])
    model = from_state(json.loads(json.dumps(to_state(a.model), allow_nan=False)))
    new, young_men = planted_fault(1000, 1, 0.6)
    found = model.predict(new["X"], new["lower"], new["upper"])
    np.testing.assert_array_equal(found["under_covered"], young_men)
    assert found["eta_hat"][young_men].mean() == pytest.approx(0.6, abs=0.05)
    assert set(found["segment"].dropna()) == {"age < 27 and male = 1"}
    assert set(a.drivers["feature"][:2]) == {"age", "male"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lower": np.full(100, 2.0)}, "lower is above upper in rows 0, 1"),
        ({"upper": np.full(100, np.nan)}, "upper is missing"),
        ({"y": np.full(100, np.nan)}, "No row has an outcome"),
        ({"groups": np.arange(100) % 3}, "groups is for policy ids"),
        ({"estimator": "lightgbm"}, "Did you mean 'lightgbm_isotonic'"),
        ({"alpha": 0}, "alpha must lie"),
    ],
)
def test_bad_input_is_refused_by_name(change, message):
    with pytest.raises(InputError, match=message):
        assess_coverage(**planted_fault(100, 0, 0.9)[0] | change)
