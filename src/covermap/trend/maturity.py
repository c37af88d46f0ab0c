"""Find the recent periods whose claims may still be coming in.

They are those that lie clearly below the line of the periods before them. A real fall looks the
same, as does a low season in a book's first year, and is treated the same, since that errs towards
wider intervals.
"""

import numpy as np

from covermap.stats.large_losses import LargeLosses
from covermap.stats.ratios import Experience
from covermap.stats.shape import rebased
from covermap.stats.target import TargetKind
from covermap.utils.arrays import Floats, Ints
from covermap.utils.folds import repeated

Z_IMMATURE = -3.2  # over the eight or so starts that are tried, one sound book in two hundred
Z_SEASONAL = -2.5  # they must also be this far below the same quarters of the year before
Z_DOUBTFUL = -1.0  # a quarter just before those is left out too if it is this low
MATERIAL = 0.9  # actual over expected, against the line
MAX_SHARE = 0.5  # of the expected outcomes: there must be more that is mature


def find_immature(
    y: Floats, point: Floats, years: Floats, clusters: Ints, kind: TargetKind
) -> float:
    """The first date of the immature periods, in years, or infinity."""
    calendar, quarter = np.unique(np.floor(years * 4 + 0.01), return_inverse=True)
    count = int(quarter.max()) + 1
    if count < 2 or min(y.sum(), point.sum()) <= 0:
        return np.inf
    expected = np.maximum(rebased(point, y, kind), 1e-3 * y.mean())
    loaded = LargeLosses.of(y, expected, kind).loaded
    quarters = Experience.of(loaded, expected, kind, repeated(clusters, np.arange(len(y)))).by(
        quarter, count
    )
    ratio, size = quarters.actual / quarters.expected, quarters.expected
    noise = (
        quarters.variance.sum() / size.sum() + 1e-300
    )  # a quarter's ratio has the variance noise / size
    t = np.bincount(quarter, years) / np.bincount(quarter)

    def against_the_line(start: int, end: int) -> tuple[float, float]:
        """The z and the ratio of these quarters, against a line through those before that never
        falls.
        """
        before, these = slice(0, start), slice(start, end)
        centred = t - np.average(t[before], weights=size[before])
        level = float(np.average(ratio[before], weights=size[before]))
        spread = size[before] @ centred[before] ** 2
        ahead = np.average(centred[these], weights=size[these])
        rise = 0.0
        variance = 1 / size[before].sum() + 1 / size[these].sum()
        if start > 1 and (slope := size[before] @ (centred * ratio)[before] / spread) > 2 * np.sqrt(
            noise / spread
        ):
            rise = float(slope * ahead)
            variance = variance + ahead**2 / spread
        seen = np.average(ratio[these], weights=size[these])
        line = max(level + rise, 1e-9)
        return float((seen - line) / np.sqrt(noise * variance)), float(seen / line)

    def is_seasonal(start: int) -> bool:
        """Whether the same quarters were as low in the years before, after any growth."""
        alike = (calendar[:, None] - calendar[:start]) % 4 == 0
        late = [k for k in range(start, count) if alike[k].any()]
        if not late:
            return False
        partners = [np.flatnonzero(alike[k])[-1] for k in late]
        rises = [
            (ratio[k] - ratio[own[-1]]) / (t[k] - t[own[-1]])
            for k in range(start)
            if len(own := np.flatnonzero(alike[k, :k]))
        ]
        rise = max(np.mean(rises), 0) if rises else 0
        gaps = ratio[late] - ratio[partners] - rise * (t[late] - t[partners])
        precision = 1 / (1 / size[late] + 1 / size[partners])
        return bool(precision @ gaps / np.sqrt(noise * precision.sum()) > Z_SEASONAL)

    starts = [k for k in range(1, count) if size[k:].sum() <= MAX_SHARE * size.sum()]
    found = {k: against_the_line(k, count) for k in starts}
    low = [k for k, (z, share) in found.items() if z < Z_IMMATURE and share < MATERIAL]
    start = min((k for k in low if not is_seasonal(k)), key=lambda k: found[k][0], default=None)
    if start is None:
        return np.inf
    while start - 1 in found and against_the_line(start - 1, start)[0] < Z_DOUBTFUL:
        start -= 1
    return float(years[quarter == start].min())
