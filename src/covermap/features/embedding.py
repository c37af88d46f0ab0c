"""Mixed features as points in space, for neighbours, kernels and the PCA map."""

from collections.abc import Iterator

import numpy as np

from covermap.features.encoding import MISSING, Category, Features, Number
from covermap.utils.arrays import Bools, Floats

LEVELS_APART = 12  # rarer levels share one axis


def embed(X: Features) -> Floats:
    """Numbers as ranks with unit variance; a level, or being missing, as an axis of its own.

    Two rows that differ in one level lie as far apart as two typical rows do in one number.
    """
    axes = [axis for feature in axes_by_feature(X) for axis in feature] or [np.zeros(len(X))]
    return np.ascontiguousarray(np.array(axes, dtype=float).T)


def axes_by_feature(X: Features) -> Iterator[list[Floats | Bools]]:
    """The columns of `embed` that each feature gives."""
    for feature, bins in zip(X.encoder.features, X.bins.T, strict=True):
        if isinstance(feature, Category):
            common = min(len(feature.levels), LEVELS_APART)
            yield [bins == level for level in range(common + 1)] + [bins > common]
        else:
            yield [_ranks(feature, feature.values(X.frame[feature.name])), bins == MISSING]


def _ranks(feature: Number, values: Floats) -> Floats:
    ranks = np.cumsum(feature.shares) - feature.shares / 2 - 0.5
    spread = np.sqrt(feature.shares @ ranks**2) or 1.0
    return np.nan_to_num(np.interp(values, feature.centres, ranks / spread))
