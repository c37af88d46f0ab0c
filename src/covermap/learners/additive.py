"""A sparse additive model: a few shapes of single features, and products of them."""

from dataclasses import dataclass

import numpy as np

from covermap.utils.arrays import Floats, Ints
from covermap.utils.state import storable


@storable("term")
@dataclass(frozen=True, eq=False)
class Term:
    """The product of one look-up table for each of a few features."""

    features: tuple[int, ...]
    tables: tuple[Floats, ...]

    def values(self, bins: Ints) -> Floats:
        product = self.tables[0].take(bins[:, self.features[0]])
        for feature, table in zip(self.features[1:], self.tables[1:], strict=True):
            product *= table.take(bins[:, feature])
        return product

    def times(self, feature: int, table: Floats) -> Term:
        return Term((*self.features, feature), (*self.tables, table))

    def without(self, place: int) -> Term:
        features, tables = self.features, self.tables
        return Term(features[:place] + features[place + 1 :], tables[:place] + tables[place + 1 :])


@storable("additive")
@dataclass(frozen=True, eq=False)
class Additive:
    """intercept + slope × baseline + Σ weight × term. The baseline is a first guess."""

    intercept: float
    slope: float
    terms: list[Term]
    weights: list[float]

    def predict(self, bins: Ints, baseline: Floats) -> Floats:
        # Summed term by term, since a matrix product's rounding would depend on the batch.
        total = self.intercept + self.slope * baseline
        for term, weight in zip(self.terms, self.weights, strict=True):
            total += weight * term.values(bins)
        return np.asarray(total)
