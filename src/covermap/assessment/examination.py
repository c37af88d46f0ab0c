"""From intervals and their outcomes to a verdict, with the segments that it names."""

from dataclasses import dataclass

import numpy as np

from covermap.assessment.crossfit import held_out_folds
from covermap.assessment.evidence import Evidence, weigh_evidence
from covermap.assessment.outcomes import Outcomes
from covermap.assessment.scan import scan_groups
from covermap.assessment.segments import CoverageSegment, find_segments
from covermap.assessment.suspects import suspicion
from covermap.assessment.thresholds import SIGNIFICANCE
from covermap.features.encoding import Features
from covermap.utils.arrays import Bools, Floats, Ints
from covermap.utils.folds import split


@dataclass(frozen=True, eq=False)
class Examiner:
    """The rows' features, folds and halves, which every set of intervals on them shares.

    Segments are sought outside `confirming`, and tested inside it.
    """

    X: Features
    folds: list[Ints]
    confirming: Bools
    seed: int

    @classmethod
    def of(cls, X: Features, clusters: Ints, seed: int) -> Examiner:
        return cls(X, held_out_folds(clusters, seed), confirming_half(clusters, seed), seed)

    def examine(
        self,
        outcomes: Outcomes,
        eta: Floats | None,
        alpha: float,
        significance: float = SIGNIFICANCE,
    ) -> tuple[Evidence, list[CoverageSegment]]:
        """`eta` must be out of fold. Without it, the simple groups aim the test, and so does the
        widest fifth of the intervals: the large risks, on which a high bound matters most.
        """
        covered, clusters = outcomes.covered, outcomes.observed.repeats
        widest = None
        if eta is None:
            eta = np.full(len(covered), 1 - alpha)
            widest = outcomes.width >= np.quantile(outcomes.width, 0.8, method="lower")
        segments = find_segments(self.X, outcomes, self.confirming, alpha, self.seed)
        p_segments = min((segment.p_adjusted for segment in segments), default=1.0)
        suspect = suspicion(self.X, outcomes, self.folds, alpha, self.seed)
        scan = scan_groups(self.X, covered, clusters, alpha)
        evidence = weigh_evidence(
            eta, suspect, covered, alpha, clusters, p_segments, scan, widest, significance
        )
        return evidence, segments if evidence.p_under < significance else []


def confirming_half(clusters: Ints, seed: int) -> Bools:
    return np.asarray(split(clusters, [1, 1], [seed, 1]) == 1)
