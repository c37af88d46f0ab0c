"""The six questions that open the pack, answered in plain sentences."""

from dataclasses import dataclass
from html import escape
from typing import Any, Literal

from covermap.assessment.evidence import LEAST_ROWS, MATERIAL
from covermap.report.results import Results
from covermap.report.wording import UNBOUNDED, clip, count, fixed, listed, number, percent, points

MOST_LISTED, LONGEST_RULE, LONGEST_NAME = 3, 110, 60
SHIFTS = ("moderate shift", "large shift")
Tone = Literal["good", "caution", "bad", "neutral"]


@dataclass(frozen=True)
class Answer:
    """`lead` is the answer in a few words, `text` its grounds, and `details` a short list."""

    question: str
    tone: Tone
    lead: str
    text: str = ""
    details: tuple[str, ...] = ()
    after: str = ""

    def __str__(self) -> str:
        lines = [self.question, f"{self.lead} {self.text}", *(f"- {d}" for d in self.details)]
        return "\n".join([*lines, self.after]).strip()

    def _repr_html_(self) -> str:
        question, rest = escape(str(self)).split("\n", 1)
        # These classes keep a notebook from reading the $ in a user's names as mathematics.
        return (
            f'<p class="tex2jax_ignore mathjax_ignore" style="white-space: pre-line">'
            f"<b>{question}</b>\n{rest}</p>"
        )


def answers(run: Any) -> dict[str, Answer]:
    """The answers by topic: overall, failures, method, challenger, changes and next."""
    run = Results.of(run)
    return {
        "overall": _overall(run),
        "failures": _failures(run),
        "method": _method(run),
        "challenger": _challenger(run),
        "changes": _changes(run),
        "next": Answer("What should be done next?", "neutral", "", details=tuple(_steps(run))),
    }


def _name(name: str) -> str:
    return clip(name, LONGEST_NAME)


def _end(value: float | None) -> str:
    """JSON has no infinity, so the headline holds null in its place."""
    return UNBOUNDED if value is None else number(value)


def _few(lines: list[str]) -> tuple[str, ...]:
    more = len(lines) - MOST_LISTED
    return (*lines[:MOST_LISTED], *[f"And {more} more, listed below."] * (more > 0))


def _is_unbounded(run: Results) -> bool:
    """An upper bound alone has no finite width either, but it can be missed."""
    no_width = run.headline["mean_width"] is None
    return no_width and run.of_method("cvi_summary")["miss_above"].iloc[0] == 0


def _least_tolerated(run: Results) -> float:
    return run.level - MATERIAL * run.headline["alpha"]


def _falls_short(run: Results) -> bool:
    found = run.headline
    return found["coverage_high"] < run.level and found["coverage"] <= _least_tolerated(run)


def _overall(run: Results) -> Answer:
    found = run.headline
    text = (
        f"The {_name(run.chosen)} intervals aim at {run.level_text} and cover "
        f"{percent(found['coverage'])} of {count(found['rows']['test'])} test {run.unit} "
        f"(95% bounds {percent(found['coverage_low'])} to {percent(found['coverage_high'])})."
    )
    tone: Tone = "caution"
    if _falls_short(run):
        tone, lead = "bad", "No."
    elif _is_unbounded(run):
        lead = "Only with infinite bounds."
        text += " An infinite bound cannot be missed, and says nothing."
    elif found["coverage_high"] < run.level:
        lead = "Nearly."
        text += " That is short of the aim, by too little to count as material."
    elif found["coverage_low"] < _least_tolerated(run):
        lead = "No shortfall is confirmed."
        text += " The test is too small to rule one out."
    elif found["guarantee_in_doubt"]:
        lead = "Yes, on this book."
    else:
        tone, lead = "good", "Yes."
    if found["coverage_low"] > run.level and run.has_floor and not _is_unbounded(run):
        text += " Policies without a claim push coverage above the aim."
    claims = run.coverage_of(run.chosen, "outcome").query("level == 'claim'")["coverage"]
    if (claims < run.level).any():
        text += f" Among claimants, where nothing is promised, it is {percent(claims.iloc[0])}."
    if found["guarantee_in_doubt"]:
        text += " The book has drifted, so new business may not be covered as well."
    own = [f"Your interval {_verdict(result)}" for result in found["own_intervals"]]
    return Answer("Do the intervals hold overall?", tone, lead, text, _few(own))


def _verdict(result: dict[str, Any]) -> str:
    return f"{_name(result['method'])} covers {percent(result['coverage'])}: {result['verdict']}."


def _segment(run: Results, segment: dict[str, Any]) -> str:
    low, high = (fixed(100 * segment[f"coverage_{end}"], 1) for end in ("low", "high"))
    return (
        f"{clip(segment['rule'], LONGEST_RULE)} ({count(segment['n'])} test {run.unit}, "
        f"{percent(segment['coverage'])} covered [{low}, {high}])"
    )


def _failures(run: Results) -> Answer:
    found, segments = run.headline, run.headline["segments"]
    detectable = points(found["detectable_shortfall"])
    tone: Tone = "bad"
    if segments:
        subject, pronoun = f"{len(segments)} segments are", "Each"
        if len(segments) == 1:
            subject, pronoun = "One segment is", "It"
        lead = f"{subject} under-covered."
        text = f"{pronoun} was found on half of the test rows; its coverage is from the other half."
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
    others = [("The baseline,", ",", found["baseline"])] if "baseline" in run.roles.values() else []
    others += [("Your interval", "", own) for own in found["own_intervals"]]
    after = [
        f"{role} {_name(other['method'])}{comma} fails where {_segment(run, other['segments'][0])}"
        + (
            f", and in {more} more segment{'s' * (more > 1)}."
            if (more := len(other["segments"]) - 1)
            else "."
        )
        for role, comma, other in others
        if other["segments"]
    ]
    details = _few([f"{_segment(run, segment)}." for segment in segments])
    return Answer("For whom do they fail?", tone, lead, text, details, " ".join(after[:2]))


def _method(run: Results) -> Answer:
    found, rivals = run.headline, run["ranking"].iloc[1:]
    tied = list(rivals.loc[rivals["could_be_best"], "predictor_name"])
    tone: Tone = "neutral"
    if rivals.empty:
        text = "It was the only candidate."
    elif found["rows"]["calibration"] < LEAST_ROWS:
        tone = "caution"
        text = f"The choice is unreliable: it rests on {found['rows']['calibration']} rows."
    elif tied:
        text = f"It ranks first of {len(rivals) + 1}, but not clearly ahead of {listed(tied)}."
    else:
        text = f"It ranks first of {len(rivals) + 1}, clearly ahead of every other."
    text += (
        f" On test rows that played no part in the choice, its coverage strays from "
        f"{run.level_text} by {points(found['cvi'])} on average (CVI {fixed(found['cvi'])})"
    )
    if "baseline" in run.roles.values():
        text += f", against {points(found['baseline']['cvi'])} for {found['baseline']['method']}"
    text += "."
    if "baseline" in run.roles.values() and found["mean_width"] is not None:
        widths = [_end(result["mean_width"]) for result in (found, found["baseline"])]
        text += f" Its mean width is {widths[0]}, against {widths[1]}."
    if run.has_floor:
        text += f" Rare claims put a floor of about {fixed(found['cvi_floor'])} under any CVI."
    question = "Which method should be used, and how sure is that?"
    is_usable = not (_falls_short(run) or _is_unbounded(run))
    lead = "Use {}." if is_usable else "None yet; {} is the best of those tried."
    return Answer(question, tone, lead.format(_name(run.chosen)), text)


def _challenger(run: Results) -> Answer:
    question, winners = "Where is the challenger better?", run.headline["winners"]
    champion = _name(winners["champion"])
    if not winners["compared"]:
        text = f"The only model is {champion}. Add a challenger under book.predictions."
        return Answer(question, "neutral", "There is no challenger.", text)
    segments = run["winner_segments"]
    won = segments[segments["expected_winner"] != winners["champion"]]
    if won.empty:
        return Answer(question, "neutral", "Nowhere that can be confirmed.", _unbeaten(run))
    details = [
        f"{_name(segment['expected_winner'])} where {clip(segment['rule'], LONGEST_RULE)}."
        for segment in won.to_dict("records")
    ]
    bounds = f"{_end(winners['routing_gain_low'])} to {_end(winners['routing_gain_high'])}"
    text = (
        f"There its expected {run.loss} loss is confirmed to be lower than that of the "
        f"champion, {champion}:"
    )
    mean_loss = run["winner_models"].set_index("model")["mean_loss"][winners["champion"]]
    after = (
        f"On the test rows, switching saves {number(winners['routing_gain'])} of a mean loss of "
        f"{number(mean_loss)} (95% bounds {bounds}{'' if _routing_pays(run) else ': maybe none'})."
    )
    lead = f"On {percent(winners['routed_share'])} of the book."
    return Answer(question, "neutral", lead, text, _few(details), after)


def _unbeaten(run: Results) -> str:
    winners = run.headline["winners"]
    champion, *challengers = winners["models"]
    text = (
        f"In no segment is {'any challenger' if challengers[1:] else _name(challengers[0])} "
        f"confirmed to have a lower expected loss than the champion, {_name(champion)}."
    )
    if winners["global_winner"] != champion:
        is_clear = run["winner_models"].set_index("model")["gap_low"][champion] > 0
        text += f" Over the whole book {_name(winners['global_winner'])} leads, "
        text += "and the test rows bear that out." if is_clear else "but that may be chance."
    if share := winners["expected_share"][champion]:
        text += f" The champion is confirmed as the best on {percent(share)} of the book."
    return text


def _routing_pays(run: Results) -> bool:
    return (run.headline["winners"].get("routing_gain_low") or 0) > 0


def _shifted(run: Results) -> list[str]:
    stability = run["population_stability"].sort_values("psi", ascending=False)
    return list(stability.loc[stability["reading"].isin(SHIFTS), "variable"])


def _changes(run: Results) -> Answer:
    question = "What changed since the last refresh?"
    if not run.headline["changes"]["previous_run_id"]:
        text = "The next one in this environment will be compared with it."
        return Answer(question, "neutral", "This is the first refresh.", text)
    changed = int(run["refresh_changes"]["changed"].sum())
    lead = (
        f"{changed} of {len(run['refresh_changes'])} headline results."
        if changed
        else "No headline result."
    )
    text = clip(" ".join(run.headline["changes"]["sentences"]), 500)
    return Answer(question, "caution" if _shifted(run) else "neutral", lead, text)


def _steps(run: Results) -> list[str]:
    found, chosen = run.headline, _name(run.chosen)
    if _falls_short(run):
        first = "Do not rely on these intervals. Look for drift, or calibrate on more rows."
    elif _is_unbounded(run):
        first = "Lower the level or calibrate on more rows, until the bounds are finite."
    elif found["segments"]:
        first = f"Use {chosen}, but review the under-covered segments first; quotes flag them."
    elif found["verdict"] == "under-covered":
        first = f"Use {chosen} with care: look at the weakest groups, and at eta_hat in quotes."
    elif found["verdict"] == "insufficient evidence":
        first = "Gather more data before relying on the intervals for any one group."
    elif found["guarantee_in_doubt"]:
        first = f"Do not assume that {chosen} will cover new business as it covers this book."
    else:
        first = f"Use the {chosen} intervals for new business like this book's."
    failing = [own["method"] for own in found["own_intervals"] if own["verdict"] == "under-covered"]
    models = run["model_summary"]
    off = [
        f"{fixed(model['actual_over_expected'], 2)} for {clip(model['model'], 40)}"
        for model in models[(models["ae_low"] > 1) | (models["ae_high"] < 1)].to_dict("records")
    ]
    drifted, pays = found["guarantee_in_doubt"], _routing_pays(run)
    unclear = found["winners"].get("routed_share") and not pays
    pointlike = run.of_method("cvi_summary")["median_width"].iloc[0] == 0
    shifted = _shifted(run)
    passed = run["cvi_summary"].query("verdict == 'no material under-coverage found'")["method"]
    sound = [name for name in run["ranking"]["predictor_name"] if name in set(passed)]
    steps = {
        first: True,
        f"No under-coverage was found in {listed(sound, 3)}. To favour that over a lower CVI, "
        f"raise cc_select.under_weight.": found["verdict"] == "under-covered" and sound,
        "Refresh at a higher level too: at this one, most intervals have no width.": pointlike,
        "Recalibrate on the most recent rows, and check that with an out-of-time split.": drifted,
        f"Find out why the population has shifted in {listed(shifted, 3)}.": shifted,
        f"Revise or replace your under-covered intervals: {listed(failing)}.": failing,
        f"Check the level of the predictions: actual over expected is {listed(off)}.": off,
        "Consider the challenger where it is confirmed to be better.": pays,
        "Keep the champion until the gain from switching is clear.": unclear,
    }
    return [step for step, applies in steps.items() if applies]
