"""CC-Select, from the candidates to a calibrated predictor."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.assessment.assessor import ESTIMATORS, MIN_CLUSTERS
from covermap.assessment.crossfit import CrossFit
from covermap.assessment.examination import Examiner
from covermap.assessment.outcomes import Observed
from covermap.assessment.thresholds import MIN_ROWS
from covermap.distribution.law import with_point
from covermap.features.encoding import Features, as_features, as_frame, index_of
from covermap.intervals import METHODS, IntervalPredictor, Policies, unsuitable_methods
from covermap.intervals.cross_fitting import CrossFittedPredictor
from covermap.selection.ranking import rank
from covermap.selection.soundness import DEFAULT, first_sound, order_of_preference
from covermap.selection.trials import Pool, Trials
from covermap.stats.conformal import rows_needed
from covermap.stats.target import TargetKind, kind_for
from covermap.utils.arrays import Floats, Ints, as_floats, check_fraction
from covermap.utils.display import as_html, as_text
from covermap.utils.errors import CovermapWarning, InputError, check_choice
from covermap.utils.folds import sample, split
from covermap.utils.parallel import parallel_map

MAX_JUDGED_ROWS = 100_000  # enough to resolve a gap that is not a tie
SHOWN = [
    "rank",
    "predictor_name",
    "mean_cvi",
    "mean_cvi_u",
    "mean_width",
    "gap",
    "could_be_best",
    "chosen",
]


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """`ranking` has a row for each candidate, and `splits` one for each candidate and split.

    `gap` is the distance from the lowest mean criterion, with 95% bounds. `tied` says that it is
    too small to matter, and `could_be_best` that it is that, or within the noise. `left_out` gives
    the reason for each method that did not compete. `predictor` is the `best` method, calibrated on
    the whole pool.
    """

    best: str
    ranking: pd.DataFrame
    splits: pd.DataFrame
    predictor: IntervalPredictor
    left_out: dict[str, str]
    notes: list[str]

    def _remarks(self) -> list[str]:
        left_out = [f"{name} is left out. {why}" for name, why in self.left_out.items()]
        return [f"Chosen: {self.best}.", *self.notes, *left_out]

    def __repr__(self) -> str:
        return as_text(self._remarks(), self.ranking[SHOWN])

    def _repr_html_(self) -> str:
        return as_html(self._remarks(), self.ranking[SHOWN])


@dataclass(frozen=True, eq=False)
class _Rows:
    X: Features
    y: Floats
    point: Floats
    groups: Ints | None

    def take(self, rows: Ints) -> _Rows:
        groups = None if self.groups is None else self.groups[rows]
        return _Rows(self.X.take(rows), self.y[rows], self.point[rows], groups)


def cc_select(
    X: Any,
    y: ArrayLike,
    point: ArrayLike,
    *,
    methods: Sequence[str | IntervalPredictor] | None = None,
    fit_data: tuple[Any, ArrayLike, ArrayLike] | None = None,
    cross_fit: bool = False,
    alpha: float = 0.1,
    gamma: float = 0.1,
    groups: ArrayLike | None = None,
    kind: TargetKind | None = None,
    estimator: str = "default",
    n_splits: int = 5,
    under_weight: float = 1.0,
    power: float = 1.5,
    side: Literal["both", "upper"] = "both",
    seed: int = 0,
) -> Selection:
    """Choose the method with the lowest mean CVI over repeated half splits of the pool.

    Each candidate is calibrated on one half and judged on the other, by an estimate of coverage
    that is fitted on the pool alone. One that under-covers the pool is passed over while another
    does not. An error in any candidate stops the choice.

    Args:
        X, y, point: The pool's features, outcomes and out-of-sample predictions.
        methods: Names, or predictors with options of their own; by default, all that suit.
        fit_data: (X, y, point) for the methods that learn. Without it they get a third of the pool,
            which then does not calibrate.
        cross_fit: For a small book: every row both teaches and calibrates, as in
            `CrossFittedPredictor`, and there is no `fit_data`.
        alpha: The intervals aim to cover t = 1 − α.
        gamma: Parts CVI at (1 − γ)t and (1 + γ)t, for the ranking's columns alone.
        groups: Ids. Rows that share one stay in one half.
        kind: `cost`, `severity`, `count` or `real`; by default, as the outcomes suggest.
        estimator: The judge, as in `assess_coverage`. `lightgbm_isotonic` is fitted anew on each
            half, as in the paper.
        n_splits: The number of half splits.
        under_weight: Multiplies the part of the criterion that lies under t.
        power, side: As in `IntervalPredictor`, for the methods that are given by name.
        seed: For the splits, the judge and the methods.
    """
    _check_options(alpha, gamma, n_splits, under_weight)
    check_choice("estimator", estimator, ESTIMATORS)
    features = as_features(X)
    index = features.index
    observed = Observed.of(as_floats("y", y, index), index, groups, None)
    rows = _Rows(features, observed.y, as_floats("point", point, index), observed.clusters)
    training = None if fit_data is None else _training_rows(fit_data, features)
    kind = kind_for(rows.y if training is None else np.r_[rows.y, training.y], kind)
    options: dict[str, Any] = {
        "kind": kind,
        "alpha": alpha,
        "power": power,
        "side": side,
        "seed": seed,
    }
    candidates, left_out = _candidates(methods, [rows, *filter(None, [training])], options)
    if cross_fit:
        if training or len(rows.y) > MAX_JUDGED_ROWS:
            raise InputError(f"cross_fit takes no fit_data, and {MAX_JUDGED_ROWS:,} rows at most.")
        training = rows
        candidates = [CrossFittedPredictor(**c.get_params()) for c in candidates]
    if training is None and any(candidate.needs_fit for candidate in candidates):
        part = split(observed.clusters, [1, 2], [seed, 2])
        training, rows = (rows.take(np.flatnonzero(part == k)) for k in range(2))
    pool = _pool(rows, kind, estimator, alpha, n_splits, gamma, under_weight, seed)

    def try_out(candidate: IntervalPredictor) -> tuple[IntervalPredictor, Trials]:
        try:
            if training and candidate.learnt is None:
                candidate.fit(training.X, training.y, training.point, groups=training.groups)
            return candidate, pool.run(candidate)
        except InputError as error:
            raise InputError(f"The candidate {candidate.method} failed. {error}") from error

    tried = {c.method: (c, trials) for c, trials in parallel_map(try_out, candidates)}
    ranking = rank({name: trials for name, (_, trials) in tried.items()}, pool.observed.repeats)
    examiner = Examiner.of(with_point(pool.X, pool.policies.point), pool.observed.clusters, seed)
    order = order_of_preference(ranking, DEFAULT if estimator == "default" else None)
    best, verdicts = first_sound({name: tried[name][1] for name in order}, examiner, alpha)
    passed_over = order[: order.index(best)]
    ranking["pool_verdict"] = ranking["predictor_name"].map(verdicts).astype("str")
    ranking["chosen"] = ranking["predictor_name"] == best
    splits = pd.concat({name: t.splits for name, (_, t) in tried.items()}, names=["predictor_name"])
    notes = _notes(pool, alpha)
    for note in notes:
        warnings.warn(note, CovermapWarning, stacklevel=2)
    if verdicts[best] == "under-covered":
        notes.append(
            f"{best} under-covers some of the pool, and no other method is clearly sounder."
        )
    elif passed_over:
        notes.append(f"Passed over for a method that under-covers less: {', '.join(passed_over)}.")
    predictor = tried[best][0].calibrate(rows.X, rows.y, rows.point)
    splits = splits.reset_index(level=0).reset_index(drop=True)
    return Selection(best, ranking, splits, predictor, left_out, notes + predictor.notes)


def _check_options(alpha: float, gamma: float, n_splits: int, under_weight: float) -> None:
    check_fraction("alpha", alpha)
    if gamma != 0:
        check_fraction("gamma", gamma)
    if n_splits < 1:
        raise InputError(f"n_splits must be at least 1; got {n_splits!r}.")
    if not 0 < under_weight < np.inf:
        raise InputError(f"under_weight must be above zero; got {under_weight!r}.")


def _training_rows(fit_data: tuple[Any, ArrayLike, ArrayLike], pool: Features) -> _Rows:
    if not isinstance(fit_data, tuple | list) or len(fit_data) != 3:
        raise InputError("fit_data must be a tuple of X, y and point.")
    X, y, point = fit_data
    index = index_of(X)
    outcomes = as_floats("fit_data's y", y, index), as_floats("fit_data's point", point, index)
    pool.encoder.require(as_frame(X))
    return _Rows(as_features(as_frame(X)[pool.encoder.names]), *outcomes, None)


def _candidates(
    methods: Sequence[str | IntervalPredictor] | None, data: list[_Rows], options: dict[str, Any]
) -> tuple[list[IntervalPredictor], dict[str, str]]:
    wanted = [methods] if isinstance(methods, str) else METHODS if methods is None else methods
    candidates = [
        IntervalPredictor(m, **options) if isinstance(m, str) else _with_kind(m, options["kind"])
        for m in wanted
    ]
    names = [candidate.method for candidate in candidates]
    if len(set(names)) < len(names) or not names:
        raise InputError(f"methods must name each candidate once; got {names}.")
    if odd := [c.method for c in candidates if not np.isclose(c.alpha, options["alpha"])]:
        raise InputError(f"{odd[0]} has another alpha than {options['alpha']}. Give both the same.")
    y = np.concatenate([d.y for d in data])
    point = np.concatenate([d.point for d in data])
    left_out: dict[str, str] = {}
    for candidate in candidates:
        left_out |= unsuitable_methods(
            y, point, methods=[candidate.method], power=candidate.power, kind=options["kind"]
        )
    if len(left_out) == len(candidates):
        reasons = " ".join(f"{name}: {reason}" for name, reason in left_out.items())
        raise InputError(f"None of the methods suits these data. {reasons}")
    return [c for c in candidates if c.method not in left_out], left_out


def _pool(
    rows: _Rows,
    kind: TargetKind,
    estimator: str,
    alpha: float,
    n_splits: int,
    gamma: float,
    under_weight: float,
    seed: int,
) -> Pool:
    rows = rows.take(sample(np.arange(len(rows.y)), MAX_JUDGED_ROWS, seed))
    observed = Observed.of(rows.y, pd.RangeIndex(len(rows.y)), rows.groups, None)
    if (count := observed.clusters.max() + 1) < MIN_CLUSTERS:
        raise InputError(f"CC-Select needs {MIN_CLUSTERS} rows with distinct ids; got {count}.")
    # Each split is followed by its mirror image, so that all rows are judged about as often.
    halves = [split(observed.clusters, [1, 1], [seed, 3, k // 2]) == k % 2 for k in range(n_splits)]
    judge = (
        CrossFit(rows.X, rows.y, rows.point, observed.clusters, kind, seed)
        if estimator == "default"
        else None
    )
    return Pool(
        Policies(rows.X, rows.point), observed, halves, rows.X, judge, seed, gamma, under_weight
    )


def _notes(pool: Pool, alpha: float) -> list[str]:
    count = pool.observed.clusters.max() + 1
    needed = max(MIN_ROWS, 2 * rows_needed(alpha))
    if count >= needed:
        return []
    return [f"The choice is unreliable: it rests on {count:,} policies, and needs {needed:,}."]


def _with_kind(predictor: IntervalPredictor, kind: TargetKind) -> IntervalPredictor:
    """A copy, which takes the call's kind of target unless it has its own."""
    return replace(predictor, kind=predictor.kind or predictor.fitted_kind or kind)
