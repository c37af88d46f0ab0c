"""Assess any intervals against their outcomes."""

import warnings
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.assessment.crossfit import CoverageEstimate, CrossFit
from covermap.assessment.examination import Examiner, confirming_half
from covermap.assessment.indices import cvi_bounds, cvi_parts, l1_gain
from covermap.assessment.isotonic import boosted_isotonic
from covermap.assessment.model import CoverageModel, StandIn, with_certainties
from covermap.assessment.outcomes import Observed, Outcomes, as_bounds
from covermap.assessment.result import CoverageAssessment
from covermap.assessment.rows import AssessedRows
from covermap.assessment.segments import segment_table
from covermap.assessment.tables import named_groups
from covermap.assessment.thresholds import MIN_ROWS
from covermap.features.encoding import as_features
from covermap.stats.target import TargetKind, kind_for
from covermap.utils.arrays import Floats, as_floats, check_fraction, check_seed
from covermap.utils.errors import CovermapWarning, InputError, check_choice, name_rows

ESTIMATORS = ("default", "lightgbm_isotonic")
MIN_CLUSTERS = 20  # five for each fold


class Assessor:
    """Assesses any number of intervals on the same rows, and does the shared work once.

    The arguments are those of `assess_coverage`.
    """

    def __init__(
        self,
        X: Any,
        y: ArrayLike,
        *,
        point: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
        by: pd.DataFrame | None = None,
        kind: TargetKind | None = None,
        estimator: str = "default",
        seed: int = 0,
    ) -> None:
        check_choice("estimator", estimator, ESTIMATORS)
        check_seed(seed)
        self.X = as_features(X)
        self.estimator = estimator
        self.seed = seed
        index = self.X.index
        self.observed = observed = Observed.of(y, index, groups, exposure)
        if (count := np.count_nonzero(np.bincount(observed.clusters))) < MIN_CLUSTERS:
            raise InputError(
                f"An assessment needs {MIN_CLUSTERS} rows with outcomes and distinct ids; got "
                f"{count}. groups is for policy ids; to tabulate by a column, pass it as by."
            )
        self.known = self.X if len(observed.rows) == len(index) else self.X.take(observed.rows)
        self.kind = kind_for(observed.y, kind)
        self.confirming = confirming_half(observed.clusters, seed)
        self.point = None if point is None else as_floats("point", point, index)
        known_point = None if self.point is None else self.point[observed.rows]
        named = named_groups(by, observed, index)
        self._rows = AssessedRows(self.known, known_point, named, self.confirming, seed)
        self._shared = None if self.point is None else self._cross_fit(self.point)

    def assess(
        self, lower: ArrayLike, upper: ArrayLike, *, alpha: float = 0.1, gamma: float = 0.1
    ) -> CoverageAssessment:
        """See `assess_coverage`."""
        check_fraction("alpha", alpha)
        if gamma != 0:
            check_fraction("gamma", gamma)
        bounds = as_bounds(lower, upper, self.X.index)
        observed = self.observed
        outcomes = Outcomes.of(observed, *bounds)
        if self.point is not None and self._shared:
            stand_in, point, fitted = None, self.point, self._shared
        else:
            stand_in = StandIn.learn(self.kind, *bounds)
            point = stand_in.point(*bounds)
            fitted = self._cross_fit(point)
        estimate = self._estimate(fitted, outcomes, alpha)
        eta = with_certainties(estimate.eta, outcomes.lower, outcomes.upper)

        named = self.known if stand_in else fitted.X
        examiner = Examiner(named, fitted.held_out, self.confirming, self.seed)
        evidence, segments = examiner.examine(outcomes, eta, alpha)
        model = CoverageModel(self.X.encoder, estimate.models, [s.rule for s in segments], stand_in)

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
            **cvi_bounds(eta, estimate.noise, outcomes.covered, alpha, observed.repeats),
            cvi_floor=float(np.maximum(fitted.zero_chance() - (1 - alpha), 0).mean()),
            ert=float(l1_gain(eta, outcomes.covered, 1 - alpha).mean()),
            **asdict(evidence),
            eta_hat=eta_hat,
            flagged=model.first_rule(self.X.frame, point) >= 0,
            segments=segment_table(segments, outcomes, self.confirming),
            notes=self._notes(unknown),
            model=model,
            _rows=self._rows,
            _outcomes=outcomes,
        )

    def _cross_fit(self, point: Floats) -> CrossFit:
        observed = self.observed
        return CrossFit(
            self.known, observed.y, point[observed.rows], observed.clusters, self.kind, self.seed
        )

    def _estimate(self, fitted: CrossFit, outcomes: Outcomes, alpha: float) -> CoverageEstimate:
        if self.estimator == "default":
            return fitted.estimate(outcomes, alpha)
        return boosted_isotonic(self.known, outcomes.covered, self.observed.clusters, self.seed)

    def _notes(self, unknown: np.ndarray) -> list[str]:
        notes = []
        if len(unknown):
            notes.append(f"y is missing in {name_rows(unknown)}, which are left out.")
            warnings.warn(notes[0], CovermapWarning, stacklevel=4)
        if len(self.known) < MIN_ROWS:
            notes.append(
                f"With under {MIN_ROWS} rows, eta_hat and CVI are unreliable. "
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
    kind: TargetKind | None = None,
    estimator: str = "default",
    seed: int = 0,
) -> CoverageAssessment:
    """Estimate η(x) = P(lower <= y <= upper | x), test it against 1 − α, and name where it falls.

    Args:
        X: The features, as a DataFrame.
        y: The outcomes. A row without one gets an `eta_hat`, and counts in nothing else.
        lower, upper: The intervals. They may come from anywhere, but not from these outcomes.
        alpha: The intervals aim to cover t = 1 − α.
        gamma: Coverage from (1 − γ)t to (1 + γ)t counts in `cvi_band`, as neither under nor over.
        point: The prediction, which sharpens the estimate.
        groups: Ids. Rows that share one stay in one fold, and count as one cluster.
        exposure: For coverage and shares by exposure in the tables. No test weighs by it.
        by: Further columns for the tables, which need not be features.
        kind: `cost`, `severity`, `count` or `real`; by default, as y suggests.
        estimator: `default`, or `lightgbm_isotonic` for the recipe of the CVI paper.
        seed: For the folds and the halves.
    """
    check_fraction("alpha", alpha)
    options: dict[str, Any] = {"groups": groups, "exposure": exposure, "by": by, "seed": seed}
    assessor = Assessor(X, y, point=point, kind=kind, estimator=estimator, **options)
    return assessor.assess(lower, upper, alpha=alpha, gamma=gamma)
