"""Seeded splits that keep rows with one id together."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.utils.arrays import Ints, as_column

Seed = int | Sequence[int]
MAX_PLACEHOLDERS = 20
_NO_ID = re.compile(
    r"[\W_]*(unknown|unk|missing|none|null|nil|nan|n\W?a|not\W?(known|available|applicable|set)|"
    r"tb[acd]|blank|dummy|pending|no\W?id|inconnu|unbekannt|onbekend|desconocido)?[\W_]*"
)
_FILLER = re.compile(r"[a-z]{0,3}\W?(0+|9{2,}|x{2,})(\.0)?|-[19](\.0)?")


def as_clusters(groups: ArrayLike | None, index: pd.Index, *, fillers: bool = False) -> Ints:
    """Ids as codes from 0. A row with no id, or one such as "unknown", is a cluster of its own.

    With `fillers`, so is one such as 0 or 9999, if it is far commoner than any other.
    """
    if groups is None:
        return np.arange(len(index))
    codes, ids = pd.factorize(as_column("groups", groups, index))
    unknown = (codes < 0) | np.isin(codes, _placeholders(codes, ids, fillers))
    if not unknown.any():
        return codes
    codes[unknown] = len(ids) + np.arange(unknown.sum())
    return np.asarray(pd.factorize(codes)[0])


def _placeholders(codes: Ints, ids: pd.Index, with_fillers: bool) -> list[int]:
    """The codes of ids that stand for "not known", among the commonest."""
    sizes = np.bincount(codes[codes >= 0], minlength=len(ids))
    shared = np.flatnonzero(sizes > 1)
    commonest = shared[np.argsort(-sizes[shared], kind="stable")[:MAX_PLACEHOLDERS]]
    texts = {int(code): str(ids[code]).strip().lower() for code in commonest}
    words = [code for code, text in texts.items() if _NO_ID.fullmatch(text)]
    fillers = [code for code, text in texts.items() if with_fillers and _FILLER.fullmatch(text)]
    largest_real = np.delete(sizes, words + fillers).max(initial=1)
    return words + [code for code in fillers if sizes[code] > 3 * largest_real]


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
