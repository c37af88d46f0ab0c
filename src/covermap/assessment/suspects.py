"""Point the test at small groups that are too faint to enter eta_hat.

Every group of one or two simple conditions is weighed by how its outcomes crowd the bounds, which
says more than the misses alone. That only aims the test, which still counts misses on other rows.
"""

from functools import lru_cache

import numpy as np
from scipy.special import softmax

from covermap.assessment.outcomes import Outcomes
from covermap.core.arrays import Bools, Floats, Ints
from covermap.core.features import MISSING, Category, Feature, Features
from covermap.core.folds import sample
from covermap.core.term_search import Histograms

CUTS = (0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 0.75, 0.85, 0.9, 0.95, 0.975)
MOST_ROWS = 10_000
FIRST_CONDITIONS, GROUPS = 8, 30
NEAR = 4  # times α: the share of rows that count as close to a miss
EFFECT = 0.5  # the shift in closeness, in standard deviations, that a faulty group is taken to have


@lru_cache(maxsize=512)
def _conditions(feature: Feature) -> Bools:
    """The bins kept by each condition: one level, one side of a quantile, or missing."""
    if isinstance(feature, Category):
        return np.eye(min(feature.n_bins, 100), feature.n_bins, dtype=bool)
    places, below = np.arange(feature.n_bins), np.cumsum(feature.shares)
    cuts = np.unique(np.searchsorted(below, CUTS).clip(0, max(len(below) - 2, 0)))[:, None] + 1
    return np.vstack([(places <= cuts) & (places != MISSING), places > cuts, places == MISSING])


def suspicion(
    X: Features, outcomes: Outcomes, folds: list[Ints], alpha: float, seed: int
) -> Floats:
    """For each row, the chance that it lies in the worst group, as the other folds see it."""
    tables = [_conditions(feature) for feature in X.encoder.features]
    names = [(j, keeps) for j, table in enumerate(tables) for keeps in table]
    chance, overshoot = np.zeros(len(X)), _overshoot(outcomes)

    def meets(rows: Features, condition: int) -> Bools:
        j, keeps = names[condition]
        return np.asarray(keeps.take(rows.bins[:, j]))

    for k, held_out in enumerate(folds if names else []):
        rows = sample(np.concatenate(folds[:k] + folds[k + 1 :]), MOST_ROWS, seed)
        known, new = X.take(rows), X.take(held_out)
        histograms, evidence = Histograms(known), _log_likelihood_ratio(overshoot[rows], alpha)
        singles = _sums(tables, histograms([evidence, np.ones(len(rows))]))
        # A condition is a good start if its rows stand out, even when most of them are sound.
        merit = (singles[:, 0] - evidence.mean() * singles[:, 1]) / np.sqrt(singles[:, 1] + 1)
        firsts = np.argsort(-merit, kind="stable")[:FIRST_CONDITIONS]
        vectors = [v * meets(known, first) for first in firsts for v in (evidence, 1.0)]
        sums = _sums(tables, histograms(vectors))
        pairs = np.where(sums[:, 1::2] > 0, sums[:, ::2], -np.inf)
        best = np.argsort(-pairs.ravel(), kind="stable")[:GROUPS]
        for place, weight in zip(best, softmax(pairs.ravel()[best]), strict=True):
            second, first = divmod(place, len(firsts))
            chance[held_out] += weight * (meets(new, firsts[first]) & meets(new, second))
    return chance


def _sums(tables: list[Bools], histograms: list[Floats]) -> Floats:
    return np.vstack([table @ sums for table, sums in zip(tables, histograms, strict=True)])


def _overshoot(outcomes: Outcomes) -> Floats:
    """How far y lies beyond the nearer bound, in widths: above zero for a miss."""
    y, width = outcomes.observed.y, outcomes.width
    # A bound under every outcome, such as zero, cannot be nearly missed.
    below = np.where(outcomes.lower > np.quantile(y, 0.01), outcomes.lower - y, -np.inf)
    distance = np.maximum(np.where(outcomes.below, outcomes.lower - y, below), y - outcomes.upper)
    scaled = distance / np.where((width > 0) & (width < np.inf), width, 1)
    return np.where((width == 0) & outcomes.covered, -np.inf, scaled)


def _log_likelihood_ratio(overshoot: Floats, alpha: float) -> Floats:
    """Each row's evidence that it belongs to a faulty group, from the rank of its overshoot."""
    beyond = 1 - np.searchsorted(np.sort(overshoot), overshoot) / (len(overshoot) + 1)
    closeness = np.maximum(np.log(min(NEAR * alpha, 1) / beyond), 0)
    closeness = (closeness - closeness.mean()) / (closeness.std() or 1)
    return np.asarray(EFFECT * closeness - EFFECT**2 / 2)
