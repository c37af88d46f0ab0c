import pytest

TABLES = [
    *("winner_segments", "winner_models", "winner_rates", "winner_by_feature"),
    *("winner_grid", "winner_projection", "double_lift", "bias_variance"),
]
ALONE = "run --pipelines local_comparison"


def test_each_price_wins_where_the_other_is_too_low(refreshed, refresh):
    winners = refresh["winner_map"]
    age = refreshed.read().age[winners.row].to_numpy()
    assert (winners.expected_winner[age < 30] == "proposed").mean() > 0.85
    assert (winners.expected_winner[age > 60] == "current").mean() > 0.9
    assert refresh["comparison_summary"]["routing_gain_low"] > 0

    cells = refresh["winner_by_feature"].query("feature == 'age' and model == 'proposed'")
    assert cells.n.sum() == len(winners)
    assert cells.expected_frequency.iloc[0] > 0.85 > 0.1 > cells.expected_frequency.iloc[-1]
    assert refresh["winner_grid"].x_name[0] == "age"


def test_one_model_gives_no_winners_and_empty_tables_of_the_same_shape(fresh, refresh):
    roles = {"target": "amount", "features": ["age"], "predictions": {"current": "price_v7"}}
    fresh.configure("one", book=roles, calibration={"methods": ["raw"]})
    assert "There is no challenger" in fresh.command("run --env one")
    run = fresh.latest()
    assert run["winner_map"].expected_winner.isna().all()
    assert set(run["winner_map"].routed_model) == {"current"}
    for name in TABLES:
        assert run[name].empty
        assert run[name].dtypes.equals(refresh[name].dtypes)
    fresh.command("run --env one --pipelines quote --params quotes_path=next_month.csv")


def test_the_simulator_gives_power_and_each_models_own_bias(demo, tmp_path):
    space = demo.copy_to(tmp_path)
    assert space.latest()["bias_variance"].empty
    space.command(f"{ALONE} --params local_comparison.bias_variance_refits=4")
    whole = space.latest()["bias_variance"].iloc[0]
    assert whole.champion_squared_bias > 0
    assert whole.champion_variance > 0
    assert whole.loss_gap == pytest.approx(whole.variance_gap + whole.squared_bias_gap)
    assert space.latest()["winner_rates"].power.between(0, 1).all()


def test_a_real_book_gives_only_the_gap_in_bias(fresh):
    fresh.configure(
        "fitted",
        book={"target": "amount", "features": ["age", "region"], "exposure": "expo"},
        calibration={"methods": ["raw"]},
        local_comparison={"bias_variance_refits": 3, "map_by": ["region", "age"]},
    )
    fresh.command("run --env fitted")
    run = fresh.latest()
    table = run["bias_variance"]
    assert table.champion_squared_bias.isna().all()
    assert (table.challenger_variance > 0).all()
    assert table.squared_bias_gap.between(
        table.squared_bias_gap_low, table.squared_bias_gap_high
    ).all()
    assert run["winner_rates"].power.isna().all()
    assert run["winner_grid"].x_name[0] == "region"


@pytest.mark.parametrize(
    ("setting", "message"),
    [("bias_variance_refits=5", "cannot be refitted"), ("k=5", "knn or kernel")],
)
def test_a_setting_that_cannot_apply_is_refused(workspace, setting, message):
    line = f"{ALONE} --env mybook --params local_comparison.{setting}"
    assert message in " ".join(workspace.command(line, status=1).split())
