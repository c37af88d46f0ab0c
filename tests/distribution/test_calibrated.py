"""Each policy's distribution, against known laws."""

import numpy as np
import pytest
from laws import LAWS

from covermap import DistributionModel, InputError

NEW = slice(8_000, None)


@pytest.fixture(scope="module", params=["motor", "severity", "heteroscedastic", "counts"])
def fitted(request):
    book = LAWS[request.param](9_000, 0)
    model = DistributionModel().fit(*book.rows(slice(8_000)))
    return book, model.predict(book.X, book.point), model.predict(book.X[NEW], book.point[NEW])


@pytest.mark.parametrize("level", [0.5, 0.95, 0.99])
def test_a_quantile_has_the_true_chance(fitted, level):
    book, laws, _ = fitted
    quantile, margin = laws.quantile(level), 0.4 * (1 - level)
    assert book.cdf(quantile)[NEW].mean() >= level - min(margin, 0.02)
    assert book.cdf_below(quantile)[NEW].mean() <= level + min(margin, 0.02)


def test_the_chance_of_passing_an_amount_is_the_true_one(fitted):
    book, laws, _ = fitted
    amount = np.full(len(book.y), np.quantile(book.y, 0.93))
    assert np.abs(laws.chance_above(amount) - (1 - book.cdf(amount)))[NEW].mean() < 0.02


def test_the_expected_excess_is_that_of_the_samples_and_of_the_book(fitted):
    book, _, laws = fitted
    amount = float(np.quantile(book.y, 0.8))
    excess = laws.expected_excess(amount).mean()
    assert excess == pytest.approx(np.maximum(laws.sample(300) - amount, 0).mean(), rel=0.05)
    assert excess == pytest.approx(np.maximum(book.y - amount, 0).mean(), rel=0.2)


def test_a_percentage_is_no_level(fitted):
    with pytest.raises(InputError, match="between 0 and 1"):
        fitted[2].quantile(99)
