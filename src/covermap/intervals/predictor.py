"""Fit, calibrate and apply one interval method."""

import warnings
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.core.arrays import Floats, as_floats, check_fraction, check_seed
from covermap.core.conformal import exact, rows_needed
from covermap.core.errors import CovermapWarning, InputError, check_choice
from covermap.core.features import index_of
from covermap.core.folds import as_clusters
from covermap.core.state import storable
from covermap.core.target import target_kind
from covermap.intervals.level import Level, floor_for
from covermap.intervals.method import METHODS, Design, Method, Pair, Policies

LEAST_FIT_ROWS = 20
_OPTIONS = ("method", "alpha", "power", "seed", "side", "levels", "by")
USUAL_LEVELS = (0.9, 0.95, 0.975, 0.99, 0.995, 0.999, 0.9999)


@storable("interval-predictor")
@dataclass(eq=False)
class IntervalPredictor:
    """Split conformal intervals around a prediction.

    If the calibration rows and a new row are exchangeable, and none was used to fit the prediction
    or this predictor, the new row's interval holds its outcome with probability at least 1 − α.

    `power` is the Tweedie power. `side="upper"` gives upper bounds alone. `levels` adds further
    coverage levels for `predict_levels`. `by` names the columns that define mondrian's groups.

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
    learnt: dict[str, Any] | None = field(default=None, repr=False)
    real: bool | None = field(default=None, repr=False)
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
        design = Design(self._alphas, self.power, self.side == "upper", self.by, self.seed)
        self._method: Method = METHODS[self.method](design)
        vars(self._method).update(self.learnt or {})

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _OPTIONS and "_method" in vars(self):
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
        policies, y = _rows(X, y, point)
        if self._method.needs_fit and len(y) < LEAST_FIT_ROWS:
            raise InputError(f"{self.method} needs {LEAST_FIT_ROWS} rows to fit; got {len(y)}.")
        method = type(self._method)(self._method.design)
        method.fit(policies, y, as_clusters(groups, index_of(X)))
        self._method, self.real, self.thresholds = method, target_kind(y) == "real", []
        self.fitted_on = _digest(policies, y)
        self.learnt = {name: value for name, value in vars(method).items() if name != "design"}
        return self

    def calibrate(self, X: Any, y: ArrayLike, point: ArrayLike) -> Self:
        """Set the thresholds. What the user should know of them goes to `notes`, and is warned."""
        policies, y = _rows(X, y, point)
        levels, thresholds, notes = self.levels_for(y), [], []
        if self.learnt and _digest(policies, y) == self.fitted_on:
            notes.append(
                f"{self.method} was fitted and calibrated on the same rows, so its guarantee is "
                f"void. Keep the two apart."
            )
        for level in levels:
            prepared = self._method.prepare(policies, level.alpha)
            thresholds.append(level.threshold(prepared, level.scores(prepared, y)))
            lower, upper = level.bounds(prepared, thresholds[-1])
            notes += self._review(level.alpha, y, lower, upper)
        self.thresholds, self.notes = thresholds, notes
        self.floors, self.recoveries = [level.floor for level in levels], levels[0].recoveries
        for note in notes:
            warnings.warn(note, CovermapWarning, stacklevel=2)
        return self

    def predict(self, X: Any, point: ArrayLike) -> pd.DataFrame:
        """`lower`, `point` and `upper` at level 1 − α, with the index of X."""
        policies = Policies.of(X, point)
        lower, upper = self._bounds(policies, 0)
        columns = {"lower": lower, "point": policies.point, "upper": upper}
        return pd.DataFrame(columns, index=index_of(X))

    def predict_levels(self, X: Any, point: ArrayLike) -> pd.DataFrame:
        """A row for each level, rising, and each `position` in X."""
        policies = Policies.of(X, point)
        n, alphas = len(policies.point), np.array(self._alphas)
        order = np.argsort(-alphas)
        lower, upper = np.array([self._bounds(policies, k) for k in order]).swapaxes(0, 1)
        # A higher level is widened to hold those under it; the main one stays as `predict` has it.
        for part in np.split(np.arange(len(order)), [order.argmin()]):
            lower[part] = np.minimum.accumulate(lower[part])
            upper[part] = np.maximum.accumulate(upper[part])
        columns = {
            "position": np.tile(np.arange(n), len(order)),
            "level": np.repeat([float(1 - exact(alpha)) for alpha in alphas[order]], n),
            "lower": lower.ravel(),
            "point": np.tile(policies.point, len(order)),
            "upper": upper.ravel(),
        }
        return pd.DataFrame(columns, copy=False)

    def levels_for(self, y: Floats) -> list[Level]:
        """Each level, the main one first, ready to calibrate on these outcomes."""
        if self.needs_fit:
            raise InputError(f"{self.method} must be fitted before it is calibrated. Call fit.")
        real = target_kind(y) == "real" if self.real is None else self.real
        upper_only, recoveries = self.side == "upper", bool((y < 0).any())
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

    def _review(self, alpha: float, y: Floats, lower: Floats, upper: Floats) -> list[str]:
        """Check the calibration rows' own intervals."""
        level, covered = f"{100 * (1 - alpha):.6g}%", (lower <= y) & (y <= upper)
        if len(y) < rows_needed(alpha):
            return [
                f"The {level} bound is infinite: it needs {rows_needed(alpha):,} calibration rows, "
                f"and there are {len(y):,}."
            ]
        if np.isinf(upper).all():
            return [f"The {level} bound is infinite: too many outcomes have an infinite score."]
        if covered.sum() + 1 < 0.999 * (1 - alpha) * len(y):
            raise InputError(
                f"The bounds of {self.method} hold {covered.mean():.1%} of its own calibration "
                f"rows, not {level}, so they are not the inverse of its scores. Correct the method."
            )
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


def _rows(X: Any, y: ArrayLike, point: ArrayLike) -> tuple[Policies, Floats]:
    if not len(X):
        raise InputError("X has no rows.")
    return Policies.of(X, point), as_floats("y", y, index_of(X))


def _digest(policies: Policies, y: Floats) -> int:
    return zlib.crc32(np.c_[y, policies.point].tobytes())


def unsuitable_methods(
    y: Floats, point: Floats, *, methods: Iterable[str] | None = None, power: float = 1.5
) -> dict[str, str]:
    """The methods that do not suit these outcomes and predictions, each with the reason."""
    kind, names = target_kind(np.asarray(y)), METHODS if methods is None else methods
    reasons = {
        name: IntervalPredictor(name, power=power)._method.unsuitable(kind, np.asarray(point))
        for name in names
    }
    return {name: reason for name, reason in reasons.items() if reason}
