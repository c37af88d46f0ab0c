from dataclasses import replace

import numpy as np
import pytest
from laws import LAWS

from covermap.distribution.fitting import fit_law
from covermap.features.encoding import as_features
from covermap.stats.target import target_kind


def fitted(name, n, seed=0):
    book, rows = LAWS[name](n, seed), np.arange(n)
    X = as_features(book.X)
    law = fit_law(X, book.y, book.point, rows, rows, kind=target_kind(book.y)).law
    return book, law, law.parameters(X, book.point)


@pytest.mark.parametrize("name", ["motor", "severity", "heteroscedastic", "counts", "heavy_tails"])
def test_the_law_is_near_the_truth_and_inverts(name):
    book, law, parameters = fitted(name, 8000)
    chance = np.full(8000, 0.03)
    y = law.isf(parameters, chance)
    assert np.abs(law.sf(parameters, y) - (1 - book.cdf(y))).mean() < 0.008
    assert (law.sf(parameters, y) <= chance + 1e-9).all()
    assert (law.sf_inclusive(parameters, y) >= chance - 1e-9).all()


def test_trees_are_added_only_where_simple_terms_fall_short():
    assert fitted("waves", 20_000)[1].refinements
    assert not fitted("severity", 20_000)[1].refinements
    assert not any(fitted("plain_noise", 15_000, seed)[1].refinements for seed in range(3))


def mirrored(book):
    cdfs = {"cdf": lambda t: 1 - book.cdf_below(-t), "cdf_below": lambda t: 1 - book.cdf(-t)}
    return replace(book, y=-book.y, point=-book.point, **cdfs)


def rounded(book):
    cdfs = {
        "cdf": lambda t: book.cdf(np.floor(t) + 0.5),
        "cdf_below": lambda t: book.cdf(np.ceil(t) - 0.5),
    }
    return replace(book, y=np.round(book.y), **cdfs)


def in_benefits(book):
    cdfs = {"cdf": lambda t: book.cdf(t / 12.5), "cdf_below": lambda t: book.cdf_below(t / 12.5)}
    return replace(book, y=12.5 * book.y, point=12.5 * book.point, **cdfs)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("motor", mirrored),
        ("plain_noise", rounded),
        ("counts", in_benefits),
        ("policy_limits", replace),
    ],
)
def test_values_with_a_chance_of_their_own_are_seen(name, change):
    book, rows = change(LAWS[name](8000, 0)), np.arange(8000)
    X = as_features(book.X)
    law = fit_law(X, book.y, book.point, rows, rows, kind=target_kind(book.y)).law
    parameters = law.parameters(X, book.point)
    lower, upper = (law.isf(parameters, np.full(8000, chance)) for chance in (0.9, 0.1))
    truth = book.coverage(lower, upper)
    assert truth.mean() > 0.82
    assert np.abs(law.coverage(parameters, lower, upper) - truth).mean() < 0.02


def test_recoveries_are_told_from_a_real_number_that_runs_past_zero():
    rng = np.random.default_rng(0)
    sizes = rng.lognormal(0.8, 0.8, 5000)
    assert target_kind(sizes + 0.7 * rng.normal(size=5000)) == "real"
    assert target_kind(np.where(rng.random(5000) < 0.03, -0.5, 1) * sizes) == "cost"
