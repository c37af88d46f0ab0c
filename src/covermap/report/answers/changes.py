"""Totals, the trend, and what has changed since the last refresh."""

from covermap.report.answers.answer import Answer, Tone
from covermap.report.results import Results
from covermap.stats.stability import NO_FACTORS, SHIFTS
from covermap.wording.changes import UNTESTED, WITHIN_CHANCE
from covermap.wording.numbers import clip
from covermap.wording.totals import backtest_sentence, share_held
from covermap.wording.trend import trend_sentences

LONGEST = 330  # characters, so that the answers fit on one screen
# The groups overlap, so a sound model's 90% ranges have held anything from about this share up.
LEAST_HELD = 0.83
_IDLE = (WITHIN_CHANCE, UNTESTED)  # the section on change lists these


def totals(run: Results) -> Answer:
    question = "Do the ranges for totals hold?"
    sizes = run.headline.get("totals")
    if not sizes:
        text = "This refresh has no totals." if sizes is None else backtest_sentence(sizes)
        return Answer(question, "neutral", "Not tested.", text)
    tone: Tone = "good" if share_held(sizes) >= LEAST_HELD else "caution"
    lead = "In the back-test, yes." if tone == "good" else "Less often than they should."
    text = f"{backtest_sentence(sizes)} That is no guarantee, and leaves out catastrophes."
    return Answer(question, tone, lead, text)


def shifted(run: Results) -> list[str]:
    stability = run["population_stability"].sort_values("psi", ascending=False)
    moved = stability["reading"].isin(SHIFTS) & ~stability["variable"].isin(NO_FACTORS)
    return list(stability.loc[moved, "variable"])


def since_the_last_refresh(run: Results) -> Answer:
    question = "What is changing?"
    trend = " ".join(trend_sentences(run.headline["trend"])) if "trend" in run.headline else ""
    if not run.headline["changes"]["previous_run_id"]:
        return Answer(question, "neutral", "This is the first refresh.", trend)
    table = run["refresh_changes"]
    real = int(table["beyond_chance"].sum()) if "beyond_chance" in table else 0
    lead = f"{int(table['changed'].sum())} of {len(table)} results changed."
    if "beyond_chance" in table:
        lead = f"{lead[:-1]}, {real or 'none'} beyond chance."
    inputs, *results, mix = run.headline["changes"]["sentences"]
    text = " ".join([inputs, mix, *(line for line in results if not line.startswith(_IDLE))])
    tone: Tone = "caution" if real or shifted(run) else "neutral"
    return Answer(question, tone, lead, clip(text, LONGEST), after=trend)
