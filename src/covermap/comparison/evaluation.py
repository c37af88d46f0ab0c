"""How a comparison fares on test rows that played no part in it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.comparison.certificate.rates import RATE_COLUMNS, sole_best, winner_rates
from covermap.comparison.expected.confirmation import SEGMENT_COLUMNS, actual_over_expected
from covermap.comparison.inputs import CHAMPION, NOBODY, ComparedRows, Predictions, coded
from covermap.comparison.model import Comparison, SoleModel
from covermap.features.encoding import as_features
from covermap.stats.loss_gaps import LossGap
from covermap.utils.arrays import Floats, Ints, as_floats
from covermap.utils.display import as_html, as_text, typed
from covermap.wording.winners import CERTIFICATE_CAVEAT, winner_notes, winner_sentences

MODEL_COLUMNS = {
    "model": str,
    **dict.fromkeys(["mean_loss", "gap", "gap_low", "gap_high", "actual_over_expected"], float),
    **dict.fromkeys(["closest_share", "realised_share", "expected_share"], float),
}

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
    weights: ArrayLike | None = None,
    true_mean: ArrayLike | None = None,
) -> Evaluation:
    """Check a comparison on rows that neither it nor the models have seen.

    Args:
        true_mean: E[y | x], where the book is simulated. It gives the power, under every loss
            but the absolute: their gaps are linear in y, so the mean settles the best model.
    """
    names, loss = comparison.models, comparison.loss
    X = as_features(X, comparison.encoder)
    rows = ComparedRows.checked(X, y, predictions, groups, names, loss, weights)
    evidence = comparison.certificate(X, rows.predictions, every_alpha=True)
    winners = comparison.winners(X, rows.predictions, evidence)
    losses = loss(rows.y, rows.predictions)
    overall = names.index(comparison.global_winner)
    truly_best = None
    if true_mean is not None and loss.name != "absolute":
        truly_best = sole_best(loss(as_floats("true_mean", true_mean, X.index), rows.predictions))

    rates = winner_rates(evidence, losses, overall, rows.clusters, truly_best)
    models = _models(comparison, rows, losses, winners)
    certified = rates[rates["guaranteed"] & (rates["alpha"] == comparison.alpha)].iloc[0]
    summary = _summary(comparison, rows, winners, models, certified)
    summary["sentences"] = winner_sentences(summary, comparison.segments, str(comparison.loss))
    summary["notes"] = comparison.notes + winner_notes(summary, models, certified)
    return Evaluation(winners, models, rates, _segments(comparison, rows, losses, winners), summary)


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
    comparison: Comparison, rows: ComparedRows, losses: Floats, winners: pd.DataFrame
) -> pd.DataFrame:
    names = comparison.models
    best = rows.predictions[names.index(comparison.global_winner)]
    gaps = [
        LossGap(comparison.loss, rows.y, p, best, rows.clusters, rows.weights).gap()
        for p in rows.predictions
    ]

    def shares(codes: Ints) -> Floats:
        return np.bincount(codes[codes != NOBODY], minlength=len(names)) / len(codes)

    columns = [
        names,
        losses @ rows.weights / len(rows),
        *zip(*((gap.mean, gap.low, gap.high) for gap in gaps), strict=True),
        actual_over_expected(rows),
        shares(sole_best(losses)),
        shares(coded(winners["realised_winner"], names)),
        shares(coded(winners["expected_winner"], names)),
    ]
    return pd.DataFrame(dict(zip(MODEL_COLUMNS, columns, strict=True)))


def _segments(
    comparison: Comparison, rows: ComparedRows, losses: Floats, winners: pd.DataFrame
) -> pd.DataFrame:
    table, place, records = comparison.segments, comparison.models.index, []
    for rule, winner, rival in table[["rule", "expected_winner", "rival"]].to_numpy():
        inside = (winners["segment"] == rule).to_numpy()
        gaps = (losses[place(winner)] - losses[place(rival)])[inside]
        mean = np.average(gaps, weights=rows.weights[inside]) if len(gaps) else np.nan
        records.append((len(gaps), mean))
    return table.join(typed(records, TEST_COLUMNS))


def _summary(
    comparison: Comparison,
    rows: ComparedRows,
    winners: pd.DataFrame,
    models: pd.DataFrame,
    certified: pd.Series,
) -> dict[str, Any]:
    routed = winners["routed_prediction"].to_numpy()
    gain = LossGap(
        comparison.loss, rows.y, rows.predictions[CHAMPION], routed, rows.clusters, rows.weights
    ).gap()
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
