"""Sums of row values in each bin of each feature."""

import numpy as np
from scipy import sparse

from covermap.features.encoding import Features
from covermap.utils.arrays import Floats


class Histograms:
    """Sums over the rows in each bin of each feature, as one sparse product."""

    def __init__(self, X: Features) -> None:
        self.starts = np.cumsum([0, *(feature.n_bins for feature in X.encoder.features)])
        n, width = X.bins.shape
        cells = np.add(X.bins, self.starts[:-1].astype(np.int32), order="C").ravel()
        self.members = sparse.csc_array(
            (np.ones(n * width, np.float32), cells, np.arange(n + 1, dtype=np.int32) * width),
            shape=(self.starts[-1], n),
        )

    def __call__(self, vectors: list[Floats]) -> list[Floats]:
        """For each feature, an array with a row for each bin and a column for each vector."""
        sums = self.members @ np.stack(vectors, axis=1, dtype=np.float32)
        return np.split(sums.astype(float), self.starts[1:-1])
