import numpy as np
import pytest
from scipy import stats

from covermap import review_prices
from covermap.stats.gini import gini, gini_influence
from covermap.stats.ratios import Ratios


def test_the_tables_are_the_sums_that_pandas_gives(motor):
    book = motor(5000)
    premium = np.where(np.arange(5000) < 100, np.nan, 1.5 * book.mean)
    review = review_prices(book.X, book.y, {"a": book.mean}, premium=premium, cap=4000)
    ours = review.tables.query("variable == 'body'").set_index("level")
    frame = book.X.assign(y=book.y, mean=book.mean, capped=book.y.clip(max=4000), premium=premium)
    sums = frame.groupby("body")[["y", "mean", "capped"]].sum()
    known = frame.dropna().groupby("body")[["y", "premium"]].sum()
    loaded = sums.capped * sums.y.sum() / sums.capped.sum()
    assert ours.actual_over_expected.to_dict() == pytest.approx((sums.y / sums["mean"]).to_dict())
    assert ours.capped_ae.to_dict() == pytest.approx((loaded / sums["mean"]).to_dict())
    assert ours.loss_ratio.to_dict() == pytest.approx((known.y / known.premium).to_dict())
    assert (review.tables.groupby("variable").n.sum() == 5000).all()
    assert (review.decision["cap"], review.decision["n_capped"]) == (4000, (book.y > 4000).sum())


@pytest.mark.parametrize("bounds", ["ae", "rebased"])
def test_the_bounds_hold_for_levels_with_few_claims(motor, bounds):
    held = []
    for seed in range(40):
        book = motor(2000, seed)
        tables = review_prices(book.X, book.y, {"a": book.mean}).tables
        held += list((tables[f"{bounds}_low"] <= 1) & (tables[f"{bounds}_high"] >= 1))
    assert 0.94 <= np.mean(held) <= 0.995


def test_a_count_gets_the_exact_poisson_bounds():
    counts, yes = np.array([0.0, 3, 40]), np.ones(3, bool)
    ratios = Ratios(counts, np.full(3, 10.0), np.full(3, 10.0), yes, yes)
    low, high = ratios.total_bounds()
    assert low == pytest.approx(np.nan_to_num(stats.chi2.ppf(0.025, 2 * counts) / 2))
    assert high == pytest.approx(stats.chi2.ppf(0.975, 2 * counts + 2) / 2)
    assert ratios.p_values(1) == pytest.approx(stats.poisson.sf(counts - 1, 10))
    assert ratios.p_values(-1) == pytest.approx(stats.poisson.cdf(counts, 10))


def test_the_influence_on_gini_is_what_leaving_a_row_out_changes():
    rng = np.random.default_rng(0)
    exposure, rate = rng.uniform(0.2, 1, 3000), rng.lognormal(size=3000)
    point = exposure * rate
    y, rows = rng.poisson(point).astype(float), np.arange(3000)
    whole = gini(y, point, exposure)
    changes = [whole - gini(*(v[rows != i] for v in (y, point, exposure))) for i in range(20)]
    assert gini_influence(y, point, exposure)[:20] == pytest.approx(changes, rel=0.02, abs=1e-6)
