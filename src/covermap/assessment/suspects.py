"""Point the test at small groups that are too faint to enter eta_hat.

Every group of one or two simple conditions is weighed by how its outcomes crowd the bounds, which
says more than the misses alone. That only aims the test, which still counts misses on other rows.
"""

import numpy as np
from scipy.special import softmax

from covermap.assessment.outcomes import Outcomes
from covermap.features.conditions import conditions_of, sums_by_condition
from covermap.features.encoding import Features
from covermap.features.histograms import Histograms
from covermap.utils.arrays import Bools, Floats, Ints
from covermap.utils.folds import sample

MAX_ROWS = 10_000  # with more, eta_hat itself finds the group
# The best single conditions that are paired, and the best pairs that are averaged.
FIRST_CONDITIONS, GROUPS = 8, 30
NEAR = 4  # times α: the share of rows that count as close to a miss
EFFECT = 0.5  # the shift in closeness, in standard deviations, that a faulty group is taken to have


def suspicion(
    X: Features, outcomes: Outcomes, folds: list[Ints], alpha: float, seed: int
) -> Floats:
    """For each row, the chance that it lies in the worst group, as the other folds see it."""
    tables = [conditions_of(feature) for feature in X.encoder.features]
    names = [(j, keeps) for j, table in enumerate(tables) for keeps in table]
    chance, overshoot = np.zeros(len(X)), outcomes.overshoot

    def meets(rows: Features, condition: int) -> Bools:
        j, keeps = names[condition]
        return np.asarray(keeps.take(rows.bins[:, j]))

    for k, held_out in enumerate(folds if names else []):
        rows = sample(np.concatenate(folds[:k] + folds[k + 1 :]), MAX_ROWS, seed)
        known, new = X.take(rows), X.take(held_out)
        histograms = Histograms(known)
        evidence = _log_likelihood_ratio(overshoot[rows], alpha)
        singles = sums_by_condition(tables, histograms([evidence, np.ones(len(rows))]))
        # A condition is a good start if its rows stand out, even when most of them are sound.
        merit = (singles[:, 0] - evidence.mean() * singles[:, 1]) / np.sqrt(singles[:, 1] + 1)
        firsts = np.argsort(-merit, kind="stable")[:FIRST_CONDITIONS]
        vectors = [v * meets(known, first) for first in firsts for v in (evidence, 1.0)]
        sums = sums_by_condition(tables, histograms(vectors))
        pairs = np.where(sums[:, 1::2] > 0, sums[:, ::2], -np.inf)
        best = np.argsort(-pairs.ravel(), kind="stable")[:GROUPS]
        for place, weight in zip(best, softmax(pairs.ravel()[best]), strict=True):
            second, first = divmod(int(place), len(firsts))
            chance[held_out] += weight * (meets(new, firsts[first]) & meets(new, second))
    return chance


def _log_likelihood_ratio(overshoot: Floats, alpha: float) -> Floats:
    """Each row's evidence that it belongs to a faulty group, from the rank of its overshoot."""
    beyond = 1 - np.searchsorted(np.sort(overshoot), overshoot) / (len(overshoot) + 1)
    closeness = np.maximum(np.log(min(NEAR * alpha, 1) / beyond), 0)
    closeness = (closeness - closeness.mean()) / (closeness.std() or 1)
    return np.asarray(EFFECT * closeness - EFFECT**2 / 2)
