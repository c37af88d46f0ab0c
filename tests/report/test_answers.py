"""The first screen must follow the numbers, whatever they are."""

import re
from pathlib import Path

import pandas as pd
import pytest

import covermap
from covermap.report import answers, figures


def answered(run, tables=None, **headline):
    entries = {name: run[name] for name in run if not run.path(name).name.endswith("fitted.json")}
    return answers(entries | (tables or {}) | {"headline": run["headline"] | headline})


def coverage(low, middle, high):
    return {"coverage_low": low, "coverage": middle, "coverage_high": high}


@pytest.mark.parametrize(
    ("found", "tone", "lead"),
    [
        (coverage(0.89, 0.90, 0.91), "good", "Yes."),
        (
            coverage(0.89, 0.90, 0.91) | {"guarantee_in_doubt": True},
            "caution",
            "Yes, on this book.",
        ),
        (coverage(0.888, 0.893, 0.898), "caution", "Nearly."),
        (coverage(0.75, 0.85, 0.93), "caution", "No shortfall is confirmed."),
        (coverage(0.84, 0.85, 0.86), "bad", "No."),
    ],
)
def test_overall_answer_follows_the_bounds(refresh, found, tone, lead):
    said = answered(refresh, **found)
    assert (said["overall"].tone, said["overall"].lead) == (tone, lead)
    assert f"{found['coverage']:.1%}" in said["overall"].text
    assert said["next"].details[0].startswith("Do not rely") == (tone == "bad")
    assert said["method"].lead.startswith("Use") == (tone != "bad")


def test_infinite_bounds_are_no_success(workspace):
    workspace.configure(
        "mybook", alpha=0.0001, calibration={"methods": ["raw", "pearson_weighted"]}
    )
    workspace.command("run --env mybook")
    run = workspace.latest()
    said = answers(run)
    assert said["overall"].lead == "Only with infinite bounds."
    assert "until the bounds are finite" in said["next"].details[0]
    assert "99.99% prediction intervals" in run["validation_pack"]


def test_an_upper_bound_alone_is_not_taken_for_an_infinite_one(bare):
    assert bare["headline"]["mean_width"] is None
    assert "infinite" not in str(answers(bare)["overall"])


@pytest.mark.parametrize(
    ("verdict", "tone"),
    [
        ("under-covered", "bad"),
        ("insufficient evidence", "caution"),
        ("no material under-coverage found", "good"),
    ],
)
def test_no_named_segment_is_not_always_good_news(refresh, verdict, tone):
    none = {"coverage_segments": refresh["coverage_segments"].head(0)}
    assert answered(refresh, none, verdict=verdict, segments=[])["failures"].tone == tone


def test_ties_and_small_books_temper_the_choice(refresh):
    ranking = refresh["ranking"]
    clear, tied = (
        answered(refresh, {"ranking": ranking.assign(could_be_best=ranking["rank"] <= last)})[
            "method"
        ].text
        for last in (1, 2)
    )
    assert "clearly ahead of every other" in clear
    assert "not clearly ahead of 1 of them." in tied
    small = answered(refresh, rows=refresh["headline"]["rows"] | {"calibration": 300})
    assert "unreliable" in small["method"].text


def test_a_first_refresh_and_a_later_one(bare, awkward):
    assert answers(bare)["changes"].lead == "This is the first refresh."
    later = answers(awkward)
    assert "age (large shift)" in later["changes"].text
    assert "shifted in age" in str(later["next"])


def test_answers_stay_text_in_a_notebook(awkward):
    assert "<u>" not in "".join(answer._repr_html_() for answer in answers(awkward).values())


def test_a_segment_gives_its_count_and_its_side_and_the_rest_are_counted(refresh):
    segment = {"method": refresh["headline"]["method"], "n": 141, "n_confirming": 66}
    segment |= coverage(0.65, 51 / 66, 0.87) | {"miss_below": 12 / 66, "miss_above": 3 / 66}
    segments = pd.DataFrame([segment | {"rule": f"band = {band}"} for band in range(5)])
    said = answered(refresh, {"coverage_segments": segments}, verdict="under-covered")["failures"]
    assert said.lead == "5 segments are under-covered."
    assert said.details[0] == (
        "band = 0: 77.3% covered [65, 87], or 51 of 66 rows checked, missed mostly below."
    )
    assert said.details[-1].endswith("And 3 more below.")


def test_a_verdict_stands_beside_the_figure_behind_it(refresh):
    own = {"method": "theirs", "coverage": 0.907, "verdict": "under-covered", "segments": []}
    said = answered(refresh, own_intervals=[own | {"suspect_coverage": 0.71}])["failures"]
    assert "90.7% overall, but 71.0% among the rows most in doubt" in str(said)


def test_the_advice_and_the_money_come_first(refresh):
    advice, mispricing, *_ = answers(refresh).values()
    assert advice.lead == "Route between the models."
    assert re.fullmatch(
        r"Even at the right total, current is \d+k short in confirmed segments.", mispricing.lead
    )
    assert refresh.sentences[1].startswith(advice.lead)
    assert advice.lead in refresh._repr_html_()


def test_a_refresh_of_format_1_is_answered_and_drawn():
    run = covermap.load_run(Path(__file__).parents[1] / "stored_runs/format_1/data")
    assert "no price review" in answers(run)["mispricing"].lead
    assert f"{run['headline']['coverage']:.1%}" in run._repr_html_()
    assert figures.double_lift(run).axes
