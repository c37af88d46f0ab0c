"""A small quasi-likelihood regression, with errors that allow for repeated ids."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from covermap.stats.clustered import cluster_totals
from covermap.utils.arrays import Floats, Ints

MAX_STEPS, TOLERANCE = 40, 1e-6
MAX_STEP = 2.0  # on the log scale, which keeps a poor start from overflowing


@dataclass(frozen=True)
class Regression:
    """The intercept comes first."""

    coefficients: Floats
    covariance: Floats

    @property
    def errors(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))


def fit_regression(
    columns: Sequence[Floats],
    y: Floats,
    *,
    power: float,
    clusters: Ints | None = None,
    expected: Floats | None = None,
) -> Regression:
    """Least squares at power 0; otherwise E[y] = expected × exp(Xβ), with variance φ E[y]^power.

    The fit is by Fisher scoring. The covariance is the sandwich A⁻¹ B A⁻¹, where A is the
    information and B sums the squares of each cluster's total score, so φ and the power need not
    be right.
    """
    design = np.column_stack([np.ones(len(y)), *columns])
    base = np.ones(len(y)) if expected is None else expected
    coefficients = np.zeros(design.shape[1])
    if power:
        base, y = base / y.mean(), y / y.mean()
        coefficients[0] = -np.log(base.mean())
    for _ in range(MAX_STEPS):
        if power:
            mean = base * np.exp(design @ coefficients)
            score, weight = (y - mean) * mean ** (1 - power), mean ** (2 - power)
        else:
            score, weight = y - design @ coefficients, np.ones(len(y))
        inverse = np.linalg.pinv((design.T * weight) @ design)
        step = inverse @ (design.T @ score)
        move = np.abs(design @ step).max() if power else 0.0
        if move < TOLERANCE and power:
            break
        coefficients += step / max(move / MAX_STEP, 1)
        if not power:
            score = y - design @ coefficients
            break
    totals = np.array([cluster_totals(column * score, clusters) for column in design.T])
    return Regression(coefficients, inverse @ (totals @ totals.T) @ inverse)


def nonnegative_solution(gram: Floats, moment: Floats) -> Floats:
    """The w ≥ 0 that minimises wᵀ G w / 2 − wᵀ m, by trying each set of the few columns.

    >>> nonnegative_solution(np.eye(2), np.array([2.0, -1.0]))
    array([2., 0.])
    """
    best, size = np.zeros(len(moment)), len(moment)
    for count in range(1, size + 1):
        for columns in map(list, combinations(range(size), count)):
            weights = np.zeros(size)
            weights[columns] = np.linalg.solve(gram[np.ix_(columns, columns)], moment[columns])
            if weights.min() >= 0 and weights @ moment > best @ moment:
                best = weights
    return best
