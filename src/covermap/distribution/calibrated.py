"""Each policy's whole distribution: the law, corrected on rows that it did not learn from.

Two things are corrected. The claim rate is scaled so that the chances of a claim add up to the
claims seen. Given a claim, the normal score z of an outcome's place in its law should be standard
normal; a `ResidualLaw` T is learnt from those scores, so that

    P(Y > y | x) = π (1 − Φ(T(z(y)))).

These are estimates, checked by their CRPS. Unlike an interval, they carry no guarantee.
"""

from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from covermap.distribution.families import TAIL
from covermap.distribution.fitting import fit_law
from covermap.distribution.law import ZERO, Law, ResidualLaw
from covermap.features.encoding import Encoder, Features, as_features
from covermap.stats.target import TargetKind, kind_for
from covermap.utils.arrays import Bools, Floats, as_floats, check_seed, refuse_rows
from covermap.utils.errors import InputError
from covermap.utils.folds import as_clusters, split
from covermap.utils.options import HasOptions
from covermap.utils.parallel import parallel_map
from covermap.utils.state import storable

MIN_ROWS = 20  # with fewer, no spread can be learnt
FOLDS = 3  # where the same rows teach and calibrate
PRIOR_CLAIMS = 100  # the correction of shape has half its weight with this many claims
NODES = 12  # of Gauss and Laguerre's rule, within 1% on a lognormal mean with σ = 2
LEAST_CHANCE = 1e-9  # the tail is followed this far
MAX_STEPS = 2_000  # of a count's tail


@storable("law-correction")
@dataclass(frozen=True, eq=False)
class _Correction:
    rate_factor: float
    shape: ResidualLaw

    @classmethod
    def learn(cls, claimed: Bools, chance: Floats, position: Floats) -> _Correction:
        """`position` is P(Y > y) at the outcome, and `chance` that of a claim."""
        rate, factor = -np.log1p(-np.minimum(chance, 1 - TAIL)), 1.0
        for _ in range(20 if 0 < claimed.mean() < 1 else 0):  # a fixed point, reached from one side
            factor *= claimed.sum() / -np.expm1(-factor * rate).sum()
        z = -ndtri(np.clip(position / chance, LEAST_CHANCE, 1 - LEAST_CHANCE))[claimed]
        shape = ResidualLaw.learn(z if len(z) > 1 else np.array([-1.0, 1.0]))
        trust = len(z) / (len(z) + PRIOR_CLAIMS)
        knots = trust * shape.residuals + (1 - trust) * shape.scores
        return cls(factor, ResidualLaw(knots, shape.scores))


def _claim_chance(law: Law, parameters: Floats) -> Floats:
    """A signed outcome has no part that is a claim: all of it is corrected alike."""
    return 1 - parameters[:, ZERO] * law.support.nonnegative


@dataclass(frozen=True, eq=False, repr=False)
class Distributions:
    """Some policies' distributions. Each method takes one number, or one for each policy."""

    _law: Law
    _correction: _Correction
    _parameters: Floats

    def __len__(self) -> int:
        return len(self._parameters)

    def __repr__(self) -> str:
        return f"<the distributions of {len(self):,} policies>"

    @property
    def _chances(self) -> tuple[Floats, Floats]:
        """Of a claim: the law's own, and corrected."""
        own = _claim_chance(self._law, self._parameters)
        return own, 1 - (1 - own) ** self._correction.rate_factor

    def _each(self, name: str, value: ArrayLike) -> Floats:
        values = np.full(len(self), value) if isinstance(value, Real) else value
        return as_floats(name, np.asarray(values), pd.RangeIndex(len(self)))

    def chance_above(self, amount: ArrayLike) -> Floats:
        """P(Y > amount)."""
        y = self._each("amount", amount)
        (own, corrected) = self._chances
        share = np.minimum(self._law.sf(self._parameters, y) / own, 1)
        z = -ndtri(share.clip(TAIL, 1 - TAIL))
        share = np.where((share > 0) & (share < 1), ndtr(-self._correction.shape.score(z)), share)
        return np.where(self._law.support.nonnegative & (y < 0), 1, corrected * share)

    def claim_chance(self) -> Floats:
        """P(Y > 0) for an amount or a count, and 1 for a signed target."""
        return self._chances[1]

    def normal_scores(self, y: Floats) -> Floats:
        """Where each claim lies in its law, given that it is one: standard normal if that is right.

        An outcome that has a chance of its own, such as a count, takes the middle of that chance.
        """
        beyond = (self.chance_above(y) + self.chance_above(just_below(y))) / 2
        return np.asarray(-ndtri((beyond / self.claim_chance()).clip(TAIL, 1 - TAIL)))

    def quantile(self, level: ArrayLike) -> Floats:
        """The least y with P(Y <= y) >= level."""
        levels = self._each("level", level)
        refuse_rows(
            (levels <= 0) | (levels >= 1), "level is not between 0 and 1", "Give one such as 0.99."
        )
        return self._exceeded_with(1 - levels)

    def _exceeded_with(self, chance: Floats) -> Floats:
        own, corrected = self._chances
        share = (chance / corrected).clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
        share = ndtr(-self._correction.shape.residual(-ndtri(share))).clip(
            LEAST_CHANCE, 1 - LEAST_CHANCE
        )
        y = self._law.isf(self._parameters, own * share)
        return np.where(self._law.support.nonnegative & (chance >= corrected), 0, y)

    def expected_excess(self, amount: ArrayLike) -> Floats:
        """E max(Y − amount, 0). A layer's cost is the difference of two.

        It is S ∫₀¹ (Q(S u) − amount) du, with S = P(Y > amount) and Q the inverse of that chance.
        """
        y, support = self._each("amount", amount), self._law.support
        start = np.maximum(y, 0) if support.nonnegative else y
        if support.counts:
            return self._excess_of_count(start) + (start - y)
        above, total = self.chance_above(start), np.zeros(len(y))
        for node, weight in zip(*np.polynomial.laguerre.laggauss(NODES), strict=True):
            total += weight * np.maximum(self._exceeded_with(above * np.exp(-node)) - start, 0)
        return above * total + (start - y)

    def _excess_of_count(self, y: Floats) -> Floats:
        """The integral of P(Y > t) from y upwards, step by step."""
        support = self._law.support
        edge = (support.steps_up_to(y) + 1) * support.step
        total = self.chance_above(y) * (edge - y)
        for steps in range(MAX_STEPS):
            above = self.chance_above(edge + steps * support.step)
            total += np.where(above > LEAST_CHANCE, above, 0) * support.step
            if above.max(initial=0) <= LEAST_CHANCE:
                break
        return total

    def sample(self, draws: int, seed: int = 0) -> Floats:
        """A row for each policy and a column for each draw. Policies are independent."""
        chances = np.random.default_rng(seed).random((draws, len(self)))
        return np.array([self._exceeded_with(own) for own in chances]).reshape(draws, len(self)).T


@storable("distribution-model")
@dataclass(eq=False)
class DistributionModel(HasOptions):
    """The distribution of each policy's outcome, given its features and its prediction.

    Recoveries count as zeros.

    Args:
        kind: `cost`, `severity`, `count` or `real`; by default, as the outcomes suggest.
        seed: For the folds and the learners.
    """

    kind: TargetKind | None = None
    seed: int = 0
    encoder: Encoder | None = field(default=None, repr=False)
    law: Law | None = field(default=None, repr=False)
    correction: _Correction | None = field(default=None, repr=False)

    def fit(
        self, X: Any, y: ArrayLike, point: ArrayLike, *, groups: ArrayLike | None = None
    ) -> Self:
        """Learn from all these rows, and correct by folds. `point` must be out of sample."""
        check_seed(self.seed)
        X = as_features(X)
        y = as_floats("y", y, X.index)
        point = as_floats("point", point, X.index)
        clusters = as_clusters(groups, X.index)
        kind = kind_for(y, self.kind)
        if clusters.max() + 1 < MIN_ROWS:
            raise InputError(f"A distribution needs {MIN_ROWS} rows with distinct ids to fit.")
        fold = split(clusters, [1] * FOLDS, self.seed)

        def fit(k: int) -> Law:
            rows = np.flatnonzero(fold != k)
            return fit_law(
                X, y, point, clusters, rows, kind=kind, ensembles=True, seed=self.seed
            ).law

        # No row is in fold -1, so its law learns from all.
        self.law, *by_fold = parallel_map(fit, range(-1, FOLDS))
        parts = [
            self._places(law, X.take(fold == k), y[fold == k], point[fold == k])
            for k, law in enumerate(by_fold)
        ]
        self.encoder = X.encoder
        self.correction = _Correction.learn(*map(np.concatenate, zip(*parts, strict=True)))
        return self

    def calibrate(self, X: Any, y: ArrayLike, point: ArrayLike) -> Self:
        """Correct afresh, on rows that the law did not learn from, such as a newer period."""
        law, X = self._fitted(), as_features(X, self.encoder)
        y = as_floats("y", y, X.index)
        point = as_floats("point", point, X.index)
        self.correction = _Correction.learn(*self._places(law, X, y, point))
        return self

    def predict(self, X: Any, point: ArrayLike) -> Distributions:
        """The distributions of these policies, in their order. None depends on the others."""
        law, X = self._fitted(), as_features(X, self.encoder)
        assert self.correction is not None
        return Distributions(
            law, self.correction, law.parameters(X, as_floats("point", point, X.index))
        )

    def _fitted(self) -> Law:
        if self.law is None:
            raise InputError("The model is not fitted. Call fit first.")
        return self.law

    def _places(
        self, law: Law, X: Features, y: Floats, point: Floats
    ) -> tuple[Bools, Floats, Floats]:
        parameters = law.parameters(X, point)
        position = law.tail_position(parameters, y, np.random.default_rng(self.seed))
        return (y > 0) | (not law.support.nonnegative), _claim_chance(law, parameters), position


def just_below(y: Floats) -> Floats:
    """For P(Y >= y) as P(Y > this). The step is wider than a lattice's tolerance."""
    return np.asarray(y - 1e-7 * np.abs(y) - 1e-300)
