"""Assess any intervals against their outcomes."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.assessment.crossfit import CorrectedLaw, CrossFit
from covermap.assessment.evidence import LEAST_ROWS, SIGNIFICANCE, weigh_evidence
from covermap.assessment.indices import cvi_parts, l1_gain
from covermap.assessment.isotonic import BoostedIsotonic, boosted_isotonic
from covermap.assessment.model import CoverageModel, StandIn, with_certainties
from covermap.assessment.outcomes import Observed, Outcomes, as_bounds
from covermap.assessment.result import CoverageAssessment
from covermap.assessment.segments import find_segments, segment_table
from covermap.assessment.slab import Slabs
from covermap.assessment.suspects import suspicion
from covermap.assessment.tables import named_groups
from covermap.core.arrays import Floats, as_floats, check_fraction, check_seed
from covermap.core.errors import CovermapWarning, InputError, check_choice, name_rows
from covermap.core.features import as_features
from covermap.core.folds import split

ESTIMATORS = ("default", "lightgbm_isotonic")
LEAST_CLUSTERS = 20


class Assessor:
    """Assesses any number of intervals on the same rows, and does the shared work once."""

    def __init__(
        self,
        X: Any,
        y: ArrayLike,
        *,
        point: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
        by: pd.DataFrame | None = None,
        estimator: str = "default",
        seed: int = 0,
    ) -> None:
        check_choice("estimator", estimator, ESTIMATORS)
        check_seed(seed)
        self.X, self.estimator, self.seed = as_features(X), estimator, seed
        index = self.X.index
        self.observed = observed = Observed.of(y, index, groups, exposure)
        if (count := np.count_nonzero(np.bincount(observed.clusters))) < LEAST_CLUSTERS:
            raise InputError(
                f"An assessment needs {LEAST_CLUSTERS} rows with outcomes and distinct ids; got "
                f"{count}. groups is for policy ids; to tabulate by a column, pass it as by."
            )
        self.known = self.X if len(observed.rows) == len(index) else self.X.take(observed.rows)
        self.by = named_groups(by, observed, index)
        self.confirming = split(observed.clusters, [1, 1], [seed, 1]) == 1
        self.point = None if point is None else as_floats("point", point, index)
        self.known_point = None if self.point is None else self.point[observed.rows]
        self._shared = None if self.point is None else self._cross_fit(self.point)

    @cached_property
    def slabs(self) -> Slabs:
        return Slabs(self.known, self.confirming, self.seed)

    def assess(
        self, lower: ArrayLike, upper: ArrayLike, *, alpha: float = 0.1, gamma: float = 0.1
    ) -> CoverageAssessment:
        """See `assess_coverage`."""
        check_fraction("alpha", alpha)
        if gamma != 0:
            check_fraction("gamma", gamma)
        bounds, observed = as_bounds(lower, upper, self.X.index), self.observed
        outcomes = Outcomes.of(observed, *bounds)
        if self.point is not None and self._shared:
            stand_in, point, fitted = None, self.point, self._shared
        else:
            stand_in = StandIn.learn(observed.y, *bounds)
            point = stand_in.point(*bounds)
            fitted = self._cross_fit(point)
        eta, folds = self._estimate(fitted, outcomes)

        named = self.known if stand_in else fitted.X
        segments = find_segments(named, outcomes, self.confirming, alpha, self.seed)
        p_segments = min((segment.p_adjusted for segment in segments), default=1.0)
        suspect = suspicion(named, outcomes, fitted.held_out, alpha, self.seed)
        evidence = weigh_evidence(
            eta, suspect, outcomes.covered, alpha, observed.repeats, p_segments
        )
        segments = segments if evidence.p_under < SIGNIFICANCE else []
        model = CoverageModel(self.X.encoder, folds, [s.rule for s in segments], stand_in)

        eta_hat = np.empty(len(self.X))
        eta_hat[observed.rows] = eta
        if len(unknown := np.setdiff1d(np.arange(len(self.X)), observed.rows, assume_unique=True)):
            rest = (values[unknown] for values in (*bounds, point))
            eta_hat[unknown] = model.predict(self.X.take(unknown), *rest)["eta_hat"]
        return CoverageAssessment(
            alpha=alpha,
            gamma=gamma,
            n=len(eta),
            marginal_coverage=float(outcomes.covered.mean()),
            **cvi_parts(eta, alpha, gamma),
            cvi_floor=float(np.maximum(fitted.zero_chance() - (1 - alpha), 0).mean()),
            ert=float(l1_gain(eta, outcomes.covered, 1 - alpha).mean()),
            **asdict(evidence),
            eta_hat=eta_hat,
            flagged=model.first_rule(self.X.frame, point) >= 0,
            segments=segment_table(segments, outcomes, self.confirming),
            notes=self._notes(unknown),
            model=model,
            _assessor=self,
            _outcomes=outcomes,
        )

    def _cross_fit(self, point: Floats) -> CrossFit:
        observed = self.observed
        return CrossFit(self.known, observed.y, point[observed.rows], observed.clusters, self.seed)

    def _estimate(
        self, fitted: CrossFit, outcomes: Outcomes
    ) -> tuple[Floats, Sequence[CorrectedLaw | BoostedIsotonic]]:
        bounds = outcomes.lower, outcomes.upper
        if self.estimator == "default":
            corrections = fitted.correct(*bounds, outcomes.covered)
            return with_certainties(fitted.eta(corrections, *bounds), *bounds), corrections.models
        eta, folds = boosted_isotonic(
            self.known, outcomes.covered, self.observed.clusters, self.seed
        )
        return with_certainties(eta, *bounds), folds

    def _notes(self, unknown: np.ndarray) -> list[str]:
        notes = []
        if len(unknown):
            notes.append(f"y is missing in {name_rows(unknown)}, which are left out.")
            warnings.warn(notes[0], CovermapWarning, stacklevel=4)
        if len(self.known) < LEAST_ROWS:
            notes.append(
                f"With under {LEAST_ROWS} rows, eta_hat and CVI are unreliable. "
                f"Rely on the coverage tables."
            )
        return notes


def assess_coverage(
    X: Any,
    y: ArrayLike,
    lower: ArrayLike,
    upper: ArrayLike,
    *,
    alpha: float = 0.1,
    gamma: float = 0.1,
    point: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    by: pd.DataFrame | None = None,
    estimator: str = "default",
    seed: int = 0,
) -> CoverageAssessment:
    """Estimate η(x) = P(lower <= y <= upper | x), test it against 1 − α, and name where it falls.

    The intervals may come from anywhere, but must have been made without these outcomes. `point`,
    the prediction, sharpens the estimate. Rows that share an id in `groups` stay in one fold and
    count as one cluster. `by` holds further columns for the tables, which need not be features.
    `estimator="lightgbm_isotonic"` selects the recipe of the CVI paper.
    """
    check_fraction("alpha", alpha)
    options: dict[str, Any] = {"groups": groups, "exposure": exposure, "by": by, "seed": seed}
    assessor = Assessor(X, y, point=point, estimator=estimator, **options)
    return assessor.assess(lower, upper, alpha=alpha, gamma=gamma)
