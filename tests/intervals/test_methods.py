import json

import numpy as np
import pandas as pd
import pytest
from laws import LAWS

from covermap import CovermapWarning, InputError, IntervalPredictor, Method, register_method
from covermap.intervals import METHODS, Policies
from covermap.utils.state import from_state, to_state

BUILT_IN = list(METHODS)
FIT, POOL, FRESH = slice(0, 4000), slice(4000, 7000), slice(7000, None)


def calibrated(method, book, **options):
    return IntervalPredictor(method, **options).fit(*book.rows(FIT)).calibrate(*book.rows(POOL))


def true_coverage(predictor, book):
    bounds = predictor.predict(book.X, book.point)
    return book.coverage(bounds["lower"], bounds["upper"])[FRESH]


@pytest.mark.parametrize("side", ["both", "upper"])
@pytest.mark.parametrize("law", ["motor", "severity", "counts"])
@pytest.mark.parametrize("method", BUILT_IN)
@pytest.mark.filterwarnings("ignore:At 90%")
def test_coverage_holds_with_few_calibration_rows(method, law, side):
    """With 29 rows the exact coverage is 27/30; the next rank down would give 86.7%."""
    book, repeats = LAWS[law](8000, 1), 100
    predictor, hits = IntervalPredictor(method, side=side).fit(*book.rows(slice(2000))), []
    X, y, point = book.rows(slice(2000, None))
    level = predictor.levels_for(y)[0]
    prepared = level.method.prepare(Policies(X, point), 0.1)
    scores = level.scores(prepared, y)
    for rows in np.arange(6000).reshape(repeats, 60):
        known, new = rows[:29], rows[29:]
        lower, upper = level.bounds(prepared[new], level.threshold(prepared[known], scores[known]))
        assert ((lower >= 0) & (lower <= upper)).all()
        assert side == "both" or not lower.any()
        hits.append(np.mean((lower <= y[new]) & (y[new] <= upper)))
    assert np.mean(hits) > 0.9 - 3 * np.std(hits) / repeats**0.5


@pytest.mark.parametrize("share", [0.005, 0.04])
@pytest.mark.parametrize("method", BUILT_IN)
def test_recoveries_leave_the_guarantee_intact(method, share):
    book, rng = LAWS["motor"](16_000, 0), np.random.default_rng(1)
    book.y[rng.random(16_000) < share] = -250.0
    X, y, point = book.rows(FRESH)
    bounds = calibrated(method, book, alpha=0.03).predict(X, point)
    assert np.isfinite(bounds["upper"]).all()
    assert np.mean((bounds["lower"] <= y) & (y <= bounds["upper"])) > 0.958


@pytest.mark.parametrize("method", BUILT_IN)
def test_a_row_gets_one_answer_stored_or_not_and_alone_or_not(method):
    book = LAWS["two_perils"](7100, 0)
    book.X["region"] = book.X["region"].map("r{:.0f}".format).mask(book.X["ncd"] == 3)
    predictor = calibrated(method, book, levels=[0.99, 0.95])
    stored = from_state(json.loads(json.dumps(to_state(predictor), allow_nan=False)))
    X, _, point = book.rows(FRESH)
    whole = predictor.predict(X, point)
    alone = pd.concat(stored.predict(X.iloc[[i], ::-1], point[[i]]) for i in range(5))
    pd.testing.assert_frame_equal(alone, whole[:5], check_exact=True)
    upper = stored.predict_levels(X, point).pivot(index="position", columns="level", values="upper")
    np.testing.assert_array_equal(upper[0.9], whole["upper"])
    assert (upper[0.9] <= upper[0.95]).all()
    assert (upper[0.95] <= upper[0.99]).all()


@pytest.mark.parametrize("method", ["lw_pearson", "mondrian", "cqr", "distributional"])
def test_the_unit_of_exposure_changes_no_interval(method):
    years, days = LAWS["motor"](8000, 0), LAWS["motor"](8000, 0)
    days.X["exposure"] *= 365.25
    bounds = [calibrated(method, book).predict(book.X, book.point) for book in (years, days)]
    pd.testing.assert_frame_equal(*bounds, rtol=1e-5)


@pytest.mark.parametrize("law", ["severity", "heteroscedastic", "two_perils", "policy_limits"])
def test_distributional_strays_least(law):
    book = LAWS[law](10_000, 0)
    cvi = {
        method: np.abs(true_coverage(calibrated(method, book), book) - 0.9).mean()
        for method in ("raw", "mondrian", "distributional")
    }
    assert cvi["distributional"] < 0.6 * min(cvi["raw"], cvi["mondrian"])


def test_mondrian_covers_each_group_and_pools_the_unseen():
    book = LAWS["severity"](10_000, 0)
    young = (book.X["age"] < 28).to_numpy()
    book.X["band"] = np.where(young, "young", "older")
    predictor = calibrated("mondrian", book, by=["band"])
    assert true_coverage(calibrated("pearson_weighted", book), book)[young[FRESH]].mean() < 0.8
    assert true_coverage(predictor, book)[young[FRESH]].mean() == pytest.approx(0.9, abs=0.035)
    new = book.X[:2].assign(band=["unseen", None])
    pooled = calibrated("pearson_weighted", book).predict(new, book.point[:2])
    pd.testing.assert_frame_equal(predictor.predict(new, book.point[:2]), pooled)


def test_a_group_with_many_recoveries_keeps_its_guarantee():
    book = LAWS["motor"](8000, 0)
    book.X["salvage"] = np.arange(8000) % 25 == 0
    book.y[np.arange(8000) % 75 == 0] = -100.0
    bounds = calibrated("mondrian", book, by=["salvage"]).predict(book.X, book.point)
    assert (bounds["lower"] <= book.y)[book.X["salvage"]].all()


def test_a_flag_may_come_back_as_zeros_and_ones():
    book = LAWS["severity"](7100, 0)
    book.X["age"] = book.X["age"] < 28
    predictor = calibrated("distributional", book)
    both = [predictor.predict(book.X.astype({"age": kind}), book.point) for kind in (bool, int)]
    pd.testing.assert_frame_equal(*both)


def test_fitting_and_calibrating_on_the_same_rows_is_called_out():
    rows = LAWS["severity"](500, 0).rows(slice(None))
    with pytest.warns(CovermapWarning, match="guarantee is void"):
        IntervalPredictor("cqr").fit(*rows).calibrate(*rows)


def test_empty_intervals_come_with_a_level_that_would_inform():
    book = LAWS["motor"](8000, 0)
    with pytest.warns(CovermapWarning, match=r"are \[0, 0\].*A level of 90% would say more"):
        calibrated("distributional", book, alpha=0.3)


class Ratio(Method):
    def fit(self, policies, y, clusters):
        self.balance = float(y.sum() / policies.point.sum())

    def prepare(self, policies, alpha):
        return policies.point * self.balance

    def scores(self, prepared, y):
        return 1 - y / prepared, y / prepared - 1

    def bounds(self, prepared, q):
        return prepared * (1 - q), prepared * (1 + q)


@pytest.fixture
def own_methods():
    yield
    for name in set(METHODS) - set(BUILT_IN):
        del METHODS[name]


@pytest.mark.usefixtures("own_methods")
def test_a_users_method_is_calibrated_and_stored():
    register_method("ratio")(Ratio)
    book = LAWS["severity"](10_000, 0)
    stored = from_state(to_state(calibrated("ratio", book)))
    assert true_coverage(stored, book).mean() == pytest.approx(0.9, abs=0.02)
    with pytest.raises(InputError, match="exists already"):
        register_method("raw")(Ratio)


@pytest.mark.usefixtures("own_methods")
def test_an_own_method_may_be_annotated_with_names_that_are_not_imported():
    @register_method("annotated")
    class Annotated(METHODS["raw"]):
        def calibrate(self, prepared, scores, alpha, weights: ForCheckersOnly = None):  # noqa: F821
            return super().calibrate(prepared, scores, alpha, weights=weights)

    X, y, point = LAWS["severity"](500, 0).rows(slice(None))
    own, raw = (
        IntervalPredictor(name).calibrate(X, y, point, weights=point).predict(X, point)
        for name in ("annotated", "raw")
    )
    assert own.equals(raw)


@pytest.mark.usefixtures("own_methods")
def test_bounds_that_do_not_invert_the_scores_are_refused():
    @register_method("wrong")
    class Wrong(Ratio):
        def bounds(self, prepared, q):
            return super().bounds(prepared, q / 2)

    with pytest.raises(InputError, match="not the inverse"):
        calibrated("wrong", LAWS["severity"](8000, 0))
