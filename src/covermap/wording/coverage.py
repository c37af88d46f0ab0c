"""Coverage in sentences."""

from typing import Any

from covermap.wording.numbers import count, fixed, nominal, percent, points, short_rule

MOSTLY = 2 / 3  # of the misses


def level_of(findings: dict[str, Any]) -> str:
    return f"{100 * (1 - findings['alpha']):.10g}%"


def brief(headline: dict[str, Any]) -> str:
    """The result in one line."""
    target = headline["target"] + " (simulated)" * headline["simulated"]
    winner = headline["winners"].get("global_winner")
    return (
        f"{target}, {headline['rows']['book']:,} rows: {headline['method']} covers "
        f"{headline['coverage']:.1%}, CVI {headline['cvi']:.3f}, {headline['verdict']}"
        + (f"; least loss: {winner}" if winner else "")
    )


def assessment_sentences(found: dict[str, Any]) -> list[str]:
    """One assessment, as a notebook shows it."""
    return [
        f"Verdict: {found['verdict']} (p_under = {found['p_under']:.2g}).",
        f"Coverage {found['marginal_coverage']:.1%} on {found['n']:,} rows, against "
        f"{level_of(found)}. CVI {found['cvi']:.4f}, ERT {found['ert']:.4f}.",
        f"A shortfall of {points(found['detectable_shortfall'])} on a tenth of the book could "
        f"have been detected.",
    ]


def side_missed(segment: dict[str, Any]) -> str:
    """Outcomes above their intervals are dearer than allowed for, and those below cheaper."""
    above = segment["miss_above"] / (segment["miss_above"] + segment["miss_below"])
    if 1 - MOSTLY < above < MOSTLY:
        return "missed on both sides"
    return f"missed mostly {'above' if above >= MOSTLY else 'below'}"


def segment_sentence(segment: dict[str, Any]) -> str:
    """The count behind the figure is of the confirming rows, which did not suggest the rule."""
    low, high = (fixed(100 * segment[f"coverage_{end}"], 0) for end in ("low", "high"))
    checked = segment["n_confirming"]
    return (
        f"{short_rule(segment['rule'])}: {percent(segment['coverage'])} covered [{low}, {high}], "
        f"or {count(segment['coverage'] * checked)} of {count(checked)} rows checked, "
        f"{side_missed(segment)}"
    )


def verdict_sentence(result: dict[str, Any]) -> str:
    """A method's verdict with the figure behind it, which may not be its overall coverage."""
    overall = f"covers {percent(result['coverage'])} overall"
    if result["verdict"] != "under-covered":
        return f"{overall}: {result['verdict']}"
    if segments := result["segments"]:
        worst = min(segments, key=lambda segment: segment["coverage"])
        return f"{overall}, but {percent(worst['coverage'])} where {short_rule(worst['rule'])}"
    return f"{overall}, but {percent(result['suspect_coverage'])} among the rows most in doubt"


def level_sentence(found: dict[str, Any]) -> str:
    """The verdict at a further level, with the figure behind it."""
    verdict = found["verdict"]
    if verdict == "under-covered" and found["suspect_coverage"] < found["coverage"]:
        where = "among the rows most in doubt"
        if isinstance(found["segment"], str):
            where += f", such as where {short_rule(found['segment'])}"
        verdict += f", at {percent(found['suspect_coverage'])} {where}"
    return (
        f"At {nominal(found['level'])}, {count(found['misses'])} outcomes are missed against "
        f"{count(found['expected_misses'])} expected: {verdict}."
    )


def says_little(found: dict[str, Any]) -> bool:
    """Most intervals are [0, 0], or end below the expected cost: valid, but of no use to quote."""
    return max(found.get(f"{name}_share", 0) for name in ("no_width", "below_point")) > 0.5


def width_sentences(found: dict[str, Any]) -> list[str]:
    """The shares of intervals that say nothing, unless they round to none."""
    empty, below = (found.get(f"{name}_share", 0) for name in ("no_width", "below_point"))
    if round(below, 2) > round(empty, 2) + 0.05:
        return [
            f"{empty:.0%} of the intervals have no width, and {below:.0%} end below the prediction."
        ]
    return [f"{empty:.0%} of the intervals have no width."] if round(empty, 2) else []


def do_not_quote(found: dict[str, Any]) -> str:
    return (
        f"Do not quote at {level_of(found)}: most intervals have no width, or end below the "
        f"expected outcome. Refresh at a higher level."
    )
