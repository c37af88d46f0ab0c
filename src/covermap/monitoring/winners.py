"""Whether the confirmed winners still win on the new rows."""

from typing import Any

import numpy as np

from covermap.comparison import Comparison, SoleModel
from covermap.comparison.expected.segments import locate
from covermap.distribution.calibrated import DistributionModel
from covermap.quoting.pricer import Batch
from covermap.stats.binomial import Z_95
from covermap.stats.large_losses import AMOUNTS
from covermap.stats.mean_bounds import MIN_CLAIMS
from covermap.utils.arrays import Floats

CAPPED_CHANCE = 0.01  # of a policy's claims, as in the price review


def winner_sums(
    comparison: Comparison | SoleModel, distribution: DistributionModel, batch: Batch
) -> Floats:
    """By row and segment: 1, whether it has a claim, its loss gap, and that squared.

    A claim past its own 99th percentile counts as the mean of such claims, which keeps the total.
    """
    if isinstance(comparison, SoleModel) or not comparison.confirmed:
        return np.zeros((len(batch.rows), 0, 4))
    y = batch.rows.y / batch.index.outcome
    place = locate(comparison.confirmed, batch.X)[0]
    if distribution.kind in AMOUNTS:
        laws = distribution.predict(batch.X, batch.point)
        cap = laws.quantile(1 - CAPPED_CHANCE * laws.claim_chance())
        large = y > cap
        tails = distribution.predict(batch.X.take(large), batch.point[large])
        y[large] = cap[large] + tails.expected_excess(cap[large]) / (
            CAPPED_CHANCE * tails.claim_chance()
        )
    y = y * batch.index.outcome / batch.index.total
    sums = np.zeros((len(y), len(comparison.confirmed), 4))
    loss = comparison.loss
    for number, pair in enumerate(comparison.segments[["expected_winner", "rival"]].to_numpy()):
        ours, theirs = (batch.rows.predictions[model] for model in pair)
        inside = (
            (place == number)
            & ~loss.undefined(np.minimum(ours, theirs))
            & ((y > 0) | (loss.power < 2))
        )
        gap = loss.gap(y[inside], ours[inside], theirs[inside])
        sums[inside, number] = np.c_[np.ones(len(gap)), y[inside] != 0, gap, gap**2]
    return sums


def judge_winners(
    comparison: Comparison | SoleModel, sums: Floats, design_effect: float
) -> list[dict[str, Any]]:
    """With plain 95% bounds: they inform, and raise no alarm."""
    if isinstance(comparison, SoleModel):
        return []
    records = []
    segments = comparison.segments[["rule", "expected_winner", "rival"]].to_dict("records")
    for segment, (n, claims, total, squares) in zip(segments, sums, strict=True):
        mean, margin = total / max(n, 1), np.inf
        if claims >= MIN_CLAIMS:
            margin = Z_95 * np.sqrt(design_effect * max(squares - n * mean**2, 0)) / n
        status = (
            "still wins" if mean + margin < 0 else "now loses" if mean - margin > 0 else "undecided"
        )
        gap = {"mean_gap": mean, "gap_low": mean - margin, "gap_high": mean + margin}
        records.append(
            {**{str(k): v for k, v in segment.items()}, "n": int(n), **gap, "status": status}
        )
    return records
