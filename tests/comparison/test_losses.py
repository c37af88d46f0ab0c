import numpy as np
import pytest
from sklearn.metrics import mean_tweedie_deviance

from covermap.comparison import LOSSES, SCORES, suited_loss
from covermap.comparison.certificate.scores import Score
from covermap.stats.losses import Loss


@pytest.fixture
def amounts():
    rng = np.random.default_rng(0)
    return rng.gamma(1, 100, 200), rng.gamma(5, 20, (3, 200))


@pytest.mark.parametrize(
    ("name", "power"), [("squared", 0), ("poisson", 1), ("tweedie", 1.3), ("gamma", 2)]
)
def test_deviances_agree_with_scikit_learn(amounts, name, power):
    y, predictions = amounts
    y[:50] *= name == "gamma"
    expected = [mean_tweedie_deviance(y, p, power=power) for p in predictions]
    assert Loss.named(name, 1.3)(y, predictions).mean(axis=1) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["poisson", "tweedie"])
def test_the_gap_stays_linear_through_a_recovery(name):
    y = np.array([-50.0, 0, 50])
    gaps = Loss.named(name).gap(y, np.full(3, 80.0), np.full(3, 120.0))
    assert gaps[0] + gaps[2] == pytest.approx(2 * gaps[1])


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("name", LOSSES)
def test_a_score_is_negative_for_the_closest_model_alone(amounts, name, score):
    loss = Loss.named(name)
    scores = Score.learn(score, loss, *amounts)(*amounts)
    assert np.array_equal(scores < 0, np.arange(3)[:, None] == loss(*amounts).argmin(axis=0))


def test_a_deviance_gives_way_to_squared_error_where_it_is_undefined():
    fine = np.array([1.0, 2])
    assert suited_loss("cost", {"a": fine}) == ("tweedie", [])
    loss, (note,) = suited_loss("cost", {"a": fine, "b": np.array([0.0, 1])})
    assert loss == "squared"
    assert "b predicts zero" in note
