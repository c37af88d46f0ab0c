"""Named segments in which one model's expected loss is the lowest.

Every row serves both to propose and to confirm, so the search is counted in the error rate (see
`share_of_level`). With large losses capped and loaded, a model is confirmed if, against each rival:

1. its gain in the segment is significant;
2. it still gains if the book's large losses were unusually few, or unusually many; and
3. it does not owe the gain to being cheaper or dearer overall. That is asked of a challenger
   against the champion, since policies would move; and of a champion that is the cheaper, since a
   large loss that the book happens to lack would count against it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from covermap.comparison.expected.proposals import propose
from covermap.comparison.expected.segments import WinnerSegment, locate
from covermap.comparison.inputs import CHAMPION, NOBODY, ComparedRows, of_model
from covermap.features.multiplicity import share_of_level
from covermap.stats.clustered import count_clusters
from covermap.stats.gains import Gains, outcomes_to_test
from covermap.stats.large_losses import AMOUNTS, LargeLosses
from covermap.stats.losses import Loss
from covermap.stats.mean_bounds import MIN_CLAIMS, Estimate, count_claims
from covermap.stats.shape import are_alike, rebased
from covermap.stats.target import TargetKind
from covermap.utils.arrays import Bools, Floats
from covermap.utils.display import typed
from covermap.utils.folds import sample

MAX_SEARCH_ROWS = 150_000  # bounds the time of the search
MIN_CLUSTERS = 10  # fewer cannot show their own variance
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


@dataclass(frozen=True, eq=False)
class _Judge:
    """Tests on the rows' amounts: each outcome times its weight."""

    rows: ComparedRows
    loss: Loss
    kind: TargetKind
    large: LargeLosses

    @cached_property
    def level_bounds(self) -> tuple[float, float]:
        return self.large.level_bounds(self.rows.clusters)

    def outcomes(self, ours: Floats, theirs: Floats, inside: Bools) -> Floats:
        return outcomes_to_test(self.loss, self.large, ours, theirs, inside) / self.rows.weights

    def gains(self, ours: Floats, theirs: Floats, inside: Bools) -> Gains:
        rows, y = self.rows, self.outcomes(ours, theirs, inside)
        return Gains.of(self.loss, y, ours, theirs, rows.weights, rows.repeats).take(inside)

    def leads(self, y: Floats, ours: Floats, theirs: Floats, inside: Bools) -> bool:
        gaps = self.loss.gap(y[inside], ours[inside], theirs[inside])
        return bool(gaps @ self.rows.weights[inside] < 0)

    def confirm(self, model: int, rival: int, inside: Bools, level: float) -> Estimate | None:
        """The model's mean gap to the rival, if it passes the three tests."""
        ours, theirs, weights = *self.rows.predictions[[model, rival]], self.rows.weights
        gains = self.gains(ours, theirs, inside)
        y = self.outcomes(ours, theirs, inside)
        if gains.p_value > level:
            return None
        if not all(self.leads(y * factor, ours, theirs, inside) for factor in self.level_bounds):
            return None
        is_cheaper = self.kind in AMOUNTS and ours @ weights < theirs @ weights
        needs_shape = rival == CHAMPION or (model == CHAMPION and is_cheaper)
        if needs_shape and not self.wins_by_shape(ours, theirs, inside, level):
            return None
        return gains.gap(float(weights[inside].sum()))

    def wins_by_shape(self, ours: Floats, theirs: Floats, inside: Bools, level: float) -> bool:
        """Whether most of the segment's move in price would remain at their overall level, or else
        ours is better within the segment, with both rebased to its total."""
        y = self.outcomes(ours, theirs, inside)
        weights = self.rows.weights
        at_their_level = rebased(ours, theirs, self.kind, weights)
        move, own_move = ((own - theirs) @ (weights * inside) for own in (ours, at_their_level))
        if own_move * move > move**2 / 2 and not inside.all():
            return not are_alike(at_their_level[inside], theirs[inside], y[inside])
        ours, theirs = (rebased(own, y, self.kind, weights * inside) for own in (ours, theirs))
        if are_alike(ours[inside], theirs[inside], y[inside]):
            return False
        return self.gains(ours, theirs, inside).p_value <= level


def confirm_winners(
    rows: ComparedRows,
    loss: Loss,
    kind: TargetKind,
    models: list[str],
    family_alpha: float,
    cap: float | None = None,
) -> tuple[list[WinnerSegment], pd.DataFrame]:
    """The confirmed segments, and a table of them. No seed enters.

    A winner must beat every rival, which needs no further share of the level: it is named wrongly
    only if the test against a better rival fails.
    """
    if count_claims(rows.y, rows.clusters) < MIN_CLAIMS:
        return [], typed([], SEGMENT_COLUMNS)
    amounts = rows.y * rows.weights
    expected = rebased(rows.predictions.mean(axis=0) * rows.weights, amounts, kind)
    # The absolute loss bounds each claim's effect by itself, and a load would move the median.
    large = LargeLosses.of(amounts, expected, kind, np.inf if loss.name == "absolute" else cap)
    judge = _Judge(rows, loss, kind, large)
    places = sample(np.arange(len(rows)), MAX_SEARCH_ROWS, 0)
    searched = rows.take(places)
    proposals = propose(searched, (large.loaded / rows.weights)[places], loss)

    segments, records = [], []
    for number, (rule, model) in enumerate(proposals):
        earlier = [other for other, _ in proposals[:number]]
        segment = WinnerSegment.carve(rule, earlier, model, searched.X)
        inside = segment.matches(rows.X.frame)
        if count_clusters(rows.clusters[inside]) < MIN_CLUSTERS:
            continue
        share = share_of_level(segment.conditions, rows.X.encoder)
        level = family_alpha / len(models) * (share / 2 if segment.conditions else share)
        rivals = [rival for rival in range(len(models)) if rival != model]
        gaps = {r: gap for r in rivals if (gap := judge.confirm(model, r, inside, level))}
        if len(gaps) == len(rivals):
            rival, gap = max(gaps.items(), key=lambda item: item[1].mean)
            ratios = actual_over_expected(rows.take(inside))
            size = (inside.sum(), inside.mean())
            names = (models[model], models[rival])
            figures = gap.mean, gap.low, gap.high, ratios[model], ratios[rival]
            segments.append(segment)
            records.append((str(segment), *size, *names, *figures))
    return segments, typed(records, SEGMENT_COLUMNS)


def actual_over_expected(rows: ComparedRows) -> Floats:
    """Each model's ratio of totals; missing where its total is not above zero."""
    expected = rows.predictions @ rows.weights
    return rows.y @ rows.weights / np.where(expected > 0, expected, np.nan)


def routed(segments: list[WinnerSegment], rows: ComparedRows) -> Floats:
    """Each row's prediction by its expected winner, or else by the champion."""
    winner = locate(segments, rows.X)[1]
    return of_model(rows.predictions, np.where(winner == NOBODY, CHAMPION, winner))
