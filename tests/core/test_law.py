import numpy as np
import pytest
from laws import LAWS

from covermap.core.features import as_features
from covermap.core.law_fitting import fit_law


def fitted(name, n):
    book, rows = LAWS[name](n, 0), np.arange(n)
    X = as_features(book.X)
    law = fit_law(X, book.y, book.point, rows, rows)
    return book, law, law.parameters(X, book.point)


@pytest.mark.parametrize("name", ["motor", "severity", "heteroscedastic", "counts", "heavy_tails"])
def test_the_law_is_near_the_truth_and_inverts(name):
    book, law, parameters = fitted(name, 8000)
    chance = np.full(8000, 0.03)
    y = law.exceeded(parameters, chance)
    assert np.abs(law.above(parameters, y) - (1 - book.cdf(y))).mean() < 0.008
    assert (law.above(parameters, y) <= chance + 1e-9).all()
    assert (law.at_least(parameters, y) >= chance - 1e-9).all()


def test_trees_are_added_only_where_simple_terms_fall_short():
    assert fitted("waves", 20_000)[1].refinements
    assert not fitted("severity", 20_000)[1].refinements
