"""`--pipelines monitor` on the year after a refresh."""

import numpy as np
import pandas as pd
import pytest
from books import MOTOR_ROLES, motor

LINE = "run --env mybook --pipelines monitor --params outcomes_path=so_far.csv"


def year(number, n=12_000):
    book = motor(n, seed=number, frequency=0.3)
    days = pd.to_timedelta(np.arange(n) * 365 // n, "D")
    return book.assign(start=(pd.Timestamp(f"{number}-01-01") + days).date)


@pytest.fixture(scope="module")
def refreshed_on_2024(unrun, tmp_path_factory):
    space = unrun.copy_to(tmp_path_factory.mktemp("monitored"))
    space.write("books/motor.csv", year(2024, 30_000).to_csv(index=False))
    roles = MOTOR_ROLES | {"id": "policy", "date": "start", "predictions": {"current": "price"}}
    space.configure("mybook", book=roles, calibration={"methods": ["distributional"]})
    space.command("run --env mybook")
    return space


@pytest.fixture
def monitor(refreshed_on_2024, tmp_path):
    space = refreshed_on_2024.copy_to(tmp_path)

    def run(outcomes, more="", status=0):
        space.write("so_far.csv", outcomes.to_csv(index=False))
        space.command(LINE + more, status)
        return space.latest(kind="monitor")

    return run


def test_a_steady_year_holds_in_any_batches(monitor):
    run = monitor(year(2025), ",fail_if_under_covered=true")
    assert run["monitoring"]["verdict"] == "holding"
    assert "Holding" in run["monitor_page"]
    months = run["monitor_by_month"]
    assert (len(months), months["n"].sum()) == (12, 12_000)
    assert months["above"].sum() == pytest.approx(months["expected_above"].sum(), rel=0.12)
    in_pieces = monitor(year(2025), ",compute.quote_batch_rows=2500")
    pd.testing.assert_frame_equal(in_pieces["monitor_by_month"], months)


def test_a_breach_says_for_whom_and_since_when(monitor):
    outcomes = year(2025)
    outcomes.loc[(outcomes["region"] == "North") & (outcomes.index >= 6_000), "amount"] *= 3
    found = monitor(outcomes, ",fail_if_under_covered=true", status=3)["monitoring"]
    alarm = found["alarms"][0]
    assert (found["verdict"], alarm["segment"]) == ("breached", "region = North")
    assert alarm["since"] in ("2025-06", "2025-07", "2025-08")
    assert "What to do" in " ".join(found["sentences"])


def test_more_claims_of_the_same_size_are_a_breach(monitor):
    outcomes = year(2025)
    extra = np.random.default_rng(0).gamma(1.5, 1_000, len(outcomes))
    outcomes["amount"] += extra * (outcomes.index % 12 == 0)
    assert monitor(outcomes)["monitoring"]["alarms"][0]["what"] == "claims"


def test_few_or_immature_outcomes_are_too_early(monitor):
    assert monitor(year(2025)[:100])["monitoring"]["verdict"] == "too early"
    immature = year(2025)
    immature.loc[immature.index % 2 == 0, "amount"] = 0
    assert monitor(immature)["monitoring"]["verdict"] == "too early"


def test_the_refreshs_own_rows_are_no_evidence(monitor):
    found = monitor(pd.concat([year(2024, 30_000), year(2025)[:100]]))["monitoring"]
    assert (found["verdict"], found["rows"]["new"]) == ("too early", 100)


def test_one_row_is_not_disclosed(monitor):
    run = monitor(year(2025)[:1].assign(amount=43_210.0))
    assert "43210" not in run.path("monitoring").read_text()


def test_a_rate_rise_that_follows_inflation_is_no_breach(monitor):
    outcomes = year(2025, 30_000)
    outcomes[["amount", "price"]] *= 1.25
    assert monitor(outcomes)["monitoring"]["verdict"] == "holding"


def test_an_ordinary_winter_is_no_breach(fresh):
    def seasonal(number):
        book = year(number, 40_000)
        is_winter = book.index < 10_000
        return book.assign(amount=book["amount"].where(is_winter | (book.index % 3 > 0), 0))

    fresh.write("books/motor.csv", pd.concat(map(seasonal, (2023, 2024))).to_csv(index=False))
    fresh.write("so_far.csv", seasonal(2025)[:10_000].to_csv(index=False))
    roles = MOTOR_ROLES | {"date": "start", "predictions": {"current": "price"}}
    fresh.configure("mybook", book=roles, calibration={"methods": ["distributional"]})
    fresh.command("run --env mybook")
    fresh.command(LINE)
    assert fresh.latest(kind="monitor")["monitoring"]["verdict"] == "holding"


def test_without_dates_a_renewal_is_not_taken_for_its_own_first_year(monitor):
    first = year(2024, 30_000).drop(columns="start")
    renewed = first[:5_000].assign(amount=first["amount"][:5_000] * 1.01)
    assert monitor(pd.concat([first, renewed]))["monitoring"]["rows"]["new"] == 5_000
