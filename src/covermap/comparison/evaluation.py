"""How a comparison fares on test rows that played no part in it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.comparison.certificate import CERTIFICATE_CAVEAT
from covermap.comparison.expected import SEGMENT_COLUMNS, actual_over_expected
from covermap.comparison.inputs import NOBODY, Observed, Predictions, coded
from covermap.comparison.mean_bounds import Duel
from covermap.comparison.model import CHAMPION, Comparison, SoleModel
from covermap.comparison.rates import RATE_COLUMNS, sole_best, winner_rates
from covermap.core.arrays import Floats, Ints, as_floats
from covermap.core.display import as_html, as_text, typed
from covermap.core.features import as_features

MODEL_COLUMNS = {
    "model": str,
    **dict.fromkeys(["mean_loss", "gap", "gap_low", "gap_high", "actual_over_expected"], float),
    **dict.fromkeys(["closest_share", "realised_share", "expected_share"], float),
}
NO_ADVICE = "That is no advice on price."
TEST_COLUMNS = {"test_n": int, "test_mean_gap": float}


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A comparison's record on test rows. docs/comparison.md defines every column.

    Attributes:
        winners: `Comparison.predict` on these rows.
        models: Each model's mean loss and gap to the global winner, beside the shares it wins.
        rates: False winners, selection rate, gain and power, for each rule and α.
        segments: `Comparison.segments`, with each one's size and mean gap on these rows.
        summary: The headline figures, with `sentences` and `notes` in plain words.
    """

    winners: pd.DataFrame
    models: pd.DataFrame
    rates: pd.DataFrame
    segments: pd.DataFrame
    summary: dict[str, Any]

    def __repr__(self) -> str:
        return as_text(self.summary["sentences"] + self.summary["notes"], self.models)

    def _repr_html_(self) -> str:
        return as_html(self.summary["sentences"] + self.summary["notes"], self.models)


def evaluate_comparison(
    comparison: Comparison,
    X: Any,
    y: ArrayLike,
    predictions: Predictions,
    *,
    groups: ArrayLike | None = None,
    true_mean: ArrayLike | None = None,
) -> Evaluation:
    """Check a comparison on rows that neither it nor the models have seen.

    Args:
        true_mean: E[y | x], where the book is simulated. It gives the power, under every loss
            but the absolute: their gaps are linear in y, so the mean settles the best model.
    """
    names, loss = comparison.models, comparison.loss
    X = as_features(X, comparison.encoder)
    rows = Observed.checked(X, y, predictions, groups, names, loss)
    evidence = comparison.certificate(X, rows.predictions, every_alpha=True)
    winners = comparison.winners(X, rows.predictions, evidence)
    losses, overall = loss(rows.y, rows.predictions), names.index(comparison.global_winner)
    truly_best = None
    if true_mean is not None and loss.name != "absolute":
        truly_best = sole_best(loss(as_floats("true_mean", true_mean, X.index), rows.predictions))

    rates = winner_rates(evidence, losses, overall, rows.clusters, truly_best)
    models = _models(comparison, rows, losses, winners)
    certified = rates[rates["guaranteed"] & (rates["alpha"] == comparison.alpha)].iloc[0]
    summary = _summary(comparison, rows, winners, models, certified)
    summary["sentences"] = _sentences(summary, comparison)
    summary["notes"] = comparison.notes + _notes(summary, models, certified)
    return Evaluation(winners, models, rates, _segments(comparison, losses, winners), summary)


def no_evaluation(model: SoleModel, X: Any, predictions: Predictions, reason: str) -> Evaluation:
    """What stands in for an evaluation where there is one model: no winners, empty tables."""
    summary = {"compared": False, "models": [model.champion], "champion": model.champion}
    return Evaluation(
        model.predict(X, predictions),
        typed([], MODEL_COLUMNS),
        typed([], RATE_COLUMNS),
        typed([], SEGMENT_COLUMNS | TEST_COLUMNS),
        {**summary, "caveat": CERTIFICATE_CAVEAT, "sentences": [reason], "notes": []},
    )


def _models(
    comparison: Comparison, rows: Observed, losses: Floats, winners: pd.DataFrame
) -> pd.DataFrame:
    names = comparison.models
    best = rows.predictions[names.index(comparison.global_winner)]
    gaps = [Duel(comparison.loss, rows.y, p, best, rows.clusters).gap() for p in rows.predictions]

    def shares(codes: Ints) -> Floats:
        return np.bincount(codes[codes != NOBODY], minlength=len(names)) / len(codes)

    columns = [
        names,
        losses.mean(axis=1),
        *zip(*((gap.mean, gap.low, gap.high) for gap in gaps), strict=True),
        actual_over_expected(rows.y, rows.predictions),
        shares(sole_best(losses)),
        shares(coded(winners["realised_winner"], names)),
        shares(coded(winners["expected_winner"], names)),
    ]
    return pd.DataFrame(dict(zip(MODEL_COLUMNS, columns, strict=True)))


def _segments(comparison: Comparison, losses: Floats, winners: pd.DataFrame) -> pd.DataFrame:
    table, place, records = comparison.segments, comparison.models.index, []
    for rule, winner, rival in table[["rule", "expected_winner", "rival"]].to_numpy():
        gaps = (losses[place(winner)] - losses[place(rival)])[winners["segment"] == rule]
        records.append((len(gaps), gaps.mean() if len(gaps) else np.nan))
    return table.join(typed(records, TEST_COLUMNS))


def _summary(
    comparison: Comparison,
    rows: Observed,
    winners: pd.DataFrame,
    models: pd.DataFrame,
    certified: pd.Series,
) -> dict[str, Any]:
    routed = winners["routed_prediction"].to_numpy()
    gain = Duel(comparison.loss, rows.y, rows.predictions[CHAMPION], routed, rows.clusters).gap()
    rates = ["selection_rate", "false_winner_rate", "wrong_among_declared"]
    return {
        "compared": True,
        "models": comparison.models,
        "champion": comparison.champion,
        "loss": comparison.loss.name,
        "alpha": comparison.alpha,
        "n_test": len(rows),
        "global_winner": comparison.global_winner,
        "realised_share": models.set_index("model")["realised_share"].to_dict(),
        "expected_share": models.set_index("model")["expected_share"].to_dict(),
        **{name: float(certified[name]) for name in rates},
        "n_segments": len(comparison.confirmed),
        "routed_share": float((winners["routed_model"] != comparison.champion).mean()),
        "routing_gain": gain.mean,
        "routing_gain_low": gain.low,
        "routing_gain_high": gain.high,
        "caveat": CERTIFICATE_CAVEAT,
    }


def _sentences(summary: dict[str, Any], comparison: Comparison) -> list[str]:
    wins = [
        f"{model} on {summary['expected_share'][model]:.0%} of policies ({'; '.join(rules)})"
        for model, rules in comparison.segments.groupby("expected_winner", sort=False)["rule"]
    ]
    sentences = [
        f"Lowest mean {comparison.loss} loss on the rows compared: {summary['global_winner']}. "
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


def _notes(summary: dict[str, Any], models: pd.DataFrame, certified: pd.Series) -> list[str]:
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
