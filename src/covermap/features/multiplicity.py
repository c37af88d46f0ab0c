"""How a search for rules shares its significance level among all that it could have found.

A rule tested at level × its share needs no other rows to confirm it: the shares of all rules add up
to 1 at most, so this is Bonferroni's bound with weights. Short rules get the larger shares.
"""

import math
from collections.abc import Iterable

from covermap.features.encoding import Category, Encoder
from covermap.features.rule_search import MAX_LEVELS_NAMED
from covermap.features.rules import InLevels, InRange

# The cuts of a number are nested, so their tests agree closely. For thresholds of z from 3 to 5,
# the largest z over all cuts (Miller and Siegmund, 1982) is as that of at most this many.
MAX_CUTS = 70


def share_of_level(conditions: Iterable[InRange | InLevels], encoder: Encoder) -> float:
    """The rules of k conditions share 2^−k equally; with no condition, the share is 1/2.

    A search that may return the whole book therefore halves the share of every other rule.
    """
    counts = [len(encoder.features) * _alternatives(condition) for condition in conditions]
    return math.factorial(len(counts)) / math.prod(counts) / 2 ** max(len(counts), 1)


def _alternatives(condition: InRange | InLevels) -> int:
    """How many conditions of this form its feature offers."""
    feature = condition.feature
    if isinstance(feature, Category):
        assert isinstance(condition, InLevels)
        levels = max(feature.n_bins - 2, len(condition.bins))
        sizes = max(min(levels - 1, MAX_LEVELS_NAMED), 1)
        return sizes * math.comb(levels, len(condition.bins))
    cuts = max(min(len(feature.edges), MAX_CUTS), 1)
    has_two_ends = isinstance(condition, InRange) and math.isfinite(condition.high - condition.low)
    return cuts**2 if has_two_ends else 2 * cuts
