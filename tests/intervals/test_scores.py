import numpy as np
import pandas as pd
import pytest
from laws import LAWS
from mapie.regression import SplitConformalRegressor
from sklearn.dummy import DummyRegressor
from sklearn.metrics import mean_tweedie_deviance

from covermap import CovermapWarning, InputError, IntervalPredictor
from covermap.intervals import Policies, unsuitable_methods


def blank(n):
    return pd.DataFrame(index=range(n))


def score(method, y, mu, p):
    """The definitions, written out apart from the code under test."""
    k = 1 - p / 3
    if method == "deviance":
        pairs = zip(y, mu, strict=True)
        return np.sqrt([mean_tweedie_deviance([a], [b], power=p) for a, b in pairs])
    if method == "anscombe":
        return np.abs(y**k - mu**k) / (k * mu ** (p / 6))
    return np.abs(y - mu) / mu ** {"raw": 0, "pearson": 0.5, "pearson_weighted": p / 2}[method]


@pytest.mark.parametrize("n", [21, 99, 100, 999])
@pytest.mark.parametrize("level", [0.8, 0.9, 0.95])
def test_the_conformal_rank_agrees_with_mapie(n, level):
    X, y = np.zeros((n, 1)), np.random.default_rng(n).normal(size=n)
    zero = DummyRegressor(strategy="constant", constant=0).fit(X, y)
    theirs = SplitConformalRegressor(zero, confidence_level=level).conformalize(X, y)
    ours = IntervalPredictor("raw", alpha=1 - level).calibrate(X, y, np.zeros(n))
    expected = theirs.predict_interval(X[:1])[1][0, :, 0]
    np.testing.assert_allclose(ours.predict(X[:1], [0.0]).loc[0, ["lower", "upper"]], expected)


@pytest.mark.parametrize("power", [1, 1.01, 1.5, 1.99, 2, 2.7])
@pytest.mark.parametrize("method", ["raw", "pearson", "pearson_weighted", "deviance", "anscombe"])
def test_the_score_at_each_end_is_the_quantile(method, power):
    rng = np.random.default_rng(0)
    mu, new = rng.lognormal(3, 1, 99), np.geomspace(1e-3, 1e6, 19)
    y = mu * rng.gamma(8, 1 / 8, 99)
    q = np.sort(score(method, y, mu, power))[89]
    bounds = (
        IntervalPredictor(method, power=power).calibrate(blank(99), y, mu).predict(blank(19), new)
    )
    lower, upper = bounds["lower"].to_numpy(), bounds["upper"].to_numpy()
    np.testing.assert_allclose(score(method, upper, new, power), q, rtol=1e-7)
    np.testing.assert_allclose(score(method, lower[lower > 0], new[lower > 0], power), q, rtol=1e-7)
    assert (lower > 0).any()
    assert (score(method, lower[lower == 0], new[lower == 0], power) <= q).all()


@pytest.mark.parametrize("method", ["lw_pearson", "cqr", "distributional"])
def test_learnt_scores_invert_too(method):
    book = LAWS["severity"](4000, 0)
    X, y, point = book.rows(slice(2000, None))
    predictor = IntervalPredictor(method).fit(*book.rows(slice(2000))).calibrate(X, y, point)
    level, bounds = predictor.levels_for(y)[0], predictor.predict(X, point)
    prepared = level.method.prepare(Policies(X, point), 0.1)
    for end in (bounds["lower"].to_numpy(), bounds["upper"].to_numpy()):
        scores = level.scores(prepared, end)[end > 0]
        np.testing.assert_allclose(scores, predictor.thresholds[0], rtol=1e-6)


@pytest.mark.parametrize("method", ["raw", "pearson", "pearson_weighted", "deviance", "anscombe"])
def test_zeros_that_tie_with_the_quantile_stay_inside(method):
    for mu in (0.1, 7.3, 123.456, 1e5 / 3):
        predictor = IntervalPredictor(method).calibrate(blank(50), np.zeros(50), np.full(50, mu))
        assert predictor.predict(blank(1), [mu])["lower"][0] == 0


def test_too_few_rows_give_an_infinite_bound_and_the_number_needed():
    y = np.arange(1.0, 199)
    with pytest.warns(CovermapWarning, match="99.5% bound is infinite: it needs 199"):
        predictor = IntervalPredictor("raw", levels=[0.995]).calibrate(blank(198), y, y / 2)
    assert np.isinf(predictor.predict_levels(blank(1), [5.0])["upper"]).tolist() == [False, True]


def test_methods_that_do_not_suit_the_target_are_named_with_the_reason():
    real, costs = np.array([-1.5, 0.2, 3.0]), np.array([0, 0, 10.5])
    scaled = {"pearson", "pearson_weighted", "deviance", "anscombe", "lw_pearson"}
    assert set(unsuitable_methods(real, np.ones(3))) == scaled
    assert set(unsuitable_methods(costs, np.zeros(3))) == scaled
    assert "infinite" in unsuitable_methods(costs, np.ones(3), power=2)["deviance"]
    assert not unsuitable_methods(costs, np.ones(3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: IntervalPredictor("persons"), "Did you mean 'pearson'"),
        (lambda: setattr(IntervalPredictor(), "alpha", 0.01), "alpha cannot be changed"),
        (lambda: IntervalPredictor(seed=None), "seed must be a whole number"),
        (lambda: IntervalPredictor(alpha=90), "alpha must lie between 0 and 1"),
        (lambda: IntervalPredictor("raw", by=["age"]), "mondrian"),
        (lambda: IntervalPredictor().predict(blank(1), [1.0]), "Call calibrate"),
        (lambda: IntervalPredictor("cqr").calibrate(blank(1), [1], [1]), "Call fit"),
        (
            lambda: IntervalPredictor().calibrate(blank(2), [1, None], [1, 1]),
            "y is missing in row 1",
        ),
        (lambda: IntervalPredictor().calibrate(blank(2), [1, 1], [0, 1]), "above zero in row 0"),
        (lambda: IntervalPredictor().calibrate(blank(2), [1], [1, 1]), "y has 1 rows but X has 2"),
    ],
)
def test_misuse_is_refused_by_name(call, message):
    with pytest.raises(InputError, match=message):
        call()
