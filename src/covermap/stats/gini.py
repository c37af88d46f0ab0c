"""How well predictions order the risks."""

import numpy as np

from covermap.utils.arrays import Floats, Ints


def gini(y: Floats, point: Floats, exposure: Floats) -> float:
    """Twice the area between the diagonal and the Lorenz curve of outcomes against exposure.

    Rows are ordered by predicted rate, and ties are joined by a straight line.

    >>> gini(np.array([0.0, 1.0]), np.array([1.0, 2.0]), np.ones(2))
    0.5
    """
    if y.sum() <= 0.5 * np.abs(y).sum():
        return np.nan
    ranks = tied_ranks(point / exposure)
    widths, heights = (np.bincount(ranks, v) / v.sum() for v in (exposure, y))
    return float(1 - widths @ (2 * np.cumsum(heights) - heights))


def tied_ranks(rates: Floats) -> Ints:
    """Each rate's place among the distinct rates, from 0."""
    # One tariff cell's rates differ in their last digits once divided by exposure again.
    order = np.argsort(rates)
    steps = np.diff(rates[order]) > 2e-7 * np.abs(rates[order][1:])
    ranks = np.empty(len(rates), np.intp)
    ranks[order] = np.r_[0, np.cumsum(steps)]
    return ranks


def gini_influence(y: Floats, point: Floats, exposure: Floats) -> Floats:
    """Each row's part in the error of `gini`, whose variance is that of their sum.

    With F the share of exposure below a row and L the share of outcomes, G = 2 Σ y F / Σ y − 1.
    A row's part is 2 [y (F − c) / Σ y + exposure (1 − L − c) / Σ exposure], with c = (G + 1) / 2.
    """
    ranks = tied_ranks(point / exposure)
    widths, heights = (np.bincount(ranks, v) / v.sum() for v in (exposure, y))
    F, L = ((np.cumsum(shares) - shares / 2)[ranks] for shares in (widths, heights))
    c = y @ F / y.sum()
    return np.asarray(2 * (y * (F - c) / y.sum() + exposure * (1 - L - c) / exposure.sum()))
