import numpy as np
import pandas as pd
import pytest
from laws import LAWS

from covermap import CovermapWarning, InputError, IntervalPredictor, cc_select
from covermap.intervals import METHODS

FIT, POOL, FRESH = slice(0, 5000), slice(5000, 9000), slice(9000, None)
PLAIN = ["raw", "pearson", "pearson_weighted", "deviance", "anscombe"]


def choose(book, **options):
    return cc_select(*book.rows(POOL), fit_data=book.rows(FIT), **options)


def true_coverage(predictor, book, part=FRESH):
    bounds = predictor.predict(book.X, book.point)
    return book.coverage(bounds["lower"], bounds["upper"])[part]


@pytest.mark.parametrize("law", ["motor", "severity", "heteroscedastic"])
def test_the_ranking_follows_the_true_cvi(law):
    book = LAWS[law](12_000, 0)
    chosen = choose(book)
    ranking, truth = chosen.ranking, []
    for name in ranking["predictor_name"]:
        own = IntervalPredictor(name).fit(*book.rows(FIT)).calibrate(*book.rows(POOL))
        truth.append(np.abs(true_coverage(own, book) - 0.9).mean())
    assert truth[0] <= min(truth) + 0.002
    np.testing.assert_allclose(ranking["mean_cvi"], truth, atol=0.012)
    assert ranking["rank"].tolist() == list(range(1, len(truth) + 1))
    assert {*ranking["predictor_name"], *chosen.left_out} == set(METHODS)
    means = chosen.splits.groupby("predictor_name")["cvi"].mean()[ranking["predictor_name"]]
    np.testing.assert_allclose(means, ranking["mean_cvi"])


@pytest.mark.filterwarnings("ignore:The choice is unreliable")
def test_choosing_on_the_calibration_rows_does_not_void_the_guarantee():
    """With 149 rows any one method covers exactly 90%, and the choice varies from pool to pool."""
    book, coverage, choices = LAWS["heavy_tails"](149 * 150, 0), [], set()
    for start in range(0, 149 * 150, 149):
        chosen = cc_select(*book.rows(slice(start, start + 149)), methods=PLAIN, n_splits=2)
        X, y, point = book.rows(slice(-4000, None) if start < 10_000 else slice(4000))
        bounds = chosen.predictor.predict(X, point)
        coverage.append(np.mean((bounds["lower"] <= y) & (y <= bounds["upper"])))
        choices.add(chosen.best)
    assert len(choices) > 1
    assert np.mean(coverage) > 0.894


def test_without_fit_data_a_third_of_the_pool_is_kept_for_fitting():
    book = LAWS["severity"](12_000, 0)
    chosen = cc_select(*book.rows(slice(9000)), methods=["raw", "distributional"])
    assert chosen.best == "distributional"
    assert true_coverage(chosen.predictor, book).mean() == pytest.approx(0.9, abs=0.012)


def test_identical_methods_tie_and_a_clear_loser_does_not():
    ranking = choose(LAWS["counts"](9000, 0), methods=PLAIN[:3], power=1).ranking
    assert ranking.set_index("predictor_name")["tied"].to_dict() == {
        "pearson": True,
        "pearson_weighted": True,
        "raw": False,
    }
    assert ranking["gap_low"].iloc[-1] > 0


def test_weighting_under_coverage_changes_the_ranking():
    book, methods = LAWS["counts"](9000, 0), ["cqr", "lw_pearson"]
    plain, cautious = (choose(book, methods=methods, under_weight=w) for w in (1, 20))
    assert [own.ranking["predictor_name"][0] for own in (plain, cautious)] == ["lw_pearson", "cqr"]


def test_the_same_seed_gives_the_same_ranking():
    book = LAWS["severity"](9000, 0)
    first, again, other = (choose(book, methods=PLAIN, seed=seed).ranking for seed in (3, 3, 4))
    pd.testing.assert_frame_equal(first, again, check_exact=True)
    assert not first.equals(other)


def test_a_small_pool_is_called_unreliable():
    with pytest.warns(CovermapWarning, match="unreliable: it rests on 500 policies"):
        cc_select(*LAWS["severity"](500, 0).rows(slice(None)), methods=PLAIN)


def test_a_failing_candidate_stops_the_choice(monkeypatch):
    monkeypatch.setattr(METHODS["pearson"], "residual", lambda self, prepared, y: y * np.nan)
    with pytest.raises(InputError, match="candidate pearson failed"):
        choose(LAWS["severity"](9000, 0), methods=PLAIN)
