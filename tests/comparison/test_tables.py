import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from covermap import InputError, compare_models
from covermap.comparison import WinnerMaps, double_lift, evaluate_comparison, split_squared_loss
from covermap.comparison.maps.tallies import principal_components
from covermap.features.embedding import embed
from covermap.features.encoding import as_features


def evaluated(book, n, **options):
    X, y, predictions = book.part(slice(n, None))
    fitted = compare_models(*book.part(slice(n)), **options)
    return evaluate_comparison(fitted, X, y, predictions, true_mean=book.mean[n:])


def test_the_figures_are_those_of_the_winners(crossing):
    book = crossing(8000)
    result, (_, y, predictions) = evaluated(book, 4000), book.part(slice(4000, None))
    found, summary = result.winners, result.summary
    a, b = ((y - predictions[name]) ** 2 for name in "ab")
    assert summary["global_winner"] == "a"
    assert result.models.mean_loss.tolist() == pytest.approx([a.mean(), b.mean()])

    row = result.rates.set_index(["rule", "alpha"]).loc["conformal", 0.1]
    gain = np.where(found.realised_winner == "b", a - b, 0)[found.realised_winner.notna()]
    assert row.conditional_gain == pytest.approx(gain.mean())
    truly_best = np.where(book.X.x0[4000:] < 0.1, "a", "b")
    assert row.power == pytest.approx((found.realised_winner == truly_best).mean())

    assert summary["routing_gain"] == pytest.approx(np.mean(a - (y - found.routed_prediction) ** 2))
    true_gain = 4 * 0.9**3 / 3 / 2
    assert 0 < summary["routing_gain_low"] < true_gain < summary["routing_gain_high"]
    assert result.segments.test_n.sum() == found.segment.notna().sum()
    assert (result.segments.test_mean_gap < 0).all()


def test_baselines_exceed_alpha_where_the_certificate_does_not(crossing):
    rates = evaluated(crossing(6000), 3000, localiser="knn").rates
    false = rates[rates.alpha == 0.05].set_index("rule").false_winner_rate
    assert false["conformal"] <= 0.05 < min(false["local_mean"], false["local_majority"])
    assert set(rates.rule[rates.guaranteed]) == {"conformal"}


def test_a_note_says_when_the_global_winner_loses_most_of_the_book(crossing):
    book = crossing(8000)
    book.predictions.update(a=book.mean + 0.6, b=book.mean + 4 * (book.X.x0 > 0.8).to_numpy())
    summary = evaluated(book, 4000).summary
    assert summary["global_winner"] == "a"
    assert summary["expected_share"]["b"] > 0.8
    assert summary["notes"][0].startswith("a has the lowest mean loss, yet b")
    assert summary["sentences"][-1].endswith("no advice on price.")


def test_a_note_says_when_drift_has_broken_the_certificate(crossing):
    book = crossing(4000)
    book.y[2000:] += 2
    assert "drifted" in evaluated(book, 2000).summary["notes"][-1]


@pytest.fixture(scope="module")
def mapped(claims):
    X = claims(4000).X
    first = pd.Series(np.where(X.age < 40, "a", None))
    second = pd.Series(np.where(X.region == "north", "b", None))
    seeds = [
        pd.DataFrame({"realised_winner": second, "expected_winner": w}) for w in (first, second)
    ]
    return X, WinnerMaps(["a", "b"], seeds)


def test_the_map_by_feature_tallies_every_row(mapped):
    X, maps = mapped
    table = maps.by_feature(X).query("model == 'a'")
    assert table.groupby("feature").n.sum().eq(len(X)).all()
    regions = table[table.feature == "region"].set_index("level")
    expected = (X.age < 40).groupby(X.region.fillna("(missing)")).mean()
    assert regions.expected_share.to_dict() == pytest.approx(expected.to_dict())
    assert regions.expected_frequency.to_dict() == pytest.approx((expected / 2).to_dict())


def test_the_grid_takes_named_then_geographic_then_telling_features(mapped):
    X, maps = mapped

    def axes(grid):
        return [grid.x_name[0], grid.y_name[0]]

    nested = X.assign(district=X.region.fillna("") + (X.index % 5).astype(str))
    assert set(axes(maps.by_two(nested.iloc[:, ::-1]))) == {"age", "region"}
    assert axes(maps.by_two(X.rename(columns={"value": "Lat", "exposure": "lon"}))) == [
        "lon",
        "Lat",
    ]
    for cell in maps.by_two(X, ["age", "exposure"]).query("model == 'a'").itertuples():
        inside = X.query(f"{cell.x_level} and {cell.y_level}")
        assert (cell.n, cell.expected_share) == (len(inside), (inside.age < 40).mean())
    with pytest.raises(InputError, match="Did you mean 'age'"):
        maps.by_two(X, ["aeg", "region"])


def test_no_cell_describes_a_single_policy(mapped):
    X, maps = mapped
    X = X.assign(holder=[f"person {row}" for row in range(len(X))])
    tables = [maps.by_feature(X), maps.by_two(X, ["holder", "age"]), maps.by_components(X)]
    for table in tables:
        assert table.n.min() >= 5
        assert "person" not in table.to_csv()


def test_the_projection_agrees_with_scikit_learn(mapped):
    X = as_features(mapped[0])
    expected = PCA(2, svd_solver="full").fit_transform(embed(X))
    assert principal_components(X)[0].abs().to_numpy() == pytest.approx(abs(expected), abs=1e-6)


def test_double_lift_follows_the_better_model(claims):
    book = claims(30_000, flat=lambda X: np.exp((X.age - 50) / 30), true=1)
    table = double_lift(book.y, book.predictions)
    assert table.n.sum() == 30_000
    assert table.ratio.is_monotonic_increasing
    assert table.actual @ table.n == pytest.approx(book.y.sum())
    assert table.challenger_mean.between(table.actual_low, table.actual_high).sum() >= 9
    assert table.champion_mean.between(table.actual_low, table.actual_high).sum() <= 4


def test_double_lift_keeps_a_constant_ratio_in_one_band(claims):
    book = claims(2000, a=1, b=0.7)
    assert double_lift(book.y, book.predictions).n.tolist() == [2000]


def test_the_split_recovers_known_biases_and_variances(crossing):
    book, rng = crossing(5000), np.random.default_rng(1)
    refits = [
        {"rigid": book.mean + rng.normal(0.5, 0.1, 5000), "loose": rng.normal(book.mean, 0.8)}
        for _ in range(5)
    ]
    exact = split_squared_loss(book.X, book.y, refits, true_mean=book.mean).iloc[0]
    expected = {
        "champion_squared_bias": 0.25,
        "challenger_squared_bias": 0,
        "variance_gap": 0.63,
        "loss_gap": 0.38,
    }
    assert exact[list(expected)].to_dict() == pytest.approx(expected, abs=0.02)

    real = split_squared_loss(book.X, book.y, refits).iloc[0]
    assert np.isnan(real.champion_squared_bias)
    losses = pd.concat(map(pd.DataFrame, refits)).sub(np.tile(book.y, 5), axis=0).pow(2).mean()
    assert real.loss_gap == pytest.approx(losses["loose"] - losses["rigid"])


def test_bounds_on_the_gap_in_squared_bias_hold_without_the_truth():
    rng, X, held = np.random.default_rng(0), pd.DataFrame(index=range(1000)), []
    for _ in range(100):
        refits = [{"a": rng.normal(0.5, 0.1, 1000), "b": rng.normal(0, 0.8, 1000)} for _ in "123"]
        row = split_squared_loss(X, rng.normal(size=1000), refits).iloc[0]
        held.append(row.squared_bias_gap_low < -0.25 < row.squared_bias_gap_high < 0)
    assert np.mean(held) >= 0.9
