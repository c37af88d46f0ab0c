"""What an assessment learnt, to apply to policies that have no outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.assessment.corrected_law import CorrectedLaw
from covermap.assessment.crossfit import StackedCoverage
from covermap.assessment.isotonic import BoostedIsotonic
from covermap.assessment.outcomes import as_bounds
from covermap.distribution.law import POINT
from covermap.features.encoding import Encoder, as_features
from covermap.features.rules import Rule
from covermap.stats.target import TargetKind
from covermap.utils.arrays import Floats, as_floats
from covermap.utils.errors import InputError
from covermap.utils.state import storable


@storable("stand-in")
@dataclass(frozen=True)
class StandIn:
    """Where no prediction is given, the middle of the interval, or its finite end, serves."""

    nonnegative: bool
    typical: float

    @classmethod
    def learn(cls, kind: TargetKind, lower: Floats, upper: Floats) -> StandIn:
        nonnegative = kind != "real"
        middles = cls(nonnegative, np.nan).point(lower, upper)
        known = middles[~np.isnan(middles)]
        return cls(nonnegative, float(np.median(known)) if len(known) else 1.0)

    def point(self, lower: Floats, upper: Floats) -> Floats:
        if self.nonnegative:
            middle = (np.maximum(lower, 0) + upper) / 2
        else:
            ends = np.where(np.isinf(lower), upper, lower), np.where(np.isinf(upper), lower, upper)
            middle = (np.where(np.isinf(ends[0]), np.nan, ends[0]) + ends[1]) / 2
        return np.where(np.isfinite(middle), middle, self.typical)


def with_certainties(eta: Floats, lower: Floats, upper: Floats) -> Floats:
    return np.where((lower == -np.inf) & (upper == np.inf), 1.0, eta)


@storable("coverage-model")
@dataclass(frozen=True, eq=False)
class CoverageModel:
    """It speaks only of intervals made by the method that was assessed."""

    encoder: Encoder
    folds: Sequence[StackedCoverage | CorrectedLaw | BoostedIsotonic]
    rules: list[Rule]
    stand_in: StandIn | None

    def predict(
        self, X: Any, lower: ArrayLike, upper: ArrayLike, point: ArrayLike | None = None
    ) -> pd.DataFrame:
        """`eta_hat`; `under_covered`; and the first `segment` to fit."""
        features = as_features(X, self.encoder)
        index = features.index
        low, high = as_bounds(lower, upper, index)
        if self.stand_in:
            centre = self.stand_in.point(low, high)
        elif point is None:
            raise InputError("The assessment was given point, so predict needs it too.")
        else:
            centre = as_floats("point", point, index)
        eta = sum(fold.predict(features, low, high, centre) for fold in self.folds)
        first = self.first_rule(features.frame, centre)
        names = np.array([*map(str, self.rules), None], dtype=object)
        columns = {
            "eta_hat": with_certainties(np.asarray(eta) / len(self.folds), low, high),
            "under_covered": first >= 0,
            "segment": pd.array(names[first], dtype="string"),
        }
        return pd.DataFrame(columns, index=index)

    def first_rule(self, frame: pd.DataFrame, point: Floats) -> np.ndarray:
        """The place of the first rule that holds each row, or −1."""
        first = np.full(len(frame), -1)
        frame = pd.concat([frame, pd.Series(point, frame.index, name=POINT)], axis=1)
        for place, rule in reversed(list(enumerate(self.rules))):
            first[rule.matches(frame)] = place
        return first
