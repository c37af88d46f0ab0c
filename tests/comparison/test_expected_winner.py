import numpy as np
import pandas as pd
import pytest
from scipy import stats

from covermap import CovermapWarning, compare_models
from covermap.comparison.expected.segments import WinnerSegment
from covermap.features.encoding import as_features
from covermap.features.rules import InLevels, InRange, Rule
from covermap.stats.loss_gaps import LossGap
from covermap.stats.losses import Loss

# The expected winner does not depend on the localiser, and this one is the quickest to fit.
QUICK = {"localiser": "knn", "k": 1}


def winners(book, **options):
    fitted = compare_models(*book.part(slice(None)), **{"loss": "tweedie", **options})
    return fitted, fitted.predict(book.X, book.predictions)


@pytest.mark.filterwarnings("ignore::covermap.CovermapWarning")
@pytest.mark.parametrize("loss", ["tweedie", "squared"])
@pytest.mark.parametrize(("n", "repeats"), [(150, 30), (600, 30), (4000, 8)])
def test_halving_every_price_does_not_win(claims, n, repeats, loss):
    books = (claims(n, seed, champion=1, cheap=0.5) for seed in range(repeats))
    won = [(winners(b, loss=loss, **QUICK)[1].expected_winner == "cheap").mean() for b in books]
    assert np.mean(won) <= 0.01


def test_the_certificate_does_reward_half_price_and_routing_does_not(claims):
    fitted, found = winners(claims(20_000, champion=1, cheap=0.5))
    assert (found.realised_winner == "cheap").mean() > 0.3
    assert (found.expected_winner == "champion").all()
    assert (found.routed_model == "champion").all()
    assert "no advice on price" in repr(fitted)


def test_each_model_is_named_where_it_is_right(claims):
    young = lambda X: np.where(X.age < 40, 1, 0.5)  # noqa: E731
    book = claims(40_000, a=young, b=lambda X: 1.5 - young(X), c=0.3)
    fitted, found = winners(book)
    assert (found.expected_winner == np.where(book.X.age < 40, "a", "b")).mean() >= 0.9
    assert (found.routed_prediction == book.mean).mean() >= 0.9
    segments = fitted.segments
    assert segments.n.tolist() == found.segment.value_counts()[segments.rule].tolist()
    assert (segments.gap_low < segments.mean_gap).all()
    assert (segments.gap_high < 0).all()
    assert segments.winner_actual_over_expected.to_numpy() == pytest.approx(1, abs=0.15)
    assert segments.rival_actual_over_expected.to_numpy() == pytest.approx(2, abs=0.3)


def test_a_broad_winner_does_not_swallow_a_pocket_that_it_loses(crossing):
    book = crossing(20_000)
    pocket = ((book.X.x0 > 0.6) & (book.X.x1 > 0.6)).to_numpy()
    book.predictions.update(a=book.mean + 0.4 * pocket, b=book.mean + 0.4 * ~pocket)
    found = winners(book, loss="squared")[1].expected_winner
    assert (found[pocket] == "b").mean() > 0.8
    assert (found[~pocket] == "a").mean() > 0.95


def test_no_winner_is_named_where_the_models_agree(claims):
    book = claims(40_000, a=lambda X: np.where(X.region == "north", 0.4, 1), b=1)
    fitted, found = winners(book)
    assert fitted.segments.rule.tolist() == ["region = north"]
    assert found.expected_winner.notna().equals(book.X.region == "north")


@pytest.mark.parametrize("factor", [1, 1 + 1e-13])
def test_identical_models_give_no_winner(claims, factor):
    fitted, found = winners(claims(3000, a=1, b=factor))
    assert found[["realised_winner", "expected_winner"]].isna().all(axis=None)
    assert fitted.global_winner == "a"


@pytest.mark.parametrize("copies", [1, 5])
def test_equally_good_models_seldom_give_a_winner(claims, copies):
    # Under Tweedie deviance of power 1.5, half the mean and twice the mean lose the same.
    ids, named = np.repeat(np.arange(1500), copies), []
    for seed in range(80):
        rows = claims(1500, seed, dear=2, cheap=0.5).part(ids)
        named.append(len(compare_models(*rows, loss="tweedie", groups=ids, **QUICK).segments) > 0)
    assert np.mean(named) <= 0.05


def test_the_bounds_hold_on_skewed_claims_where_a_t_test_fails():
    rng, n, ours, theirs = np.random.default_rng(0), 2000, [], []
    cheap, dear, loss = np.full(n, 50.0), np.full(n, 200.0), Loss.named("tweedie")
    for _ in range(400):
        y = (rng.random(n) < 0.05) * 2000 * rng.lognormal(-1.28, 1.6, n)
        ours.append(LossGap(loss, y, cheap, dear, np.arange(n), np.ones(n)).gap().high < 0)
        theirs.append(stats.ttest_1samp(loss.gap(y, cheap, dear), 0, alternative="less")[1] < 0.025)
    assert np.mean(ours) <= 0.025 < 0.08 < np.mean(theirs)


def test_the_bounds_match_a_t_interval_on_normal_outcomes():
    y, loss = np.random.default_rng(0).normal(size=5000), Loss.named("squared")
    a, b = np.zeros(5000), np.full(5000, 0.5)
    gap = LossGap(loss, y, a, b, np.arange(5000), np.ones(5000)).gap()
    expected = stats.ttest_1samp(loss.gap(y, a, b), 0).confidence_interval()
    assert (gap.low, gap.high) == pytest.approx(tuple(expected), abs=1e-3)


def test_the_absolute_loss_warns_that_it_rewards_underpricing(claims):
    with pytest.warns(CovermapWarning, match="rewards the median"):
        winners(claims(1000, a=1, b=0.5), loss="absolute")


def test_a_carved_segment_is_what_earlier_rules_leave_in_few_words(claims):
    X = as_features(claims(500).X)
    young, adult = (Rule([InRange(X.encoder["age"], -np.inf, age)]) for age in (30, 60))
    dear = Rule([InRange(X.encoder["value"], 9000, np.inf)])
    region = X.encoder["region"]
    north = Rule([InLevels(region, [region.levels.index("north") + 1])])
    cases = {
        "30 <= age < 60": (adult, [young]),
        "age < 30": (adult, [Rule([InRange(X.encoder["age"], 30, 70)])]),
        "age >= 60": (Rule([]), [young, adult]),
        "age < 30 and region in {(missing), east, south}": (young, [north]),
        "all policies, except (value >= 9000)": (Rule([]), [dear]),  # some values are missing
    }
    for words, (rule, earlier) in cases.items():
        segment = WinnerSegment.carve(rule, earlier, 0, X)
        taken = pd.DataFrame([other.matches(X.frame) for other in earlier]).any().to_numpy()
        assert str(segment) == words
        assert np.array_equal(segment.matches(X.frame), rule.matches(X.frame) & ~taken)
