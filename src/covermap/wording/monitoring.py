"""The monitor's findings in sentences."""

from typing import Any

import pandas as pd

from covermap.wording.numbers import amount, count, listed, nominal, percent
from covermap.wording.prices import ratio

Monitoring = dict[str, Any]


def monitoring_sentences(found: Monitoring) -> list[str]:
    """The verdict, its grounds, and what to do."""
    return [
        verdict_sentence(found),
        *(f"  {alarm_sentence(alarm)}" for alarm in found["alarms"]),
        *figure_sentences(found),
        *remedies(found),
    ]


def verdict_sentence(found: Monitoring) -> str:
    rows = found["rows"]
    if found["verdict"] == "breached":
        return f"Breached, on {count(rows['new'])} new rows."
    if found["verdict"] == "holding":
        return f"Holding, on {count(rows['judged'])} new rows."
    if found["immature_from"]:
        return "Too early: the outcomes are so low that claims may still be coming in."
    return (
        f"Too early: there are {count(rows['new'])} new rows, and it takes {count(rows['needed'])}."
    )


def alarm_sentence(alarm: dict[str, Any]) -> str:
    """For whom, since when, and by how much."""
    whom = "For all policies" if alarm["segment"] == "all policies" else f"Where {alarm['segment']}"
    since = f", since {alarm['since']}" if alarm["since"] else ""
    seen = count(alarm["seen"])
    expected = count(alarm["expected"])
    match alarm["what"]:
        case "claims":
            what = f"{seen} policies have claimed"
        case "larger":
            what = f"outcomes are larger, and total {amount(alarm['seen'])}"
            expected = amount(alarm["expected"])
        case side:
            what = f"{seen} outcomes lie {side} their {nominal(alarm['level'])} interval"
    return f"{whom}{since}: {what}, against {expected} expected."


def figure_sentences(found: Monitoring) -> list[str]:
    lines = [
        f"At {nominal(own['level'])}, {percent(own['coverage'])} are covered: "
        f"{count(own['above'])} lie above against {count(own['expected_above'])} expected, and "
        f"{count(own['below'])} below against {count(own['expected_below'])}."
        for own in found["levels"]
    ]
    if found["levels"] and pd.notna(found["levels"][0]["actual_over_expected"]):
        trend = f", with the trend of {found['trend']:+.1%} a year" * bool(found["trend"])
        lines.append(f"Actual over expected is {ratio(found['levels'][0])}{trend}.")
    if found["mix"]:
        moved = [own["variable"] for own in found["mix"] if own["reading"] != "stable"]
        lines.append(f"The mix has shifted in {listed(moved)}." if moved else "The mix is stable.")
    for own in found["winners"]:
        status = {"undecided": "is not yet shown to win or to lose"}.get(
            own["status"], own["status"]
        )
        lines.append(
            f"Confirmed winner {own['expected_winner']} {status} against {own['rival']} "
            f"({own['rule']})."
        )
    return lines + [f"Left out: {count(n)} rows ({why})." for why, n in found["left_out"].items()]


def remedies(found: Monitoring) -> list[str]:
    lines = []
    if found["alarms"]:
        segments = list(dict.fromkeys(alarm["segment"] for alarm in found["alarms"]))
        meanwhile = (
            "do not rely on the bounds; if claims are growing, calibration.trend carries "
            "them forward"
            if "all policies" in segments
            else f"refer the quotes where {', or where '.join(segments)}"
        )
        lines.append(
            f"What to do: refresh on a book that holds these rows. Until then, {meanwhile}."
        )
    if start := found["immature_from"]:
        which = "The outcomes" if start == "no date" else f"The outcomes from {start} on"
        lines.append(
            f"{which} are clearly lower than expected, so they cannot show that the intervals "
            f"hold. If they are final, set monitor.outcomes_are_final."
        )
    return lines
