"""Which model to price with, and whom the champion misprices."""

from covermap.report.answers.answer import Answer, Tone, few, name
from covermap.report.results import Results
from covermap.wording import prices
from covermap.wording.numbers import clip, short_rule

NO_REVIEW = "This refresh has no price review. Make a new one."
LONGEST_ADVICE = 330


def advice(run: Results) -> Answer:
    question = "Which model should we price with?"
    if (decision := run.headline.get("decision")) is None:
        won = run.headline["winners"]["segments"]
        lines = [
            f"{name(s['expected_winner'])} is best where {short_rule(s['rule'])}." for s in won
        ]
        return Answer(question, "neutral", NO_REVIEW, details=few(lines))
    lead, grounds = prices.advice_parts(decision)
    text = " ".join([clip(grounds, LONGEST_ADVICE), *prices.evidence_sentences(decision)])
    tone: Tone = "caution" if decision["advice"] == "cannot tell" else "neutral"
    return Answer(question, tone, lead, text)


def mispricing(run: Results) -> Answer:
    question = "Who is mispriced, and by how much?"
    if (decision := run.headline.get("decision")) is None:
        return Answer(question, "neutral", NO_REVIEW)
    champion = decision["champion"]
    segments = [own for own in decision["segments"] if own["model"] == champion]
    level = next(own for own in decision["levels"] if own["model"] == champion)
    text = prices.level_sentence(level)
    if not segments:
        text += f" {prices.detectable_sentence(decision)}"
    else:
        text += " Actual over expected in the segments, which may overlap:"
    tone: Tone = "bad" if segments else "caution" if level["rebase"] else "neutral"
    details = few([f"{prices.segment_sentence(segment)}." for segment in segments])
    return Answer(question, tone, prices.mispricing_summary(decision), text, details)
