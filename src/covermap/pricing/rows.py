"""The rows under review, with each model as priced and rebased."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covermap.comparison.inputs import ComparedRows
from covermap.features.encoding import Features
from covermap.stats.large_losses import LargeLosses
from covermap.stats.ratios import Experience
from covermap.stats.shape import rebased
from covermap.stats.target import TargetKind
from covermap.utils.arrays import Floats


@dataclass(frozen=True, eq=False)
class PricedRows:
    """Outcomes and predictions are totals. `premium` is NaN where it is not known.

    `growth` is each row's trend factor. It is part of the level, so rebasing takes it out.
    """

    rows: ComparedRows
    models: list[str]
    kind: TargetKind
    exposure: Floats | None
    premium: Floats | None
    by: Features | None
    cap: float | None
    growth: Floats | float = 1.0

    @cached_property
    def shapes(self) -> Floats:
        """Each model's predictions, rebased to the actual total."""
        return np.array([self.rebased(own) for own in self.rows.predictions])

    @cached_property
    def large(self) -> LargeLosses:
        return LargeLosses.of(self.rows.y, self.shapes.mean(axis=0), self.kind, self.cap)

    def rebased(self, predictions: Floats) -> Floats:
        return rebased(predictions * self.growth, self.rows.y, self.kind)

    def experience(self, y: Floats, expected: Floats) -> Experience:
        return Experience.of(y, expected, self.kind, self.rows.repeats)
