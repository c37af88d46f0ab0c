"""Fit, calibrate and apply one interval method."""

import warnings
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.features.encoding import index_of
from covermap.intervals.level import Level, floor_for
from covermap.intervals.method import METHODS, Design, Method, Pair, Policies
from covermap.stats.conformal import exact, rows_needed
from covermap.stats.target import TWEEDIE_POWER, TargetKind, kind_for
from covermap.utils.arrays import Floats, as_floats, as_positive, check_fraction, check_seed
from covermap.utils.errors import CovermapWarning, InputError, check_choice
from covermap.utils.folds import as_clusters
from covermap.utils.options import HasOptions
from covermap.utils.state import storable

MIN_FIT_ROWS = 20  # with fewer, no spread can be learnt
OPTIONS = ("method", "alpha", "power", "seed", "side", "levels", "by", "kind")
USUAL_LEVELS = (0.9, 0.95, 0.975, 0.99, 0.995, 0.999, 0.9999)


@storable("interval-predictor")
@dataclass(eq=False)
class IntervalPredictor(HasOptions):
    """Split conformal intervals around a prediction.

    If the calibration rows and a new row are exchangeable, and none was used to fit the prediction
    or this predictor, the new row's interval holds its outcome with probability at least 1 − α.

    Args:
        method: The name of a score; docs/statistics.md defines each.
        alpha: The intervals cover 1 − α.
        power: The Tweedie power p, in Var(y) ∝ μ^p, from 0 to under 3.
        seed: For what a method learns. Bounds are never randomised.
        side: `both`, or `upper` for upper bounds alone.
        levels: Further coverage levels, for `predict_levels`.
        by: The columns of X that define `mondrian`'s groups.
        kind: `cost`, `severity`, `count` or `real`; by default, as the first outcomes suggest.
            Only a `real` target's intervals reach below zero.

    Attributes:
        notes: What `calibrate` found that the user should know.

    >>> X, y = pd.DataFrame({"age": range(19)}), np.arange(19.0)
    >>> p = IntervalPredictor("raw").calibrate(X, y, np.full(19, 9.0))
    >>> p.predict(X[:1], [20.0]).round(6)
       lower  point  upper
    0   11.0   20.0   29.0
    """

    method: str = "pearson_weighted"
    _: KW_ONLY
    alpha: float = 0.1
    power: float = 1.5
    seed: int = 0
    side: Literal["both", "upper"] = "both"
    levels: Sequence[float] = ()
    by: Sequence[str] = ()
    kind: TargetKind | None = None
    learnt: dict[str, Any] | None = field(default=None, repr=False)
    fitted_kind: TargetKind | None = field(default=None, repr=False)
    floors: list[float | None] = field(default_factory=list, repr=False)
    recoveries: bool = field(default=False, repr=False)
    fitted_on: int | None = field(default=None, repr=False)
    thresholds: list[Any] = field(default_factory=list, repr=False)
    notes: list[str] = field(default_factory=list, repr=False)

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_choice("side", self.side, ("both", "upper"))
        check_fraction("alpha", self.alpha)
        check_seed(self.seed)
        check_choice("kind", self.kind or "real", TWEEDIE_POWER)
        if not isinstance(self.power, Real) or not 0 <= self.power < 3:
            raise InputError(f"power must be at least 0 and below 3; got {self.power!r}.")
        for level in self.levels:
            check_fraction("Each of levels", level)
        self.levels = tuple(self.levels)
        self.by = (self.by,) if isinstance(self.by, str) else tuple(self.by)
        if self.by and self.method != "mondrian":
            raise InputError(f"by defines the groups of mondrian; {self.method} has no groups.")
        alphas = [exact(self.alpha), *(1 - exact(level) for level in self.levels)]
        self._alphas: tuple[float, ...] = tuple(float(alpha) for alpha in dict.fromkeys(alphas))
        design = Design(
            self._alphas,
            self.power,
            self.side == "upper",
            self.by,
            self.seed,
            self.fitted_kind or self.kind or "real",
        )
        self._method: Method = METHODS[self.method](design)
        vars(self._method).update(self.learnt or {})

    def __setattr__(self, name: str, value: Any) -> None:
        if name in OPTIONS and "_method" in vars(self):
            raise InputError(f"{name} cannot be changed. Make a new IntervalPredictor.")
        super().__setattr__(name, value)

    @property
    def needs_fit(self) -> bool:
        return self._method.needs_fit and self.learnt is None

    def fit(
        self, X: Any, y: ArrayLike, point: ArrayLike, *, groups: ArrayLike | None = None
    ) -> Self:
        """Learn the spread or the law, on rows that will not calibrate. Plain scores need none.

        `point` should be out of sample here too: a model's own training residuals are too small.
        """
        policies, y = checked_rows(X, y, point)
        if self._method.needs_fit and len(y) < MIN_FIT_ROWS:
            raise InputError(f"{self.method} needs {MIN_FIT_ROWS} rows to fit; got {len(y)}.")
        kind = kind_for(y, self.kind)
        method = type(self._method)(replace(self._method.design, kind=kind))
        method.fit(policies, y, as_clusters(groups, index_of(X)))
        self._method, self.fitted_kind, self.thresholds = method, kind, []
        self.learnt = {name: value for name, value in vars(method).items() if name != "design"}
        self.fitted_on = digest(policies, y) if self.learnt else None
        return self

    def calibrate(
        self, X: Any, y: ArrayLike, point: ArrayLike, *, weights: ArrayLike | None = None
    ) -> Self:
        """Set the thresholds. What the user should know of them goes to `notes`, and is warned.

        Args:
            weights: How much each row counts, above zero. For a known shift in mix, they are the
                new population's density over this one's, and the guarantee holds for the new one.
                For recency, older rows get less, and no guarantee is exact.
        """
        policies, y = checked_rows(X, y, point)
        self.set_thresholds(
            policies, y, None if weights is None else as_positive("weights", weights, index_of(X))
        )
        for note in self.notes:
            warnings.warn(note, CovermapWarning, stacklevel=2)
        return self

    def set_thresholds(self, policies: Policies, y: Floats, weights: Floats | None) -> None:
        """`calibrate` for checked rows, with no warning."""
        levels, thresholds, notes = self.levels_for(y), [], []
        if self.learnt and digest(policies, y) == self.fitted_on:
            notes.append(
                f"{self.method} was fitted and calibrated on the same rows, so its guarantee is "
                f"void. Keep the two apart."
            )
        for level in levels:
            prepared = self._method.prepare(policies, level.alpha)
            thresholds.append(level.threshold(prepared, level.scores(prepared, y), weights))
            lower, upper = level.bounds(prepared, thresholds[-1])
            notes += self._review(level.alpha, y, lower, upper, weights)
            notes += on_empty_intervals(level.alpha, y, upper)
        self.thresholds, self.notes = thresholds, notes
        self.floors, self.recoveries = [level.floor for level in levels], levels[0].recoveries

    def predict(self, X: Any, point: ArrayLike) -> pd.DataFrame:
        """`lower`, `point` and `upper` at level 1 − α, with the index of X."""
        policies = Policies.of(X, point)
        lower, upper = self._bounds(policies, 0)
        columns = {"lower": lower, "point": policies.point.copy(), "upper": upper}
        return pd.DataFrame(columns, index=index_of(X), copy=False)

    def predict_levels(self, X: Any, point: ArrayLike) -> pd.DataFrame:
        """A row for each level, rising, and each `position` in X."""
        policies = Policies.of(X, point)
        return self._by_level(policies.point, self.all_bounds(policies))

    def all_bounds(self, policies: Policies) -> Floats:
        """By level, the main one first; then lower and upper; then by row."""
        return np.array([self._bounds(policies, k) for k in range(len(self._alphas))])

    def _by_level(self, point: Floats, bounds: Floats) -> pd.DataFrame:
        n, alphas = len(point), np.array(self._alphas)
        order = np.argsort(-alphas)
        lower, upper = bounds[order].swapaxes(0, 1)
        # A higher level is widened to hold those under it; the main one stays as `predict` has it.
        for part in np.split(np.arange(len(order)), [order.argmin()]):
            lower[part] = np.minimum.accumulate(lower[part])
            upper[part] = np.maximum.accumulate(upper[part])
        columns = {
            "position": np.tile(np.arange(n), len(order)),
            "level": np.repeat([float(1 - exact(alpha)) for alpha in alphas[order]], n),
            "lower": lower.ravel(),
            "point": np.tile(point, len(order)),
            "upper": upper.ravel(),
        }
        return pd.DataFrame(columns, copy=False)

    def levels_for(self, y: Floats) -> list[Level]:
        """Each level, the main one first, ready to calibrate on these outcomes."""
        if self.needs_fit:
            raise InputError(f"{self.method} must be fitted before it is calibrated. Call fit.")
        real = kind_for(y, self.fitted_kind or self.kind) == "real"
        upper_only = self.side == "upper"
        recoveries = bool((y < 0).any())
        return [
            Level(
                self._method, alpha, None if real else floor_for(y, alpha, upper_only), recoveries
            )
            for alpha in self._alphas
        ]

    def _bounds(self, policies: Policies, k: int) -> Pair:
        if not self.thresholds:
            raise InputError("The predictor is not calibrated. Call calibrate first.")
        level = Level(self._method, self._alphas[k], self.floors[k], self.recoveries)
        return level.bounds(self._method.prepare(policies, level.alpha), self.thresholds[k])

    def _review(
        self, alpha: float, y: Floats, lower: Floats, upper: Floats, weights: Floats | None
    ) -> list[str]:
        """Check the calibration rows' own intervals."""
        level, covered = f"{100 * (1 - alpha):.6g}%", (lower <= y) & (y <= upper)
        if len(y) < rows_needed(alpha):
            return [
                f"The {level} bound is infinite: it needs {rows_needed(alpha):,} calibration rows, "
                f"and there are {len(y):,}."
            ]
        if np.isinf(upper).all():
            why = "too many outcomes have an infinite score" + " or too much weight" * (
                weights is not None
            )
            return [f"The {level} bound is infinite: {why}."]
        if np.average(covered, weights=weights) + 1 / len(y) < 0.999 * (1 - alpha):
            raise InputError(
                f"The bounds of {self.method} hold {covered.mean():.1%} of its own calibration "
                f"rows, not {level}, so they are not the inverse of its scores. Correct the method."
            )
        return []


def on_empty_intervals(alpha: float, y: Floats, upper: Floats) -> list[str]:
    level = f"{100 * (1 - alpha):.6g}%"
    if (empty := np.mean(upper == 0)) > 0.5:
        useful = next(
            (t for t in USUAL_LEVELS if 1 - t < 0.75 * min(float(np.mean(y > 0)), alpha)), None
        )
        advice = f" A level of {100 * useful:.6g}% would say more." if useful else ""
        return [
            f"At {level}, {empty:.0%} of intervals are [0, 0], because those policies' chance "
            f"of a claim is under about {100 * alpha:.6g}%.{advice}"
        ]
    return []


def checked_rows(X: Any, y: ArrayLike, point: ArrayLike) -> tuple[Policies, Floats]:
    if not len(X):
        raise InputError("X has no rows.")
    return Policies.of(X, point), as_floats("y", y, index_of(X))


def digest(policies: Policies, y: Floats) -> int:
    return zlib.crc32(np.c_[y, policies.point].tobytes())


def unsuitable_methods(
    y: Floats,
    point: Floats,
    *,
    methods: Iterable[str] | None = None,
    power: float = 1.5,
    kind: TargetKind | None = None,
) -> dict[str, str]:
    """The methods that do not suit these outcomes and predictions, each with the reason."""
    kind = kind_for(np.asarray(y), kind)
    names = METHODS if methods is None else methods
    reasons = {
        name: IntervalPredictor(name, power=power)._method.unsuitable(kind, np.asarray(point))
        for name in names
    }
    return {name: reason for name, reason in reasons.items() if reason}
