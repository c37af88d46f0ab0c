"""The lines that end a refresh: the pack's first screen, in brief."""

from typing import Any

from covermap.wording import coverage, prices
from covermap.wording.methods import explained
from covermap.wording.numbers import fixed, percent, points
from covermap.wording.totals import backtest_sentence
from covermap.wording.trend import trend_sentences

SEGMENTS_SHOWN = 3


def closing_sentences(findings: dict[str, Any]) -> list[str]:
    rows, decision = findings["rows"], findings["decision"]
    book = "Simulated motor book" if findings["simulated"] else "Book"
    return [
        f"{book}: {rows['book']:,} rows, {rows['excluded']:,} excluded, "
        f"{rows['test']:,} tested. Target: {findings['target']}.",
        prices.advice_sentence(decision),
        *_indented(prices.evidence_sentences(decision)),
        *_indented(prices.level_sentences(decision)),
        *prices.mispricing_sentences(decision),
        f"Method chosen: {explained(findings['method'])}.",
        *_indented(_intervals(findings)),
        *(
            f"Your interval {own['method']} {coverage.verdict_sentence(own)}."
            for own in findings["own_intervals"]
        ),
        backtest_sentence(findings["totals"]),
        *trend_sentences(findings["trend"]),
    ]


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _intervals(found: dict[str, Any]) -> list[str]:
    low, high = (fixed(100 * found[f"coverage_{end}"], 1) for end in ("low", "high"))
    lines = [
        f"For a level of {coverage.level_of(found)}, it covers {percent(found['coverage'])} "
        f"[{low}, {high}] of the test rows."
    ]
    lines += coverage.width_sentences(found)
    if coverage.says_little(found):
        lines.append(coverage.do_not_quote(found))
    segments = found["segments"]
    lines += [f"Under-covered: {coverage.segment_sentence(s)}." for s in segments[:SEGMENTS_SHOWN]]
    if more := len(segments[SEGMENTS_SHOWN:]):
        lines.append(f"The entry coverage_segments has {more} more.")
    if not segments:
        lines.append(f"Verdict: {found['verdict']}. {_grounds(found)}")
    return lines + [coverage.level_sentence(level) for level in found["levels"]]


def _grounds(found: dict[str, Any]) -> str:
    if found["verdict"] == "under-covered":
        return (
            f"The rows most in doubt are {percent(found['suspect_coverage'])} covered; no simple "
            f"rule describes them."
        )
    return (
        f"A shortfall of {points(found['detectable_shortfall'])} on a tenth of the book could "
        f"have been detected."
    )
