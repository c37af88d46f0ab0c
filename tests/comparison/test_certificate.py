import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.neighbors import NearestNeighbors

from covermap import CovermapWarning, compare_models
from covermap.comparison import LOCALISERS, SCORES, evaluate_comparison
from covermap.comparison.certificate.localisers import Kernel, NearestRows
from covermap.comparison.certificate.scores import Score
from covermap.comparison.inputs import ComparedRows
from covermap.features.embedding import embed
from covermap.features.encoding import as_features
from covermap.stats.losses import Loss


def false_winners(found, y, predictions):
    closest = pd.DataFrame({name: np.abs(y - p) for name, p in predictions.items()}).idxmin(axis=1)
    named = found.realised_winner.reset_index(drop=True)
    return (named.notna() & (named != closest)).mean()


@pytest.mark.parametrize("localiser", LOCALISERS)
def test_false_winners_stay_under_alpha_over_four_models(localiser):
    rates, selected = [], []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({"x": rng.uniform(-2, 2, 1000)})
        y = X.x.to_numpy() + 0.35 * rng.normal(size=1000)
        models = {f"at {level}": np.full(1000, level) for level in (-1.5, -0.5, 0.5, 1.5)}
        half = {name: p[:500] for name, p in models.items()}
        fitted = compare_models(X[:500], y[:500], half, alpha=0.2, localiser=localiser, seed=seed)
        found = fitted.predict(X[500:], half)
        rates.append(false_winners(found, y[500:], half))
        selected.append(found.realised_winner.notna().mean())
    assert np.mean(rates) <= 0.2
    assert np.mean(selected) > 0.25


@pytest.mark.parametrize("localiser", LOCALISERS)
def test_the_bound_covers_the_next_score_at_its_level(crossing, localiser):
    book = crossing(8000)
    X, y, predictions = book.part(slice(4000, None))
    found = compare_models(*book.part(slice(4000)), localiser=localiser).predict(X, predictions)
    gap = (y - predictions["a"]) ** 2 - (y - predictions["b"]) ** 2
    score = np.where(found.candidate == "a", gap, -gap)
    assert np.mean(score <= found.bound) == pytest.approx(0.9, abs=0.025)


def test_the_default_keeps_its_power_in_twenty_dimensions(crossing):
    book = crossing(12_000, seed=3, width=20)
    X, y, predictions = book.part(slice(6000, None))
    found = compare_models(*book.part(slice(6000))).predict(X, predictions)
    oracle = np.mean(np.abs(predictions["a"] - predictions["b"]) > stats.norm.ppf(0.9))
    assert found.realised_winner.notna().mean() >= 0.9 * oracle
    assert false_winners(found, y, predictions) <= 0.1


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("localiser", LOCALISERS)
def test_bound_p_value_and_winner_agree(claims, localiser, score):
    book = claims(1500, a=1, b=lambda X: np.where(X.age < 40, 1, 0.6))
    options = {"loss": "tweedie", "alpha": 0.2, "score": score, "localiser": localiser}
    found = compare_models(*book.part(slice(None)), **options).predict(book.X, book.predictions)
    named = found.realised_winner.notna()
    assert named.any()
    assert not named[book.X.age < 40].any()  # the models tie there
    assert named.equals(found.bound < 0)
    assert named.equals(found.p_value <= 0.2)


def test_neighbours_and_kernel_agree_with_a_direct_computation(crossing):
    book = crossing(300)
    X, table = as_features(book.X), np.array(list(book.predictions.values()))
    rows = ComparedRows(X, book.y, table, np.arange(300), np.ones(300))
    score = Score.learn("gap", Loss.named("squared"), book.y, table)
    gap, points = (book.y - table[0]) ** 2 - (book.y - table[1]) ** 2, embed(X)

    nearest = NearestNeighbors(n_neighbors=17).fit(points).kneighbors(points)[1]
    local = NearestRows.fit(rows, score, None, 0)(X, table, [0.1])
    assert local.mean[0] == pytest.approx(gap[nearest].mean(axis=1))

    weights = np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / (2 * 0.7**2))
    local = Kernel.fit(rows, score, None, 0.7, 0)(X, table, [0.1])
    assert local.mean[0] == pytest.approx(weights @ gap / weights.sum(axis=1))


def test_rates_at_another_alpha_are_those_of_a_comparison_fitted_there(crossing):
    book = crossing(3000)
    pool, (X, y, predictions) = book.part(slice(2000)), book.part(slice(2000, None))
    rates = evaluate_comparison(compare_models(*pool), X, y, predictions).rates
    row = rates.set_index(["rule", "alpha"]).loc["conformal", 0.02]
    found = compare_models(*pool, alpha=0.02).predict(X, predictions)
    assert row.selection_rate == found.realised_winner.notna().mean() > 0
    assert row.false_winner_rate == false_winners(found, y, predictions)


def test_too_few_ids_certify_nothing_however_many_rows_they_have(crossing):
    book, ids = crossing(12), np.repeat(np.arange(12), 50)
    X, y, predictions = book.part(ids)
    with pytest.warns(CovermapWarning) as caught:
        found = compare_models(X, y, predictions, groups=ids).predict(X, predictions)
    assert "No realised winner" in str(caught[0].message)
    assert found.realised_winner.isna().all()
