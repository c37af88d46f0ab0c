"""Whether the intervals hold, for whom they fail, and which method to use."""

from covermap.assessment.thresholds import MATERIAL, MIN_ROWS
from covermap.report.answers.answer import Answer, Tone, few, name
from covermap.report.results import Results
from covermap.wording.coverage import (
    level_sentence,
    says_little,
    segment_sentence,
    verdict_sentence,
    width_sentences,
)
from covermap.wording.methods import explained
from covermap.wording.numbers import count, fixed, listed, nominal, percent, points


def is_unbounded(run: Results) -> bool:
    """An upper bound alone has no finite width either, but it can be missed."""
    no_width = run.headline["mean_width"] is None
    return no_width and run.of_method("cvi_summary")["miss_above"].iloc[0] == 0


def _least_tolerated(run: Results) -> float:
    return run.level - MATERIAL * run.headline["alpha"]


def falls_short(run: Results) -> bool:
    found = run.headline
    return found["coverage_high"] < run.level and found["coverage"] <= _least_tolerated(run)


def failed_levels(run: Results) -> list[str]:
    levels = run.headline.get("levels", [])
    return [nominal(own["level"]) for own in levels if own["verdict"] == "under-covered"]


def overall(run: Results) -> Answer:
    found = run.headline
    text = (
        f"Made by {explained(name(run.chosen))}, they aim at {run.level_text} and cover "
        f"{percent(found['coverage'])} of {count(found['rows']['test'])} test {run.unit} "
        f"[{percent(found['coverage_low'])}, {percent(found['coverage_high'])}]."
    )
    tone: Tone = "caution"
    if falls_short(run):
        tone, lead = "bad", "No."
    elif is_unbounded(run):
        lead = "Only with infinite bounds."
        text += " An infinite bound cannot be missed, and says nothing."
    elif found["coverage_high"] < run.level:
        lead = "Nearly."
        text += " That is short of the aim, by too little to count as material."
    elif found["coverage_low"] < _least_tolerated(run):
        lead = "No shortfall is confirmed."
        text += " The test is too small to rule one out."
    elif run.has_drifted:
        lead = "Yes, on this book."
    elif says_little(found):
        lead = "Yes, but they say little."
    else:
        tone, lead = "good", "Yes."
    if found["coverage_low"] > run.level and run.has_floor and not is_unbounded(run):
        text += " Policies without a claim push coverage above the aim."
    claims = run.coverage_of(run.chosen, "outcome").query("level == 'claim'")["coverage"]
    if (claims < run.level).any():
        text += f" Among claimants, where nothing is promised, it is {percent(claims.iloc[0])}."
    text = " ".join([text, *width_sentences(found)])
    if run.has_drifted:
        text += " The book has drifted, so new business may not be covered as well."
    if failed := failed_levels(run):
        tone, lead = (
            "bad",
            lead if tone == "bad" else f"At {run.level_text}, but not at {listed(failed)}.",
        )
    levels = [level_sentence(level) for level in found.get("levels", [])]
    return Answer("Do the intervals hold overall?", tone, lead, text, tuple(levels))


def failures(run: Results) -> Answer:
    found = run.headline
    segments = run.of_method("coverage_segments").to_dict("records")
    detectable = points(found["detectable_shortfall"])
    tone: Tone = "bad"
    if segments:
        subject = "One segment is" if len(segments) == 1 else f"{len(segments)} segments are"
        lead = f"{subject} under-covered."
        text = "A miss above is an outcome dearer than its interval, and one below is cheaper."
    elif found["verdict"] == "under-covered":
        lead = f"Some {run.unit} are under-covered."
        text = (
            f"The {run.unit} most in doubt are {percent(found['suspect_coverage'])} covered, but "
            f"no simple rule describes them."
        )
    elif found["verdict"] == "insufficient evidence":
        tone, lead = "caution", "There is too little evidence to say."
        text = f"A shortfall of less than {detectable} on a tenth of the book could pass unseen."
    else:
        tone, lead = "good", "No material under-coverage was found."
        text = f"A shortfall of {detectable} on a tenth of the book would probably have shown."
    ours = few([f"{segment_sentence(segment)}." for segment in segments])
    theirs = [
        f"Your interval {name(own['method'])} {verdict_sentence(own)}."
        for own in found["own_intervals"]
    ]
    return Answer("For whom do they fail?", tone, lead, text, (*ours, *few(theirs, 1)))


def method(run: Results) -> Answer:
    found, ranking = run.headline, run["ranking"]
    rivals = ranking[ranking["predictor_name"] != run.chosen]
    tied = int(rivals["could_be_best"].sum())
    tone: Tone = "neutral"
    if rivals.empty:
        text = "It was the only candidate."
    elif found["rows"]["calibration"] < MIN_ROWS:
        tone = "caution"
        text = f"The choice is unreliable: it rests on {found['rows']['calibration']} rows."
    elif ranking["predictor_name"].iloc[0] != run.chosen:
        text = "It is the default, and no other method is clearly better."
        if ranking["pool_verdict"].iloc[0] == "under-covered":
            text = "One with a lower CVI under-covers some of the calibration rows."
    elif tied:
        text = f"It ranks first of {len(ranking)}, but not clearly ahead of {tied} of them."
    else:
        text = f"It ranks first of {len(ranking)}, clearly ahead of every other."
    text += (
        f" A row's chance of being covered strays from {run.level_text} by "
        f"{points(found['cvi'])} on average (its CVI)"
    )
    if run.has_floor:
        text += f", of which rare claims force {fixed(100 * found['cvi_floor'], 1)}"
    if "baseline" in run.roles.values():
        baseline = found["baseline"]
        text += f". A plain band around the prediction strays by {fixed(100 * baseline['cvi'], 1)}"
        if baseline["verdict"] == "under-covered":
            text += f", and {verdict_sentence(baseline)}"
    is_usable = not (falls_short(run) or is_unbounded(run) or says_little(found))
    lead = "Use {}." if is_usable else "None yet; {} is the best of those tried."
    question = "Which method should make them?"
    return Answer(question, tone, lead.format(name(run.chosen)), text + ".")
