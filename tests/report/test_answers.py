"""The first screen must follow the numbers, whatever they are."""

import pytest

from covermap.report import answers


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
    assert answered(refresh, verdict=verdict, segments=[])["failures"].tone == tone


def test_segments_past_the_first_few_are_counted(refresh):
    segments = [
        {"rule": f"band = {band}", "n": 1200} | coverage(0.6, 0.7, 0.8) for band in range(5)
    ]
    said = answered(refresh, verdict="under-covered", segments=segments)["failures"]
    assert said.lead == "5 segments are under-covered."
    assert said.details[0] == "band = 0 (1,200 test policies, 70.0% covered [60.0, 80.0])."
    assert said.details[3:] == ("And 2 more, listed below.",)


def test_ties_and_small_books_temper_the_choice(refresh):
    ranking = refresh["ranking"]
    clear, tied = (
        answered(refresh, {"ranking": ranking.assign(could_be_best=ranking["rank"] <= last)})[
            "method"
        ].text
        for last in (1, 2)
    )
    assert "clearly ahead of every other" in clear
    assert f"not clearly ahead of {ranking['predictor_name'][1]}." in tied
    small = answered(refresh, rows=refresh["headline"]["rows"] | {"calibration": 300})
    assert "unreliable" in small["method"].text


def test_only_a_confirmed_gain_recommends_the_challenger(refresh):
    def said(winner, low):
        segments = refresh["winner_segments"].reindex([0])
        winners = {"routed_share": 0.2, "routing_gain": 1, "routing_gain_low": low}
        return answered(
            refresh,
            {"winner_segments": segments.assign(rule="age < 30", expected_winner=winner)},
            winners=refresh["headline"]["winners"] | winners,
        )

    assert said("proposed", 0.5)["challenger"].details == ("proposed where age < 30.",)
    assert "Consider the challenger" in str(said("proposed", 0.5)["next"])
    for unclear in (-0.1, None):
        assert "Keep the champion" in str(said("proposed", unclear)["next"])
    assert said("current", 0)["challenger"].lead == "Nowhere that can be confirmed."


def test_a_first_refresh_and_a_later_one(bare, awkward):
    assert answers(bare)["changes"].lead == "This is the first refresh."
    later = answers(awkward)
    assert "age (large shift)" in later["changes"].text
    assert "shifted in age" in str(later["next"])


def test_answers_stay_text_in_a_notebook(awkward):
    assert "<u>" not in "".join(answer._repr_html_() for answer in answers(awkward).values())
