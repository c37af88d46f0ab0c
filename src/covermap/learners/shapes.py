"""The shapes that one feature's effect may take: trends, bends, steps and single levels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import ndtri

from covermap.features.encoding import MISSING, Category, Feature, Number
from covermap.utils.arrays import Bools, Floats, Ints

KNOTS = (0.04, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.96)  # quantiles; denser in the tails
LEVELS_ALONE = 40  # rarer levels enter only together, by credibility
# The evidence, in z², that a shape needs beyond a trend's: there are more of them to get lucky.
BEND_COST, STEP_COST = 4.0, 5.5


@dataclass(frozen=True)
class Shapes:
    """`tables[m]` is shape m's value in each bin. `families` lists the shapes that are alike."""

    tables: Floats
    costs: Floats
    families: Sequence[Ints]
    trend: Floats

    @cached_property
    def is_indicator(self) -> Bools:
        """Whether each shape is 0 or 1 throughout, as a step or a single level is."""
        return np.asarray((self.tables == self.tables**2).all(axis=1))

    @cached_property
    def squares(self) -> Floats:
        """The squares of the other shapes. An indicator is its own square."""
        return np.asarray(self.tables[~self.is_indicator] ** 2)


@lru_cache(maxsize=512)
def shapes_of(feature: Feature) -> Shapes:
    """Every shape of a feature, with what each costs."""
    identity = np.eye(min(feature.n_bins, LEVELS_ALONE), feature.n_bins)
    kinds: list[tuple[Floats, float]]
    if isinstance(feature, Category):
        kinds = [(identity, 2 * np.log(max(len(identity) - 3, 1)))]
        trend = identity[1] - 0.5 if len(feature.levels) == 2 else np.zeros(feature.n_bins)
    else:
        trends, bends, steps = (np.pad(t, ((0, 0), (1, 0))) for t in _number_shapes(feature))
        kinds = [(trends, 0.0), (bends, BEND_COST), (np.r_[steps, identity[[MISSING]]], STEP_COST)]
        trend = trends[0]
    kinds = [(tables, cost) for tables, cost in kinds if len(tables)]
    tables = np.vstack([tables for tables, _ in kinds])
    sizes = [len(tables) for tables, _ in kinds]
    costs = np.repeat([cost for _, cost in kinds], sizes)
    families = np.split(np.arange(len(tables)), np.cumsum(sizes)[:-1])
    return Shapes(tables, costs, families, trend)


def _number_shapes(feature: Number) -> tuple[Floats, Floats, Floats]:
    shares, centres = feature.shares, feature.centres
    below = np.cumsum(shares)
    steps = np.tri(len(shares) - 1, len(shares))
    steps = np.where(below[:-1, None] > 0.5, 1 - steps, steps)  # 1 on the smaller side
    if len(shares) <= 2:
        return steps if len(steps) else np.zeros((1, 1)), steps[:0], steps[:0]

    def standard(values: Floats) -> Floats:
        centred = values - shares @ values
        return np.clip(centred / np.sqrt(shares @ centred**2), -4, 4)

    ranks = standard(ndtri(below - shares / 2))
    plain = standard(centres)
    trends = [ranks, plain, *([standard(np.log(centres))] if centres[0] > 0 else [])]
    scale = plain if shares @ (plain * ranks) > 0.9 else ranks
    knots = scale[np.unique(np.searchsorted(below, KNOTS)).clip(1, len(shares) - 2)][:, None]
    middle = knots[len(knots) // 3 : len(knots) - len(knots) // 3]
    bends = [
        np.maximum(scale - knots, 0),
        np.maximum(knots - scale, 0),
        np.abs(scale - middle),
        np.tanh(2 * (scale - knots)),
        np.exp(-2 * (scale - knots) ** 2),
        np.minimum((scale - middle) ** 2, 9) / 2,
    ]
    return np.array(trends), np.vstack(bends), steps
