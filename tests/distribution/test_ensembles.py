"""The flexible learners, and the parts of eta_hat that use them."""

import numpy as np
import pandas as pd
import pytest
from laws import LAWS
from sklearn.tree import ExtraTreeRegressor

from covermap import IntervalPredictor, assess_coverage, cc_select
from covermap.assessment.neighbours import PRIOR_ROWS, Neighbours
from covermap.features.encoding import as_features
from covermap.learners.ensemble import FINE, MEDIUM, fit_ensemble, has_structure
from covermap.learners.forest import _as_forest
from covermap.utils.state import from_state, to_state

RANDOM = np.random.default_rng(0)
X = as_features(pd.DataFrame(RANDOM.uniform(-1, 1, (4_000, 4))).add_prefix("x"))
RIPPLE = np.cos(5 * np.hypot(X.frame["x0"], X.frame["x1"])).to_numpy()


def test_a_stored_forest_predicts_as_scikit_learn_does():
    bins = X.bins.astype(np.float32)
    trees = [
        ExtraTreeRegressor(min_samples_leaf=3, random_state=k).fit(bins, RIPPLE) for k in range(3)
    ]
    forest = from_state(to_state(_as_forest([tree.tree_ for tree in trees])))
    np.testing.assert_allclose(
        forest.predict(X), np.mean([t.predict(bins) for t in trees], 0), atol=1e-6
    )


def test_an_ensemble_finds_a_ripple_and_nothing_in_noise():
    noise, ones = RANDOM.normal(size=len(X)), np.ones(len(X))
    ensemble, out_of_fold = fit_ensemble(X, RIPPLE + noise, ones, None, MEDIUM, 0)
    for found in (out_of_fold, ensemble.predict(X)):
        assert np.std(found - RIPPLE) < 0.45 * RIPPLE.std()
    assert fit_ensemble(X, noise, ones, None, MEDIUM, 0)[1].std() < 0.04


def test_copies_of_a_row_teach_an_ensemble_nothing_of_it():
    ids = np.repeat(np.arange(1_000), 4)
    problem = X.take(ids), RANDOM.normal(size=1_000)[ids], np.ones(len(ids))
    assert has_structure(*problem, None, FINE, 0)
    assert not has_structure(*problem, ids, FINE, 0)


def test_neighbours_leave_out_the_rows_own_cluster():
    ids, values = np.arange(len(X)) // 2, RANDOM.normal(size=len(X))
    neighbours = Neighbours(X, RIPPLE, ids, 0)
    leaves = neighbours.forest.leaves(X)
    others = (leaves == leaves[:, [7]]) & (ids != ids[7])
    expected = np.mean(others @ values / (others.sum(axis=1) + PRIOR_ROWS))
    assert neighbours.averager()(values)[7] == pytest.approx(expected, abs=1e-5)


def test_perfect_intervals_get_a_cvi_near_zero_and_plain_ones_are_bounded():
    book = LAWS["severity"](6_000, 0)
    perfect = assess_coverage(book.X, book.y, *book.central_interval(), point=book.point)
    assert (perfect.cvi < 0.01, perfect.cvi_fair < 0.01, perfect.cvi_low) == (True, True, 0)
    plain = assess_coverage(book.X, book.y, *book.scaled_interval(0), point=book.point)
    truth = np.abs(book.coverage(*book.scaled_interval(0)) - 0.9).mean()
    assert plain.cvi_low < truth < plain.cvi_high
    assert plain.cvi_fair == pytest.approx(truth, rel=0.15)


def test_a_checkerboard_does_not_escape_eta_hat():
    book = LAWS["checkerboard"](3_000, 0)
    bounds = book.scaled_interval(1)
    truth, found = (
        book.coverage(*bounds),
        assess_coverage(book.X, book.y, *bounds, point=book.point),
    )
    assert np.abs(found.eta_hat - truth).mean() < 0.5 * np.abs(truth - 0.9).mean()


def test_intervals_follow_waves_and_are_the_same_alone_stored_or_in_a_batch():
    book = LAWS["waves"](16_000, 0)
    predictor = IntervalPredictor("distributional").fit(*book.rows(slice(0, 12_000)))
    bounds = predictor.calibrate(*book.rows(slice(12_000, None))).predict(book.X, book.point)
    assert np.abs(book.coverage(bounds["lower"], bounds["upper"])[12_000:] - 0.9).mean() < 0.028
    alone = from_state(to_state(predictor)).predict(book.X[5:6], book.point[5:6])
    pd.testing.assert_frame_equal(alone, bounds[5:6], check_exact=True)


def test_the_papers_estimator_judges_the_choice_when_asked():
    book = LAWS["severity"](4_000, 0)
    rankings = [
        cc_select(
            book.X, book.y, book.point, methods=["raw", "pearson_weighted"], estimator=name
        ).ranking
        for name in ("default", "lightgbm_isotonic")
    ]
    assert [ranking["predictor_name"][0] for ranking in rankings] == ["pearson_weighted"] * 2
    assert rankings[0]["mean_cvi"][0] != rankings[1]["mean_cvi"][0]
