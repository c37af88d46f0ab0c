"""Each feature in a few bands, numbered through."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from covermap.features.bands import bands_by_weight
from covermap.features.encoding import Encoder, Features, Number
from covermap.utils.arrays import Floats, Ints
from covermap.utils.state import storable

MAX_LEVELS = 30  # the commonest of a category; the others share a cell


@storable("cells")
@dataclass(frozen=True, eq=False)
class Cells:
    """`of_bin` gives, for each feature, each bin's cell.

    A number has tenths, and one for missing.
    """

    of_bin: list[Ints]
    count: int

    @classmethod
    def of(cls, encoder: Encoder) -> Cells:
        of_bin, count = [], 0
        for feature in encoder.features:
            if isinstance(feature, Number):
                own = np.r_[0, 1 + bands_by_weight(feature.shares)][: feature.n_bins]
            else:
                own = np.minimum(np.arange(feature.n_bins), MAX_LEVELS + 1)
            of_bin.append(count + own)
            count += int(own.max()) + 1
        return cls(of_bin, count)

    def sums(
        self, X: Features, values: Floats, group: Ints | None = None, groups: int = 1
    ) -> Floats:
        """The sum of the values, with a row for each group and a column for each cell."""
        sums = np.empty((groups, self.count))
        for own, bins in zip(self.of_bin, X.bins.T, strict=True):
            first, size = int(own.min()), int(np.ptp(own)) + 1
            places = (own - first).take(bins) + (0 if group is None else size * group)
            sums[:, first : first + size] = np.bincount(places, values, groups * size).reshape(
                -1, size
            )
        return sums

    def members(self, X: Features) -> sparse.csr_array:
        """A row for each policy, with a 1 in each of its cells."""
        cells = np.array([own.take(X.bins[:, j]) for j, own in enumerate(self.of_bin)], np.int32)
        starts = np.arange(len(X) + 1) * len(self.of_bin)
        return sparse.csr_array(
            (np.ones(cells.size), cells.T.ravel(), starts), (len(X), self.count)
        )
