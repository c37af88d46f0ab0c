"""How often each rule names a winner, and how often wrongly, across α."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from covermap.comparison.certificate.conformal import Certification
from covermap.comparison.inputs import NOBODY, of_model
from covermap.stats.binomial import proportions
from covermap.utils.arrays import Bools, Floats, Ints
from covermap.utils.display import typed
from covermap.utils.folds import repeated

RATE_COLUMNS = {
    "rule": str,
    "guaranteed": bool,
    **dict.fromkeys(["alpha", "selection_rate", "false_winner_rate"], float),
    **dict.fromkeys(["false_winner_low", "false_winner_high", "wrong_among_declared"], float),
    **dict.fromkeys(["conditional_gain", "power"], float),
}


def _local_mean(evidence: Certification, alpha: float) -> Ints:
    mean = evidence.local.mean
    return np.where(mean.min(axis=0) < 0, mean.argmin(axis=0), NOBODY)


def _local_majority(evidence: Certification, alpha: float) -> Ints:
    return _local_quantile(evidence, 0.5)


def _local_quantile(evidence: Certification, alpha: float) -> Ints:
    """The score's local 1 − α quantile is below zero when over 1 − α of its weight is."""
    local = evidence.local
    return np.where(local.share.max(axis=0) > 1 - alpha + 1e-9, local.candidate, NOBODY)


# The baselines trust the localiser as it stands. Only the conformal rule has a guarantee.
RULES: dict[str, Callable[[Certification, float], Ints]] = {
    "conformal": Certification.winner,
    "local_mean": _local_mean,
    "local_majority": _local_majority,
    "local_quantile": _local_quantile,
}


def sole_best(losses: Floats) -> Ints:
    """The model with the least loss on each row, or NOBODY where models tie."""
    return np.where((losses == losses.min(axis=0)).sum(axis=0) == 1, losses.argmin(axis=0), NOBODY)


def winner_rates(
    evidence: Certification,
    losses: Floats,
    global_winner: int,
    clusters: Ints,
    truly_best: Ints | None,
) -> pd.DataFrame:
    """One row for each rule and α. A named model that only ties counts as a false winner."""
    closest = sole_best(losses)
    gains = losses[global_winner] - losses
    repeats = repeated(clusters, np.arange(len(clusters)))

    def figures(winner: Ints) -> tuple[float, ...]:
        declared = winner != NOBODY
        false = declared & (winner != closest)
        found: Bools = np.zeros(0, bool)
        if truly_best is not None:
            found = (winner == truly_best)[truly_best != NOBODY]
        return (
            declared.mean(),
            false.mean(),
            *np.ravel(proportions(false, repeats).bounds()),
            _mean(false[declared]),
            _mean(of_model(gains, winner)[declared]),
            _mean(found),
        )

    records = []
    for name, rule in RULES.items():
        fixed = figures(rule(evidence, 0.5)) if rule in (_local_mean, _local_majority) else None
        records += [
            (name, name == "conformal", alpha, *(fixed or figures(rule(evidence, alpha))))
            for alpha in sorted(evidence.bounds)
        ]
    return typed(records, RATE_COLUMNS)


def _mean(values: Floats | Bools) -> float:
    return float(values.mean()) if len(values) else np.nan
