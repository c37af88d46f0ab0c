"""The findings in the plain lines that end a run."""

from typing import Any

SEGMENTS_SHOWN = 3


def level_of(findings: dict[str, Any]) -> str:
    return f"{100 * (1 - findings['alpha']):.10g}%"


def describe(findings: dict[str, Any]) -> list[str]:
    """The book, the method chosen, its coverage, and who is under-covered."""
    rows, baseline = findings["rows"], findings["baseline"]
    book = "Simulated motor book" if findings["simulated"] else "Book"
    level = level_of(findings)
    lines = [
        f"{book}: {rows['book']:,} rows, {rows['excluded']:,} excluded, "
        f"{rows['test']:,} kept for the test. Target: {findings['target']}.",
        f"Method chosen: {findings['method']}. For a level of {level}, it {_covers(findings)}",
        *_whom_it_fails(findings),
    ]
    if baseline and baseline["method"] != findings["method"]:
        lines += [f"By comparison, {baseline['method']} {_covers(baseline)}"]
        lines += _whom_it_fails(baseline)
    for own in findings["own_intervals"]:
        lines += [f"Your interval {own['method']} {_covers(own)}", *_whom_it_fails(own)]
    return lines


def brief(headline: dict[str, Any]) -> str:
    """The result in one line."""
    target = headline["target"] + " (simulated)" * headline["simulated"]
    winner = headline["winners"].get("global_winner")
    return (
        f"{target}, {headline['rows']['book']:,} rows: {headline['method']} covers "
        f"{headline['coverage']:.1%}, CVI {headline['cvi']:.3f}, {headline['verdict']}"
        + (f"; least loss: {winner}" if winner else "")
    )


def _covers(result: dict[str, Any]) -> str:
    low, high = 100 * result["coverage_low"], 100 * result["coverage_high"]
    return (
        f"covers {result['coverage']:.1%} [{low:.1f}, {high:.1f}] of the test rows, "
        f"with a CVI of {result['cvi']:.3f}."
    )


def _whom_it_fails(result: dict[str, Any]) -> list[str]:
    segments = result["segments"]
    if not segments:
        remark = (
            f"The rows most in doubt are {result['suspect_coverage']:.1%} covered; no simple rule "
            f"describes them."
            if result["verdict"] == "under-covered"
            else f"A shortfall of {100 * result['detectable_shortfall']:.1f} points on a tenth of "
            f"the book could have been detected."
        )
        return [f"  Verdict: {result['verdict']}. {remark}"]
    lines = [f"  Under-covered: {segment['description']}." for segment in segments]
    if more := len(lines[SEGMENTS_SHOWN:]):
        lines[SEGMENTS_SHOWN:] = [f"  The entry coverage_segments has {more} more."]
    return lines
