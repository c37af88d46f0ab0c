import numpy as np
import pytest

from covermap.assessment import assess_coverage
from covermap.book import (
    BookSettings,
    clean_book,
    fit_base_models,
    rows_of,
    simulate_book,
    split_book,
)
from covermap.comparison import compare_models
from covermap.intervals import IntervalPredictor


@pytest.fixture(scope="module")
def demo():
    book = simulate_book()
    cleaned = clean_book(book.table, BookSettings())
    assert cleaned.schema.simulated
    table = fit_base_models(split_book(cleaned.table).table, cleaned.schema).table
    return book, *(rows_of(table, part) for part in ("training", "calibration", "test"))


def test_the_seed_fixes_the_book():
    assert simulate_book(500, seed=3).table.equals(simulate_book(500, seed=3).table)
    assert not simulate_book(500, seed=3).table.equals(simulate_book(500, seed=4).table)


def test_the_stated_truth_is_the_law_of_the_outcomes(demo):
    book = demo[0]
    truth = book.truth
    y = np.array([book.table["claim_cost"], *(truth.draw(seed) for seed in range(19))])
    assert y.mean() == pytest.approx(truth.mean.mean(), rel=0.02)
    assert np.mean((y - truth.mean) ** 2) == pytest.approx(truth.variance.mean(), rel=0.05)
    for lower, upper in ((0 * truth.mean, 2 * truth.mean), (truth.mean / 2, 9 * truth.mean)):
        covered = np.mean((lower <= y) & (y <= upper))
        assert covered == pytest.approx(truth.coverage(lower, upper).mean(), abs=0.002)


@pytest.mark.parametrize("method", ["raw", "pearson", "pearson_weighted", "deviance", "anscombe"])
def test_the_plain_scores_under_cover_young_men(method, demo):
    book, training, pool, test = demo
    predictor = IntervalPredictor(method).fit(training.X, training.y, training.point)
    bounds = predictor.calibrate(pool.X, pool.y, pool.point).predict(test.X, test.point)
    lower, upper = bounds["lower"].to_numpy(), bounds["upper"].to_numpy()
    young_men = ((test.X["age"] < 26) & (test.X["sex"] == "male")).to_numpy()
    assert book.truth.coverage(lower, upper, test.row)[young_men].mean() < 0.82
    if method == "pearson_weighted":
        found = assess_coverage(test.X, test.y, lower, upper, point=test.point)
        assert np.mean(np.asarray(found.flagged)[young_men]) > 0.5


def test_each_tariff_is_confirmed_the_better_one_somewhere(demo):
    pool = demo[2]
    segments = compare_models(pool.X, pool.y, pool.predictions, loss="tweedie").segments
    assert set(segments["expected_winner"]) == {"current", "proposed"}
