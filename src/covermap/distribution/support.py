"""The values that an outcome can take: its sign, its unit, a lattice, and a policy limit.

A smooth law cannot see that many outcomes sit on one value, and would misjudge every bound there.
"""

from dataclasses import dataclass

import numpy as np

from covermap.features.encoding import Features, Number
from covermap.stats.target import LARGEST_TYPICAL_COUNT, TargetKind
from covermap.utils.arrays import Floats
from covermap.utils.state import storable

COMMON = 0.02  # the share of outcomes on one value that makes it a mass
MIN_ALIKE = 10  # outcomes on a lattice, or at a limit, that make it no coincidence
ON_LATTICE = 1e-9


@storable("support")
@dataclass(frozen=True)
class Support:
    """y is origin + unit × the value that a family models.

    Outcomes are multiples of `step`, unless that is zero. `limit` is the most that one can be: a
    number, or the name of the feature that holds it.
    """

    nonnegative: bool
    origin: float
    unit: float
    least_point: float
    step: float
    limit: float | str

    @classmethod
    def learn(cls, X: Features, y: Floats, point: Floats, kind: TargetKind) -> Support:
        if kind == "real":
            errors = np.abs(y - point)[y != 0] if y.any() else np.ones(1)
            unit = float(np.median(errors) or errors.mean() or 1)
            step = _step(y, max(unit, float(np.median(np.abs(y - np.median(y))))))
            return cls(False, float(y.mean()), unit, 0.0, step, np.inf)
        if not len(amounts := y[y > 0]):
            return cls(True, 0.0, 1.0, 1.0, 0.0, np.inf)
        step = _step(amounts, float(np.median(amounts)))
        unit = step or float(amounts.mean())
        least_point = float(point[point > 0].min()) if (point > 0).any() else unit
        return cls(True, 0.0, unit, least_point, step, np.inf if step else _limit(X, y))

    @property
    def counts(self) -> bool:
        """Whether y counts something: claims, or payments of a fixed benefit."""
        return self.nonnegative and self.step > 0

    def has_zeros(self, y: Floats) -> bool:
        """Whether zero needs a chance of its own."""
        if self.nonnegative:
            return bool((y <= 0).any())
        return not self.step and bool(np.mean(y == 0) > COMMON)

    def baseline(self, point: Floats) -> Floats:
        """The prediction, on the scale of a family's location."""
        if self.nonnegative:
            return np.log(np.maximum(point, self.least_point) / self.unit)
        return (point - self.origin) / self.unit

    def limits(self, X: Features) -> Floats:
        if not isinstance(self.limit, str):
            return np.full(len(X), self.limit)
        return np.nan_to_num(X.numbers(self.limit), nan=np.inf, posinf=np.inf)

    def steps_up_to(self, y: Floats) -> Floats:
        return np.floor(y / self.step + ON_LATTICE)

    def plain(self, y: Floats) -> Floats:
        """Where a family's distribution function gives P(Y <= y)."""
        if self.counts:
            return self.steps_up_to(y)
        edge = (self.steps_up_to(y) + 0.5) * self.step if self.step else y
        return (edge - self.origin) / self.unit

    def outcome(self, plain: Floats) -> Floats:
        y = self.origin + self.unit * plain
        return np.ceil(y / self.step - 0.5) * self.step if self.step else y


def _step(y: Floats, typical: float) -> float:
    """The spacing of a lattice through zero that holds every outcome, if it is coarse."""
    values = np.unique(np.r_[0, y])
    if np.all(values % 1 == 0) and np.abs(values).max() < 2**53:
        step = float(np.gcd.reduce(values.astype(np.int64)))
    else:
        step = float(f"{np.diff(values).min():.12g}")
    if typical > LARGEST_TYPICAL_COUNT * step or (step != 1 and len(y) < MIN_ALIKE):
        return 0.0
    return step if np.allclose(values / step, np.round(values / step), 0, ON_LATTICE) else 0.0


def _limit(X: Features, y: Floats) -> float | str:
    """A feature, or a constant, that many amounts reach and none exceeds."""
    needed = max(MIN_ALIKE, COMMON / 4 * np.sum(y > 0))
    for feature in X.encoder.features:
        if isinstance(feature, Number) and feature.unit == "number" and feature.high >= y.max():
            values = X.numbers(feature.name)
            if not (y > values).any() and np.sum((y == values) & (y > 0)) >= needed:
                return feature.name
    return float(y.max()) if y.max() > 0 and np.sum(y == y.max()) >= needed else np.inf
