"""The numerical parts, against finite differences, SciPy and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from covermap.distribution.families import Count, Gamma, Student
from covermap.features.encoding import as_features
from covermap.learners.stepwise import Stepwise
from covermap.learners.term_search import TermSearch
from covermap.stats.binomial import proportions
from covermap.stats.mean_bounds import upper_bound
from covermap.stats.regression import fit_regression

RANDOM = np.random.default_rng(0)
N, STEP = 100_000, 1e-5


def student_law(location, spread):
    return stats.t(6, location, np.exp(spread))


def gamma_law(location, spread):
    return stats.gamma(np.exp(-2 * spread), scale=np.exp(location + 2 * spread))


@pytest.mark.parametrize(
    ("family", "law"), [(Student(False, 6), student_law), (Gamma(), gamma_law)]
)
@pytest.mark.parametrize("parameter", [0, 1])
def test_scores_are_the_gradient_and_its_variance(family, law, parameter):
    at = np.array([0.4, -0.3])
    y = law(*at).ppf((np.arange(N) + 0.5) / N)
    scores = (family.location_scores, family.spread_scores)[parameter]
    gradient, information = scores(y, *np.outer(at, np.ones(N)))
    step = STEP * np.eye(2)[parameter]
    expected = (law(*at + step).logpdf(y) - law(*at - step).logpdf(y)) / (2 * STEP)
    body = slice(N // 100, -N // 100)  # the scores are cut far out in the tails
    np.testing.assert_allclose(gradient[body], expected[body], atol=1e-5)
    assert information[0] == pytest.approx(expected.var(), rel=0.03)
    assert family.log_likelihood(y, *np.outer(at, np.ones(N))) == pytest.approx(
        law(*at).logpdf(y).mean()
    )


@pytest.mark.parametrize(
    ("ratio", "law"), [(2.0, stats.nbinom(3, 0.5)), (0.75, stats.binom(12, 0.25))]
)
def test_counts_follow_the_negative_binomial_and_the_binomial(ratio, law):
    y = np.arange(1.0, 9)
    at = np.full(8, np.log(3)), np.full(8, np.log(ratio) / 2)
    residuals = Count().residual(y, *at)
    np.testing.assert_allclose(stats.norm.sf(residuals), law.sf(y) / law.sf(0), rtol=1e-8)
    np.testing.assert_array_equal(Count().outcome(residuals, *at), y)
    draws = law.rvs(N, random_state=0).astype(float)
    for scores in (Count().location_scores, Count().spread_scores):
        gradient, information = scores(draws, *(np.full(N, own[0]) for own in at))
        assert abs(gradient.mean()) < 4 * np.sqrt(information[0] / N)


def test_the_stepwise_fit_finds_the_terms_and_agrees_with_a_glm_on_them():
    X = pd.DataFrame(RANDOM.integers(0, 2, (20_000, 6))).add_prefix("x")
    baseline = RANDOM.normal(size=len(X))
    y = RANDOM.poisson(np.exp(-1 + 0.8 * baseline + 0.9 * X["x0"] - 0.7 * X["x1"]))
    fit = Stepwise(TermSearch(as_features(X)), baseline, None, start=(0, 1))
    for _ in range(12):
        fit.step(y - np.exp(fit.value), np.exp(fit.value), explore=True)
    assert sorted(term.features for term in fit.model().terms) == [(0,), (1,)]
    glm = sm.GLM(y, sm.add_constant(np.c_[baseline, X[["x0", "x1"]]]), sm.families.Poisson()).fit()
    np.testing.assert_allclose(fit.value, np.log(glm.mu), atol=0.01)


@pytest.mark.parametrize("power", [0, 1, 1.75])
def test_the_regression_and_its_clustered_errors_are_statsmodels(power):
    x, ids = RANDOM.normal(size=3_000), np.arange(3_000) // 3
    y = RANDOM.gamma(2, np.exp(0.3 * x + 0.4 * RANDOM.normal(size=1_000)[ids]))
    family = sm.families.Tweedie(var_power=power) if power else sm.families.Gaussian()
    model = sm.GLM(y, sm.add_constant(x), family)
    theirs = model.fit(cov_type="cluster", cov_kwds={"groups": ids, "use_correction": False})
    ours = fit_regression([x], y, power=power, clusters=ids)
    np.testing.assert_allclose(ours.coefficients, theirs.params, rtol=1e-4)
    np.testing.assert_allclose(ours.errors, theirs.bse, rtol=0.03)


@pytest.mark.parametrize("hits", [0, 1, 170, 200])
def test_binomial_bounds_and_tails_are_exact(hits):
    found = proportions(np.arange(200) < hits, None)
    np.testing.assert_allclose(
        np.ravel(found.bounds()), proportion_confint(hits, 200, method="beta"), atol=1e-9
    )
    assert found.p_below(0.9)[0] == pytest.approx(stats.binom.cdf(hits, 200, 0.9))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_without_a_shock_the_bound_on_a_mean_is_empirical_likelihoods():
    values = RANDOM.gamma(2, size=400)
    bound = upper_bound(values, ceiling=values.max(), level=0.025)
    statistic = sm.emplike.DescStat(values).test_mean(bound)[0]
    assert statistic == pytest.approx(stats.t.ppf(0.025, 399) ** 2, rel=0.01)
