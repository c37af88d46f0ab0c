"""Bounds on the gap between two models' mean losses, with no claim capped.

Each row's gap is step × residual: how far the models disagree, times how the outcome fell (see
`Loss.factors`). The mean gap over a segment gets the bounds of `mean_bounds`, with the shock

    max(borrowed(share), min(own, borrowed(1))).

`own` comes from the segment's gaps. borrowed(s) is the shock in a share s of the whole book's
residuals, times the segment's steps, averaged over those as Σv² / Σv. So a segment that happens to
hold no large claim still has to allow for one.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covermap.stats.clustered import cluster_totals
from covermap.stats.losses import Loss
from covermap.stats.mean_bounds import (
    MIN_CLAIMS,
    Estimate,
    count_claims,
    estimate_mean,
    shocks,
)
from covermap.utils.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class LossGap:
    """Two models' predictions over a book, whose tails every part of it borrows."""

    loss: Loss
    y: Floats
    ours: Floats
    theirs: Floats
    clusters: Ints
    weights: Floats

    @cached_property
    def factors(self) -> tuple[Floats, Floats]:
        step, residual = self.loss.factors(self.y, self.ours, self.theirs)
        return step, residual * self.weights

    def gap(self, rows: Bools | None = None) -> Estimate:
        """Our weighted mean loss minus theirs on these rows, or on all."""
        rows = np.ones(len(self.y), bool) if rows is None else rows
        found = self._gap_per_row(rows)
        weight = float(self.weights[rows].mean())
        return Estimate(found.mean / weight, found.low / weight, found.high / weight)

    def _gap_per_row(self, rows: Bools) -> Estimate:
        step, residual = self.factors
        differ, gaps = rows & (step != 0), (step * residual)[rows]
        if not differ.any():
            return Estimate(0.0, 0.0, 0.0)
        claims = count_claims(self.y, self.clusters)
        if claims < MIN_CLAIMS:
            return Estimate(float(gaps.mean()), -math.inf, math.inf)

        residuals = cluster_totals(residual, self.clusters)
        where = self.clusters[differ]
        steps = cluster_totals(step[differ], where) / cluster_totals(np.ones(len(where)), where)

        def borrowed(share: float) -> Floats:
            effects = np.outer(shocks(residuals, claims, share), steps)
            return np.array([_typical(-effects.min(axis=0)), _typical(effects.max(axis=0))])

        # The rows' own tail may be worse than their share of the book's, but not than all of it.
        clusters = self.clusters[rows]
        low, high = shocks(cluster_totals(gaps, clusters), count_claims(self.y[differ], where))
        own = np.minimum([-low, high], borrowed(1.0))
        down, up = np.maximum(own, borrowed(len(steps) / len(residuals)))
        return estimate_mean(gaps, clusters, -down, up)


def _typical(values: Floats) -> float:
    """The mean shock, weighted by size: rows where it could hardly matter do not dilute it."""
    sizes = values[values > 0]
    return float(sizes @ sizes / sizes.sum()) if len(sizes) else -math.inf
