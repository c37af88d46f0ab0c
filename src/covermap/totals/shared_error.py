"""The model's own error, which does not average out over a group.

A group's mean is off by a share with variance

    level + alike × H,    H = Σ over features and their bands of (w − w̄)²,

where w is the band's share of the group's expected cost, and w̄ its share of the book's. So H is 0
for a group like the whole book, and about 1 for each feature on which the group is all of a kind.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from covermap.features.cells import Cells
from covermap.features.encoding import Features
from covermap.stats.clustered import safe_ratio
from covermap.utils.arrays import Floats, Ints
from covermap.utils.folds import sample
from covermap.utils.state import storable

MAX_PAIRS = 6_000_000  # rows × features², which takes a twentieth of a second
MIN_ROWS = 500  # however many the features, so that a band has some
MAX_ALIKE = 0.1**2  # what is assumed where the rows say little: no more than 10% for each feature


@storable("shared-error")
@dataclass(frozen=True, eq=False)
class SharedError:
    """`shares` is w̄ for each of the `cells`."""

    cells: Cells
    shares: Floats
    level: float
    alike: float

    @classmethod
    def learn(
        cls, X: Features, errors: Floats, at_stake: Floats, fold: Ints, level: float
    ) -> SharedError:
        """`errors` are capped, and each fold's come from a model that did not see it.

        In each fold, every band is a group whose squared error should be its noise + alike × H.
        """
        cells = Cells.of(X.encoder)
        shares = cells.sums(X, at_stake)[0] / at_stake.sum()
        rows: list[Floats] = []
        for k in np.unique(fold):
            own, stake = X.take(fold == k), at_stake[fold == k]
            residuals = errors[fold == k] - stake * errors[fold == k].sum() / stake.sum()
            totals, sums, squares = (
                cells.sums(own, v)[0] for v in (stake, residuals, residuals**2)
            )
            H = _unlikeness(cells, own, stake, shares)
            used = np.isfinite(H) & (totals < stake.sum() / 2)
            noise = np.maximum(squares, totals * (residuals @ residuals) / stake.sum() / 2)
            noise = (noise * (1 - totals / stake.sum()))[used] / totals[used] ** 2
            rows.append(np.array([(sums[used] / totals[used]) ** 2, noise, H[used]]))
        return cls(cells, shares, level, _regress(*np.hstack(rows)))

    def variance(self, mix: Floats, at_stake: float) -> float:
        return self.level + self.alike * float(np.sum((mix / at_stake - self.shares) ** 2))


def _unlikeness(cells: Cells, X: Features, stake: Floats, shares: Floats) -> Floats:
    """H for each band, taken as a group; NaN for an empty one.

    It costs rows × features², so a sample stands in. By chance alone, a group of m equal policies
    has an H of Σ w̄ (1 − w̄) / m. The sample's larger part of that is exchanged for the true one.
    """

    def chance(rows: Features, own: Floats) -> Floats:
        totals, squares = (cells.sums(rows, values)[0] for values in (own, own**2))
        return shares @ (1 - shares) * safe_ratio(squares, totals**2, np.nan)

    places = sample(
        np.arange(len(X)), max(MAX_PAIRS // max(len(cells.of_bin), 1) ** 2, MIN_ROWS), 0
    )
    some, weight = X.take(places), stake[places]
    members = cells.members(some)
    mix = (members.T @ members.multiply(weight[:, None])).toarray()
    mix = mix / np.where(mix.diagonal() > 0, mix.diagonal(), np.nan)[:, None]
    H = ((mix - shares) ** 2).sum(axis=1)
    return np.asarray(np.maximum(H - chance(some, weight) + chance(X, stake), 0))


def _regress(squares: Floats, noise: Floats, H: Floats) -> float:
    """The slope of squares − noise on H, as its posterior mean given that it is not negative."""
    if not len(H) or not H.any():
        return 0.0
    estimate = MAX_ALIKE / 4
    for _ in range(3):  # the weights depend on the estimate
        precision = 1 / (2 * (noise + estimate * H) ** 2 + 1e-300)
        error = float(np.sum(precision * H**2)) ** -0.5
        slope = float(np.sum(precision * H * (squares - noise))) * error**2
        error = min(error, MAX_ALIKE)
        z = max(slope / error, -3)
        estimate = error * (z + np.exp(-(z**2) / 2 - log_ndtr(z)) / np.sqrt(2 * np.pi))
    return float(estimate)
