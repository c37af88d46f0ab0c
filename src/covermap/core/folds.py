"""Seeded splits that keep rows with one id together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.core.arrays import Ints, as_column

Seed = int | Sequence[int]


def as_clusters(groups: ArrayLike | None, index: pd.Index) -> Ints:
    """Ids as codes from 0. A row with no id is a cluster of its own."""
    if groups is None:
        return np.arange(len(index))
    codes = pd.factorize(as_column("groups", groups, index))[0]
    unknown = codes < 0
    codes[unknown] = codes.max(initial=-1) + 1 + np.arange(unknown.sum())
    return codes


def repeated(clusters: Ints, rows: Ints) -> Ints | None:
    """The rows' clusters, or None where no id repeats."""
    return clusters[rows] if np.bincount(clusters[rows]).max(initial=0) > 1 else None


def split(clusters: Ints, shares: Sequence[float], seed: Seed) -> Ints:
    """Each row's part, from 0, with the clusters dealt at random in these proportions."""
    present = np.flatnonzero(np.bincount(clusters))
    ends = np.cumsum(shares) / np.sum(shares) * len(present)
    parts = np.zeros(clusters.max(initial=-1) + 1, np.intp)
    order = np.random.default_rng(seed).permutation(len(present))
    parts[present] = np.searchsorted(ends, order + 0.5)
    return parts[clusters]


def sample(rows: Ints, most: int, seed: Seed) -> Ints:
    """The rows themselves, or `most` of them at random, in their order."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
