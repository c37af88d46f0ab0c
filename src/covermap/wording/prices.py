"""The price review in sentences. They take a decision as it is made, or as JSON gives it back."""

from typing import Any

import pandas as pd

from covermap.wording.numbers import amount, clip, count, fixed, listed, number, short_rule

Decision = dict[str, Any]
SWITCHES = ("adopt", "route", "blend")
SEGMENTS_SHOWN = 3
LONGEST_NAME = 40
MAX_DETECTABLE = 0.9  # beyond it, no figure is worth stating


def price_sentences(decision: Decision) -> list[str]:
    return [
        advice_sentence(decision),
        *evidence_sentences(decision),
        *level_sentences(decision),
        *mispricing_sentences(decision),
        cap_sentence(decision),
    ]


def advice_sentence(decision: Decision) -> str:
    return " ".join(advice_parts(decision))


def advice_parts(decision: Decision) -> tuple[str, str]:
    """What to do, and why."""
    champion = clip(decision["champion"], LONGEST_NAME)
    if decision["challenger"] is None:
        return f"Keep {champion}.", "There is no challenger, so that is no approval of its prices."
    challenger = clip(decision["challenger"], LONGEST_NAME)
    match decision["advice"]:
        case "adopt":
            return (
                f"Adopt {challenger}.",
                f"It shares the cost among policies better than {champion}.",
            )
        case "route":
            routes = "; ".join(
                f"{clip(route['model'], LONGEST_NAME)} where {short_rule(route['rule'])}"
                for route in decision["routes"]
            )
            return "Route between the models.", f"Use {routes}. Keep {champion} for the rest."
        case "blend":
            weight = decision["blend_weight"]
            return (
                f"Blend {weight:.0%} of {challenger} with {1 - weight:.0%} of {champion}.",
                f"With each rebased, that prices better than {champion} alone.",
            )
        case "keep" if decision["same_shape"]:
            return f"Keep {champion}.", f"The challenger, {challenger}, can differ only in level."
        case "keep":
            return (
                f"Keep {champion}.",
                f"It shares the cost among policies better than {challenger}.",
            )
    outlook = "They are so close that a hundred times the rows might not decide."
    if rows := decision["rows_to_decide"]:
        outlook = (
            f"About {count(rows)} rows, against {count(decision['n'])} now, would decide a gap "
            f"like this."
        )
    return f"Cannot tell {challenger} from {champion}.", f"Use {champion} meanwhile. {outlook}"


def evidence_sentences(decision: Decision) -> list[str]:
    """The gaps, who would move, and the money."""
    if decision["challenger"] is None or decision["same_shape"]:
        return []
    gaps, lines = decision["gaps"], []
    name = {"route": "routing", "blend": "the blend"}.get(
        decision["advice"], decision["challenger"]
    )
    gini = f", and the Gini index (higher is better) by {_bounded(gaps, 'gini_gap')}" * pd.notna(
        gaps["gini_gap"]
    )
    champion = clip(decision["champion"], LONGEST_NAME)
    lines.append(
        f"Against {champion}, {clip(str(name), LONGEST_NAME)} changes the mean {decision['loss']} "
        f"loss (lower is better) by {_bounded(gaps, 'deviance_gap')}{gini}."
    )
    if decision["advice"] in SWITCHES:
        truth = "routed prices are" if decision["advice"] == "route" else "best blend is"
        lines.append(
            f"Switching removes about {amount(decision['mispricing_removed'])} of "
            f"underpricing, and as "
            f"much overpricing, if the {truth} right and no customer leaves."
        )
        if decision["moved_over_10"] is not None:
            lines.append(
                f"{decision['moved_over_10']:.0%} of policies move by over 10%, and "
                f"{decision['moved_over_20']:.0%} by over 20%."
            )
    if decision["advice"] != "blend" and 0 < decision["blend_weight"] < 1:
        challenger = clip(decision["challenger"], LONGEST_NAME)
        lines.append(f"The best blend would have {decision['blend_weight']:.0%} of {challenger}.")
    return lines


def _bounded(figures: dict[str, float], name: str) -> str:
    value, low, high = (number(figures[name + end]) for end in ("", "_low", "_high"))
    return f"{value} [{low}, {high}]"


def ratio(figures: dict[str, Any]) -> str:
    """Actual over expected, with its bounds."""
    value, low, high = (fixed(figures[k], 2) for k in ("actual_over_expected", "ae_low", "ae_high"))
    return f"{value} [{low}, {high}]"


def level_sentences(decision: Decision) -> list[str]:
    """The champion's level, and that of each other model that should be rebased."""
    return [
        level_sentence(level)
        for level in decision["levels"]
        if level["rebase"] or level["model"] == decision["champion"]
    ]


def level_sentence(level: dict[str, Any]) -> str:
    figures = f"actual {amount(level['actual'])}, expected {amount(level['expected'])}"
    if pd.notna(level["actual_over_expected"]):
        figures += f", a ratio of {ratio(level)}"
    if pd.notna(level["loss_ratio"]):
        figures += f"; loss ratio {level['loss_ratio']:.1%}"
    side = "cheap" if level["shortfall"] > 0 else "dear"
    verdict = f" It is too {side} overall: rebase it." if level["rebase"] else ""
    return f"Level of {clip(level['model'], LONGEST_NAME)}: {figures}.{verdict}"


def segment_sentence(segment: dict[str, Any]) -> str:
    """Such as "fuel = diesel: 1.15 [1.09, 1.21], short by 1.02m; proposed gives 1.01"."""
    figures = f"{ratio(segment)}, " * pd.notna(segment["actual_over_expected"])
    side = "short by" if segment["side"] == "short" else "too dear by"
    rival = (
        f"; {clip(str(segment['rival']), LONGEST_NAME)} gives {fixed(segment['rival_ae'], 2)}"
        * pd.notna(segment["rival_ae"])
    )
    return (
        f"{short_rule(segment['rule'])}: {figures}{side} {amount(abs(segment['shortfall']))}{rival}"
    )


def mispricing_summary(decision: Decision) -> str:
    """The champion's mispricing, in money."""
    champion = clip(decision["champion"], LONGEST_NAME)
    if shortfall := decision["shortfall"][decision["champion"]]:
        return (
            f"Even at the right total, {champion} is {amount(shortfall)} short in confirmed "
            f"segments."
        )
    if own := [s["shortfall"] for s in decision["segments"] if s["model"] == decision["champion"]]:
        return (
            f"Even at the right total, {champion} is {amount(-min(own))} too dear in a "
            f"confirmed segment."
        )
    return f"No segment is confirmed as mispriced by {champion}."


def detectable_sentence(decision: Decision) -> str:
    detectable = decision["detectable"][decision["champion"]]
    if pd.isna(detectable):
        return ""
    if detectable > MAX_DETECTABLE:
        return "These rows hold too few claims to show even a gross error."
    return (
        f"A price {detectable:.0%} too low, for a fifth of the cost, would be found four times in "
        f"five; less often where claims vary more than in the book at large."
    )


def mispricing_sentences(decision: Decision) -> list[str]:
    own = [s for s in decision["segments"] if s["model"] == decision["champion"]]
    lines = [mispricing_summary(decision)]
    if not own:
        lines[0] = f"{lines[0]} {detectable_sentence(decision)}".strip()
    lines += [f"  {segment_sentence(segment)}." for segment in own[:SEGMENTS_SHOWN]]
    others = dict.fromkeys(
        s["model"] for s in decision["segments"] if s not in own[:SEGMENTS_SHOWN]
    )
    return lines + [f"  The table of segments has more, for {listed(others)}."] * bool(others)


def cap_sentence(decision: Decision) -> str:
    rows = f"The review rests on {count(decision['n'])} rows"
    if decision["cap"] is None:
        return f"{rows}, with no outcome capped."
    return (
        f"{rows}. In segments and gaps, the {count(decision['n_capped'])} largest outcomes are "
        f"capped, at {count(decision['cap'])} or more, and their excess is spread as a load of "
        f"{decision['load']:.1%}."
    )
