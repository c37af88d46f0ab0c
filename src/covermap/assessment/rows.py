"""The assessed rows, as every set of intervals on them sees them."""

from dataclasses import dataclass
from functools import cached_property

from covermap.assessment.slab import Slabs
from covermap.features.encoding import Features
from covermap.utils.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class AssessedRows:
    """The rows with outcomes: their features, predictions, named groups and confirming half."""

    X: Features
    point: Floats | None
    by: Features | None
    confirming: Bools
    seed: int

    @cached_property
    def slabs(self) -> Slabs:
        return Slabs(self.X, self.confirming, self.seed)
