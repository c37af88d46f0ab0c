"""Evidence that stays valid however often it is looked at.

Each function gives the log of a mixture of likelihood ratios, or of a lower bound on one. While the
hypothesis holds, that is a supermartingale as rows come in. So by Ville's inequality, the chance
that it ever reaches 1 / level is at most that level.
"""

import numpy as np
from scipy.special import logsumexp

from covermap.utils.arrays import Floats

# The alternatives, from barely material to gross, each with equal weight.
ODDS_RATIOS = np.array([1.1, 1.25, 1.5, 2, 3, 6])
SHIFTS = np.array([0.05, 0.1, 0.2, 0.4, 0.8, 1.6])  # in standard deviations


def too_many(events: Floats, expected: Floats, n: Floats, sign: int = 1) -> Floats:
    """Against events being no likelier than expected or, with a sign of −1, no rarer.

    For odds θ times as high, the ratio is θ^events / Π (1 + pᵢ (θ − 1)). By Jensen's inequality it
    is no larger with the mean p in place of each pᵢ, so sums are all that it needs.
    """
    p = np.minimum(expected / np.maximum(n, 1e-9), 1)[..., None]
    odds = ODDS_RATIOS**sign
    logs = events[..., None] * np.log(odds) - n[..., None] * np.log1p(p * (odds - 1))
    return np.asarray(logsumexp(logs, axis=-1, b=1 / len(odds)))


def too_high(total: Floats, n: Floats) -> Floats:
    """Against n standard normal scores having a mean of zero or less."""
    logs = total[..., None] * SHIFTS - n[..., None] * SHIFTS**2 / 2
    return np.asarray(logsumexp(logs, axis=-1, b=1 / len(SHIFTS)))


def start_weights(count: int) -> Floats:
    """A change may begin in any month. The first has half the weight, and all others the rest.

    A month's weight does not depend on how many follow it, so later months change no earlier test.

    >>> start_weights(3).round(3)
    array([0.5  , 0.038, 0.033])
    """
    later = np.arange(1, count)
    return np.r_[0.5, 6 / ((later + 11) * (later + 12))][:count]
