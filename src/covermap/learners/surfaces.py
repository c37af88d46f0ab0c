"""Smooth surfaces over pairs of numbers, such as a map, which trees can only follow in steps.

Each number is cut into cells of equal share. A surface is the kernel-weighted mean of the target
over the grid of two numbers. The best pair's surface is added, again and again, for as long as
other folds confirm it.
"""

from itertools import combinations

import numpy as np

from covermap.features.encoding import Features, Number
from covermap.learners.additive import Additive, Term
from covermap.utils.arrays import Floats, Ints

CELLS = 20
BANDWIDTHS = (0.9, 2.0)  # in cells: for a ripple, and for a gentle hill
PRIOR_ROWS = 3.0  # an empty region is drawn to zero as by so many rows
MAX_FEATURES, MAX_SURFACES = 10, 8  # every pair is tried for each surface
MIN_Z = 3.0  # the best of some ninety tries reaches 2.5 by chance
RANK = 8  # products of two curves that stand for one surface


def fit_surfaces(
    X: Features, target: Floats, weight: Floats, fold: Ints
) -> tuple[Additive, Floats]:
    """The sum of the surfaces, and each row's value from the other folds."""
    cells = _cells(X, target, weight)
    folds, terms, left = int(fold.max()) + 1, [], target.copy()
    grids = {
        pair: (fold * CELLS + cells[pair[0]]) * CELLS + cells[pair[1]]
        for pair in combinations(cells, 2)
    }

    def sums(pair: tuple[int, int], values: Floats) -> Floats:
        return (
            np.bincount(grids[pair], values, folds * CELLS**2)
            .reshape(folds, CELLS, CELLS)
            .astype(float)
        )

    sizes = {pair: sums(pair, weight) for pair in grids}
    for _ in range(MAX_SURFACES if grids else 0):
        options = []
        for pair, size in sizes.items():
            total = sums(pair, weight * left)
            for width in BANDWIDTHS:
                unseen = _smooth(total.sum(axis=0) - total, size.sum(axis=0) - size, width)
                agreement = np.sum(unseen * total)
                square = np.sum(unseen**2 * size) + 1e-12
                options.append(
                    (agreement / np.sqrt(square), agreement / square, pair, width, unseen, total)
                )
        z, slope, pair, width, unseen, total = max(options, key=lambda option: option[0])
        if z < MIN_Z * np.sqrt(np.mean(weight * left**2)):
            break
        left -= slope * unseen.ravel()[grids[pair]]
        terms += _as_terms(
            X, pair, slope * _smooth(total.sum(axis=0), sizes[pair].sum(axis=0), width)
        )
    return Additive(0.0, 0.0, terms, [1.0] * len(terms)), target - left


def _places(feature: Number) -> Floats:
    """Each bin's place among the cells. Missing values lie in the middle."""
    return CELLS * np.r_[0.5, np.cumsum(feature.shares) - feature.shares / 2]


def _cells(X: Features, target: Floats, weight: Floats) -> dict[int, Ints]:
    """Each row's cell, for the many-valued numbers along which the target varies most."""
    found, gains = {}, {}
    for j, feature in enumerate(X.encoder.features):
        if isinstance(feature, Number) and feature.n_bins > CELLS / 2:
            found[j] = _places(feature).astype(np.intp).take(X.bins[:, j])
            totals = np.bincount(found[j], weight * target)
            sizes = np.bincount(found[j], weight)
            gains[j] = np.sum(totals**2 / (sizes + 1))
    return {j: found[j] for j in sorted(sorted(gains, key=lambda j: -gains[j])[:MAX_FEATURES])}


def _smooth(totals: Floats, sizes: Floats, width: float) -> Floats:
    steps = np.arange(CELLS)
    kernel = np.exp(-0.5 * ((steps[:, None] - steps) / width) ** 2)
    return np.asarray(kernel @ totals @ kernel / (kernel @ sizes @ kernel + PRIOR_ROWS))


def _as_terms(X: Features, pair: tuple[int, int], surface: Floats) -> list[Term]:
    """The surface's singular vectors, interpolated between the cells' middles."""
    across, values, up = np.linalg.svd(surface)
    first, second = (_places(X.encoder.features[j]) - 0.5 for j in pair)  # type: ignore[arg-type]
    steps = np.arange(CELLS)
    return [
        Term(
            pair,
            (np.interp(first, steps, values[k] * across[:, k]), np.interp(second, steps, up[k])),
        )
        for k in range(RANK)
    ]
