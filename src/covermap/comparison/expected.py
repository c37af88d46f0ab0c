"""Named segments in which one model's expected loss is the lowest."""

import numpy as np
import pandas as pd

from covermap.comparison.inputs import Observed
from covermap.comparison.losses import Loss
from covermap.comparison.mean_bounds import TWO_SIDED_95, Duel
from covermap.comparison.proposals import propose
from covermap.comparison.segments import Segment
from covermap.core.arrays import Bools, Floats
from covermap.core.display import typed
from covermap.core.folds import sample

MOST_SEARCH_ROWS = 150_000
FEWEST_CLUSTERS = 10
SEGMENT_COLUMNS = {
    "rule": str,
    "n": int,
    "share": float,
    "expected_winner": str,
    "rival": str,
    "mean_gap": float,
    "gap_low": float,
    "gap_high": float,
    "winner_actual_over_expected": float,
    "rival_actual_over_expected": float,
}


def find_segments(
    rows: Observed, held_out: Bools, loss: Loss, models: list[str], family_alpha: float, seed: int
) -> tuple[list[Segment], pd.DataFrame]:
    """The segments that the held-out rows confirm, and a table of them.

    The proposals share `family_alpha` equally. A winner must beat every rival, which needs no
    further share: it is named wrongly only if the test against a better rival fails.
    """
    searched = rows.take(sample(np.flatnonzero(~held_out), MOST_SEARCH_ROWS, seed))
    proposals = propose(searched, loss)
    level = min(family_alpha / max(len(proposals), 2), TWO_SIDED_95)
    segments, records = [], []
    for number, (rule, model) in enumerate(proposals):
        segment = Segment.carve(rule, [other for other, _ in proposals[:number]], model, searched.X)
        inside = segment.matches(rows.X.frame)
        judged = inside & held_out
        if len(np.unique(rows.clusters[judged])) < FEWEST_CLUSTERS:
            continue
        ours = rows.predictions[model]
        gaps = {
            rival: Duel(loss, rows.y, ours, theirs, rows.clusters).gap(judged, level)
            for rival, theirs in enumerate(rows.predictions)
            if rival != model
        }
        if all(gap.high < 0 for gap in gaps.values()):
            rival, gap = max(gaps.items(), key=lambda item: item[1].mean)
            ratios = actual_over_expected(rows.y[judged], rows.predictions[:, judged])
            size, names = (inside.sum(), inside.mean()), (models[model], models[rival])
            figures = gap.mean, gap.low, gap.high, ratios[model], ratios[rival]
            segments.append(segment)
            records.append((str(segment), *size, *names, *figures))
    return segments, typed(records, SEGMENT_COLUMNS)


def actual_over_expected(y: Floats, predictions: Floats) -> Floats:
    """Each model's ratio of totals; missing where its total is not above zero."""
    expected = predictions.sum(axis=1)
    return y.sum() / np.where(expected > 0, expected, np.nan)
