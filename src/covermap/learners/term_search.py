"""Shortlist the terms that would most improve an additive model, from histograms."""

from functools import cached_property

import numpy as np

from covermap.features.encoding import Features
from covermap.features.histograms import Histograms
from covermap.learners.additive import Term
from covermap.learners.shapes import shapes_of
from covermap.utils.arrays import Floats

SHORTLIST = 24  # terms offered to one step
# In z², beyond 2 log(features): a trend then enters by chance in about one fit in ten.
MIN_COST = 3.0
TRIPLE_ROWS, TRIPLE_FEATURES = 8_000, 16  # the search for a checkerboard costs rows × features³
PRODUCT_COST = 9.0  # in z², for the many more products that are tried
NEAR_MISS = 1.0  # in z²: a shape this far short of its cost may still pay beside other new terms
Candidate = tuple[Term, float]  # with the z² that it must reach


class TermSearch:
    """Scores every shape of every feature, alone and times the strongest terms so far."""

    def __init__(self, X: Features) -> None:
        self.bins = X.bins
        self.features = X.encoder.features
        self.histograms = Histograms(X)
        self.shapes = [shapes_of(feature) for feature in self.features]
        self.least_cost = MIN_COST + 2 * np.log(len(self.features))
        # All the features' shapes, numbered together.
        sizes = [len(shapes.costs) for shapes in self.shapes]
        self.starts = np.cumsum([0, *sizes])
        self.owners = np.repeat(np.arange(len(sizes)), sizes)
        self.costs = self.least_cost + np.concatenate([shapes.costs for shapes in self.shapes])
        self.is_indicator = np.concatenate([shapes.is_indicator for shapes in self.shapes])

    def shortlist(
        self,
        gradient: Floats,
        information: Floats,
        whitened: Floats,
        parents: list[Term],
    ) -> tuple[list[Candidate], list[Floats]]:
        """The promising terms, and each feature's histograms of gradient and information.

        `whitened` spans the model's columns, orthonormal under the information: a shape is judged
        by what it adds to them.
        """
        vectors = [gradient, information]
        for values in (parent.values(self.bins) for parent in parents):
            vectors += [gradient * values, information * values**2]
        paired = len(vectors)
        histograms = self.histograms([*vectors, *(whitened * information)])
        every_margin = self._z_squared(histograms, paired) - self.costs[:, None]
        passes = (every_margin[:, 0] > -NEAR_MISS) | (every_margin[:, 1:] > 0).any(axis=1)
        found: list[tuple[float, Term, float]] = []
        for j in np.unique(self.owners[passes]).tolist():
            shapes, own = self.shapes[j], slice(*self.starts[j : j + 2])
            margins, costs = every_margin[own], self.costs[own]
            for family in shapes.families:
                m = family[margins[family, 0].argmax()]
                if margins[m, 0] > -NEAR_MISS:
                    found.append((margins[m, 0], Term((j,), (shapes.tables[m],)), costs[m]))
            for k, m in enumerate(margins[:, 1:].argmax(axis=0)):
                parent, table = parents[k], shapes.tables[m]
                margin = margins[m, k + 1] - PRODUCT_COST
                if margin > -PRODUCT_COST and j not in parent.features:
                    sides = (table, 1 - table, table - 0.5) if shapes.is_indicator[m] else (table,)
                    for side in sides:
                        found.append((margin, parent.times(j, side), costs[m] + PRODUCT_COST))
        found += self._trend_pair(gradient, information)
        if not any(margin > 0 for margin, _, _ in found):
            found += self._checkerboard(gradient)
        found.sort(key=lambda entry: -entry[0])
        return [(term, cost) for _, term, cost in found[:SHORTLIST]], histograms

    def _z_squared(self, histograms: list[Floats], paired: int) -> Floats:
        """The score test of each shape: alone in column 0, and then times each parent.

        z² = (Σ gradient × shape)² / (1 + the shape's information, less what the model explains).
        The first `paired` columns of a histogram alternate between gradient and information.
        """
        gradients, informations = slice(0, paired, 2), slice(1, paired, 2)
        by_feature = list(zip(self.shapes, histograms, strict=True))
        linear = np.vstack([shapes.tables @ sums for shapes, sums in by_feature])
        square = linear[:, informations].copy()
        square[~self.is_indicator] = np.vstack(
            [shapes.squares @ sums[:, informations] for shapes, sums in by_feature]
        )
        totals = np.array([sums[:, informations].sum(axis=0) for sums in histograms])
        explained = linear[:, informations] ** 2 / (totals[self.owners] + 1e-12)
        explained[:, 0] = np.einsum("ij,ij->i", linear[:, paired:], linear[:, paired:])
        return np.asarray(linear[:, gradients] ** 2 / (np.maximum(square - explained, 0) + 1))

    @cached_property
    def _trends(self) -> Floats:
        tables = [(s.trend - s.trend[1:].mean() * (len(s.trend) <= 3)) for s in self.shapes]
        return np.array([t.take(self.bins[:, j]) for j, t in enumerate(tables)], np.float32)

    def _trend_pair(self, gradient: Floats, information: Floats) -> list[tuple[float, Term, float]]:
        """The best product of two trends, which may matter though neither does alone."""
        trends = self._trends
        scores = (trends * gradient.astype(np.float32)) @ trends.T
        z_squared = np.triu(scores**2 / (self._pair_sizes * information.mean() + 1), 1)
        a, b = (int(j) for j in np.unravel_index(z_squared.argmax(), z_squared.shape))
        cost = 2 * self.least_cost + 1
        term = Term((a, b), (self.shapes[a].trend, self.shapes[b].trend))
        return [(z_squared[a, b] - cost, term, cost)] if z_squared[a, b] > cost else []

    @cached_property
    def _pair_sizes(self) -> Floats:
        squares = self._trends**2
        return np.asarray(squares @ squares.T)

    @cached_property
    def _halves(self) -> tuple[list[Floats], Floats]:
        """For each feature, ±1 on either side of its middle: by bin, and for some of the rows."""
        tables = [np.sign(s.trend - s.trend[1:].mean() * (len(s.trend) <= 3)) for s in self.shapes]
        some = self.bins[:TRIPLE_ROWS]
        return tables, np.array([t.take(some[:, j]) for j, t in enumerate(tables)], np.float32)

    def _checkerboard(self, gradient: Floats) -> list[tuple[float, Term, float]]:
        """The best product of three halves, which may matter though no pair of them does."""
        if not 3 <= len(self.features) <= TRIPLE_FEATURES:
            return []
        (tables, signs) = self._halves
        some = gradient[:TRIPLE_ROWS].astype(np.float32)
        first, second = np.triu_indices(len(signs), 1)
        scores = (signs[first] * signs[second]) @ (signs * some).T
        z_squared = scores**2 / (some @ some + 1) * (np.arange(len(signs)) > second[:, None])
        pair, third = np.unravel_index(z_squared.argmax(), z_squared.shape)
        features = (int(first[pair]), int(second[pair]), int(third))
        cost = 3 * self.least_cost - MIN_COST
        margin = float(z_squared[pair, third] - cost)
        return (
            [(margin, Term(features, tuple(tables[j] for j in features)), cost)]
            if margin > 0
            else []
        )
