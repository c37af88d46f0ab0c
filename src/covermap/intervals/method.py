"""What an interval method must supply, and the register of methods."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.features.encoding import Encoder, Features, as_features, as_frame, index_of
from covermap.stats.conformal import conformal_quantile
from covermap.stats.target import TargetKind
from covermap.utils.arrays import Bools, Floats, Ints, as_floats
from covermap.utils.errors import InputError

Pair = tuple[Floats, Floats]


@dataclass(frozen=True)
class Design:
    """The predictor's options. `alphas` holds α for each level, the main one first."""

    alphas: tuple[float, ...]
    power: float
    upper_only: bool
    by: tuple[str, ...]
    seed: int
    kind: TargetKind = "real"  # set by the predictor before it fits or calibrates


@dataclass(frozen=True, eq=False)
class Policies:
    """Rows of a book, without their outcomes."""

    X: Any
    point: Floats

    @classmethod
    def of(cls, X: Any, point: ArrayLike) -> Policies:
        return cls(X, as_floats("point", point, index_of(X)))

    @property
    def frame(self) -> pd.DataFrame:
        return as_frame(self.X)

    def take(self, rows: Bools) -> Policies:
        X = self.X.take(rows) if isinstance(self.X, Features) else self.frame[rows]
        return Policies(X, self.point[rows])

    def binned(self, encoder: Encoder | None = None) -> Features:
        return as_features(self.X, encoder)


class Method(ABC):
    """A nonconformity score and its inverse.

    Whatever `fit` sets on `self` is stored with a run, so it must be numbers, text, arrays, lists,
    dicts or `covermap.learners.boosting.Trees`. The predictor sees to the conformal rank, the
    floor at zero, upper bounds alone and further levels.
    """

    needs_fit: ClassVar[bool] = True

    def __init__(self, design: Design) -> None:
        self.design = design

    def unsuitable(self, kind: TargetKind, point: Floats) -> str | None:
        """Why the method should not be a candidate on such a book, if it should not."""
        return None

    def fit(self, policies: Policies, y: Floats, clusters: Ints) -> None:  # noqa: B027
        """Learn from rows that will not be used to calibrate."""

    @abstractmethod
    def prepare(self, policies: Policies, alpha: float) -> Floats:
        """All that the score needs to know of each policy: an array whose first axis is the row."""

    @abstractmethod
    def scores(self, prepared: Floats, y: Floats) -> Pair:
        """How far each y lies below, and above, what was expected. The score is the larger."""

    @abstractmethod
    def bounds(self, prepared: Floats, q: Floats) -> Pair:
        """For each row, the least y whose score below is at most q, and the greatest above."""

    def calibrate(
        self, prepared: Floats, scores: Floats, alpha: float, weights: Floats | None = None
    ) -> Any:
        """The threshold. Any that is no lower than the conformal quantile keeps the guarantee."""
        return conformal_quantile(scores, alpha, weights)

    def quantiles(self, prepared: Floats, threshold: Any) -> Floats:
        """Each row's q, given what `calibrate` returned."""
        return np.full(len(prepared), threshold)


METHODS: dict[str, type[Method]] = {}


def register_method[Registered: type[Method]](name: str) -> Callable[[Registered], Registered]:
    """Class decorator that makes a `Method` available by name, to CC-Select too."""

    def register(cls: Registered) -> Registered:
        if not (isinstance(cls, type) and issubclass(cls, Method)):
            raise InputError(f"The method {name!r} must be a subclass of covermap.Method.")
        if name in METHODS and METHODS[name].__module__ != cls.__module__:
            raise InputError(f"A method called {name!r} exists already. Choose another name.")
        METHODS[name] = cls
        return cls

    return register
