"""What the scores look like near a policy, by the paper's nearest neighbours or kernel."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from covermap.comparison.certificate.scores import Score
from covermap.comparison.inputs import ComparedRows, of_model
from covermap.features.embedding import embed
from covermap.features.encoding import Features
from covermap.utils.arrays import Bools, Floats, Ints
from covermap.utils.folds import sample
from covermap.utils.parallel import parallel_map
from covermap.utils.state import storable

if TYPE_CHECKING:
    from scipy.spatial import KDTree

MAX_NEIGHBOUR_ROWS = 20_000  # these are stored with the run, and searched for each policy
MAX_KERNEL_ROWS = 4_000  # each policy meets every one of these
CELLS_AT_ONCE = 200_000  # so that a block stays in the processor's cache
MIN_SCALE = 0.01  # λ, as a share of the typical score


@dataclass(frozen=True)
class LocalScores:
    """For each model and row, the `mean` score and the `share` of outcomes won.

    The `candidate` wins the largest share; its score has a `scale`, and one of the
    `centres` for each α.
    """

    mean: Floats
    share: Floats
    candidate: Ints
    centres: Floats
    scale: Floats


class Localiser(Protocol):
    def __call__(self, X: Features, predictions: Floats, alphas: list[float]) -> LocalScores: ...


def summarise(scores: Floats, weights: Floats, alphas: list[float]) -> LocalScores:
    """Scores by model, row and draw, under weights that add up to 1 for each row.

    Sums run along each row alone: a matrix product would round differently in another batch.
    """
    mean = (scores * weights).sum(axis=2)
    share = ((scores < 0) * weights).sum(axis=2)
    candidate = share.argmax(axis=0)
    centre = of_model(mean, candidate)
    variance = ((of_model(scores, candidate) - centre[:, None]) ** 2 * weights).sum(axis=1)
    return LocalScores(mean, share, candidate, np.tile(centre, (len(alphas), 1)), np.sqrt(variance))


def in_blocks(
    local: Callable[[slice], LocalScores], n: int, draws: int, least_scale: float
) -> LocalScores:
    """Local scores for n rows, a block at a time so that memory stays small."""
    size = max(CELLS_AT_ONCE // draws, 1)
    blocks = parallel_map(local, [slice(at, at + size) for at in range(0, max(n, 1), size)])
    whole = {
        field.name: np.concatenate([getattr(block, field.name) for block in blocks], axis=-1)
        for field in fields(LocalScores)
    }
    return LocalScores(**{**whole, "scale": whole["scale"] + least_scale})


def least_scale(scores: Floats) -> float:
    """λ, which keeps a local scale above zero."""
    sizes = np.abs(scores[scores != 0])
    return MIN_SCALE * float(np.median(sizes)) if len(sizes) else 1.0


@storable("reference-scores")
@dataclass(frozen=True, eq=False)
class Reference:
    """The rows that neighbours are drawn from, on the axes along which they vary."""

    axes: Bools
    points: Floats
    scores: Floats
    least_scale: float

    @classmethod
    def learn(cls, rows: ComparedRows, score: Score, most: int, seed: int) -> Reference:
        rows = rows.take(sample(np.arange(len(rows)), most, seed))
        points = embed(rows.X)
        scores = score(rows.y, rows.predictions)
        axes = np.ptp(points, axis=0) > 0
        axes[0] = True
        return cls(axes, points[:, axes], scores, least_scale(scores))

    @cached_property
    def tree(self) -> KDTree:
        from scipy.spatial import KDTree  # slow to import, and the default does not need it

        return KDTree(self.points, leafsize=32)

    def place(self, X: Features, block: slice) -> Floats:
        return embed(X.take(np.arange(*block.indices(len(X)))))[:, self.axes]

    def neighbours(self, k: int | None) -> int:
        return min(k or math.isqrt(len(self.points)), len(self.points))


@storable("neighbours-localiser")
@dataclass(frozen=True, eq=False)
class NearestRows:
    """The k nearest rows, weighted equally."""

    reference: Reference
    k: int

    @classmethod
    def fit(cls, rows: ComparedRows, score: Score, k: int | None, seed: int) -> NearestRows:
        reference = Reference.learn(rows, score, MAX_NEIGHBOUR_ROWS, seed)
        return cls(reference, reference.neighbours(k))

    def __call__(self, X: Features, predictions: Floats, alphas: list[float]) -> LocalScores:
        def local(block: slice) -> LocalScores:
            points = self.reference.place(X, block)
            nearest = self.reference.tree.query(points, self.k)[1].reshape(len(points), self.k)
            return summarise(
                self.reference.scores.take(nearest, 1), np.full(self.k, 1 / self.k), alphas
            )

        return in_blocks(local, len(X), self.k, self.reference.least_scale)


@storable("kernel-localiser")
@dataclass(frozen=True, eq=False)
class Kernel:
    """Every row, weighted by a Gaussian kernel of one bandwidth."""

    reference: Reference
    bandwidth: float

    @classmethod
    def fit(
        cls, rows: ComparedRows, score: Score, k: int | None, bandwidth: float | None, seed: int
    ) -> Kernel:
        """Without a bandwidth, the weight typically falls to 1/e from the nearest to the k-th."""
        reference = Reference.learn(rows, score, MAX_KERNEL_ROWS, seed)
        if bandwidth is None:
            probes = reference.points[sample(np.arange(len(reference.points)), 200, seed)]
            ranks = [2, reference.neighbours(k) + 1]  # the first is the probe itself
            near, far = reference.tree.query(probes, ranks)[0].T
            reach = np.median(far**2 - near**2) if np.isfinite(far).all() else 1.0
            bandwidth = max(math.sqrt(reach / 2), 1e-3)
        return cls(reference, float(bandwidth))

    def __call__(self, X: Features, predictions: Floats, alphas: list[float]) -> LocalScores:
        from scipy.spatial.distance import cdist

        points, scores = self.reference.points, self.reference.scores

        def local(block: slice) -> LocalScores:
            squares = cdist(self.reference.place(X, block), points, "sqeuclidean")
            # Measured from the nearest row, a far-off policy's weights do not all vanish.
            weights = np.exp((squares.min(1, keepdims=True) - squares) / (2 * self.bandwidth**2))
            everyone = np.broadcast_to(scores[:, None], (len(scores), *weights.shape))
            return summarise(everyone, weights / weights.sum(axis=1, keepdims=True), alphas)

        return in_blocks(local, len(X), len(points), self.reference.least_scale)
