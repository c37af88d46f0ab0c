"""Ranges for totals, against fresh outcomes from a known law."""

import numpy as np
import pandas as pd
import pytest

from covermap import InputError, TotalsModel
from covermap.book import simulate_book
from covermap.models.simulator import SIMULATED_FEATURES
from covermap.totals import backtest_totals
from covermap.utils.state import from_state, to_state


def rows(n, seed):
    book = simulate_book(n, seed=seed)
    return book.table[SIMULATED_FEATURES], book.table["claim_cost"], book.truth


@pytest.fixture(scope="module")
def model():
    X, y, truth = rows(30_000, 0)
    return TotalsModel().fit(X, y, truth.mean)


@pytest.mark.parametrize("size", [100, 1_000])
def test_the_ranges_hold_fresh_totals(model, size):
    X, _, truth = rows(20_000, 1)
    group = np.arange(len(X)) // size
    ranges = model.predict(X, truth.mean, by=group, quantiles=[0.05, 0.95, 0.995])
    totals = np.array([np.bincount(group, truth.draw(seed)) for seed in range(100)])
    low, high, top = (ranges[level].to_numpy() for level in (0.05, 0.95, 0.995))
    assert 0.87 <= np.mean((low <= totals) & (totals <= high)) <= 0.96
    assert np.mean(totals > top) <= 0.01
    assert ranges["mean"].sum() == pytest.approx(truth.mean.sum(), rel=0.05)


def test_tail_means_chances_and_loss_ratios_agree_with_the_quantiles(model):
    X, _, truth = rows(500, 2)
    top = model.predict(X, truth.mean, quantiles=[0.9])[0.9].item()
    asked = {"tail_means": [0.9], "amounts": [top], "loss_ratios": [1.0]}
    found = model.predict(X, truth.mean, premium=np.full(500, top / 500), **asked).iloc[0]
    assert found["tail_mean_0.9"] > top
    assert found.filter(like="chance_").tolist() == pytest.approx([0.1, 0.1], abs=0.002)


def test_a_stored_model_gives_a_group_the_same_range_alone_or_among_others(model):
    X, _, truth = rows(600, 3)
    together = model.predict(X, truth.mean, by=X["sex"])
    own = (X["sex"] == "male").to_numpy()
    alone = from_state(to_state(model)).predict(X[own], truth.mean[own])
    np.testing.assert_allclose(alone.iloc[0], together.loc["male"])


def test_the_backtest_sees_a_book_that_has_become_dearer(model):
    X, y, truth = rows(20_000, 4)
    sound, dearer = (backtest_totals(model, X, y * f, truth.mean).set_index("size") for f in (1, 2))
    assert sound.loc[100, "held"] > 0.82
    assert dearer.loc[4_000, "above"] > 0.9


def test_too_few_claims_are_refused():
    X = pd.DataFrame({"age": np.arange(200)})
    with pytest.raises(InputError, match="10 policies with a claim, and there are 3"):
        TotalsModel().fit(X, 950.5 * (X["age"] < 3), np.full(200, 15.0))


def test_quotes_have_the_same_totals_in_any_batches(workspace):
    line = "run --env mybook --pipelines quote --params quotes_path=next_month.csv"
    assert "no guarantee" in workspace.command(line)
    whole = workspace.latest(kind="quote")["totals"]
    workspace.command(
        f"{line},compute.quote_batch_rows=7,quote.quantiles=[0.99],quote.amounts=[500]"
    )
    run = workspace.latest(kind="quote")
    pd.testing.assert_frame_equal(run["totals"], whole)
    assert whole["n"].iloc[0] == 60
    assert (run["quotes"]["quantile_99"] > run["quotes"]["upper"]).all()
    assert run["quotes"]["chance_above_500"].between(0, 1).all()


def test_the_backtest_does_not_depend_on_the_order_of_the_file(model):
    X, y, truth = rows(20_000, 4)
    order = np.argsort(y.to_numpy())
    table = backtest_totals(model, X.iloc[order], y.iloc[order], truth.mean[order])
    assert table.set_index("size").loc[100, "held"] > 0.82
