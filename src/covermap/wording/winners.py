"""Who wins where, in sentences."""

from typing import Any

import pandas as pd

CERTIFICATE_CAVEAT = (
    "The realised winner is the model likely to be closer to a policy's next outcome. It is no "
    "advice on price: where most policies make no claim, the lower price is usually closer, "
    "however inadequate it is. For pricing, use the expected winner."
)

NO_ADVICE = "That is no advice on price."


def winner_sentences(summary: dict[str, Any], segments: pd.DataFrame, loss: str) -> list[str]:
    wins = [
        f"{model} on {summary['expected_share'][model]:.0%} of policies ({'; '.join(rules)})"
        for model, rules in segments.groupby("expected_winner", sort=False)["rule"]
    ]
    sentences = [
        f"Lowest mean {loss} loss on the rows compared: {summary['global_winner']}. "
        + (
            f"Confirmed to have the lowest expected loss: {', and '.join(wins)}."
            if wins
            else "No model is confirmed to have the lowest expected loss, overall or in a segment."
        )
    ]
    if summary["routed_share"]:
        sentences.append(
            f"Routing {summary['routed_share']:.0%} of test policies away from "
            f"{summary['champion']} saves {summary['routing_gain']:.3g} of loss per policy "
            f"(95% bounds {summary['routing_gain_low']:.3g} to {summary['routing_gain_high']:.3g})."
        )
    wrong = f", and {summary['wrong_among_declared']:.0%} of those calls were wrong"
    sentences.append(
        f"A model is certified as closest to the next outcome on {summary['selection_rate']:.1%} "
        f"of test policies{wrong if summary['selection_rate'] else ''}. {NO_ADVICE}"
    )
    return sentences


def winner_notes(summary: dict[str, Any], models: pd.DataFrame, certified: pd.Series) -> list[str]:
    overall, notes = summary["global_winner"], []
    wins = {
        "expected_share": "has the lowest expected loss on more of the book",
        "realised_share": "is certified as closest to the next outcome on more of the book",
    }
    for column, win in wins.items():
        shares = summary[column]
        leader = max(shares, key=shares.get)
        if shares[leader] >= shares[overall] + 0.01:
            notes.append(
                f"{overall} has the lowest mean loss, yet {leader} {win}: "
                f"{shares[leader]:.0%} against {shares[overall]:.0%}."
                + (f" {NO_ADVICE}" if column == "realised_share" else "")
            )
    for model in models.loc[models["gap_high"] < 0, "model"]:
        notes.append(f"On the test rows, {model} has a clearly lower mean loss than {overall}.")
    if certified["false_winner_low"] > summary["alpha"]:
        notes.append(
            f"False winners on the test rows, {summary['false_winner_rate']:.1%}, exceed alpha = "
            f"{summary['alpha']:g}. If the rows have drifted, the certificate does not hold."
        )
    return notes
