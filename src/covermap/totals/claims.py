"""One policy's outcome, in a form whose moments add up over a group.

    Y = 1[claim] × (s + d ε)

The chance of a claim π, the size s and the spread d follow the features and the prediction. The
standardised residual ε has one law for the whole book: as seen up to a threshold u, and Pareto
beyond it. A signed target always "claims".
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import exprel

from covermap.distribution.additive_fits import FREEDOMS, Body, fit_body, fit_claim
from covermap.distribution.families import Gamma, Student
from covermap.distribution.law import POINT, SPREAD_RANGE, claim_chance
from covermap.distribution.support import Support
from covermap.features.encoding import Features, Number, learn_number
from covermap.learners.additive import Additive
from covermap.learners.term_search import TermSearch
from covermap.stats.pareto import ParetoTail
from covermap.stats.target import TargetKind
from covermap.utils.arrays import Floats, Ints
from covermap.utils.folds import repeated
from covermap.utils.state import storable

ROUNDS = 2  # of search for terms. The prediction already holds most of what the features say
TAIL_SHARE, MIN_IN_TAIL, MAX_IN_TAIL = 0.05, 10, 60  # the claims beyond u
MIN_NET = 0.01  # of the claims. Recoveries cannot turn an amount negative here
# Among the largest claims, the rows say little of the tail's index: a book may just lack its
# rare giant claims. So each draw of a total shifts the index there by a normal amount. Less doubt
# than this left the 99.5% bound breached too often on real motor books.
FAR_RANK, INDEX_DOUBT = 15, 0.55
MAX_INDEX, MAX_DEPTH = (
    1.2,
    1000,
)  # the far tail is no heavier, and is followed no further, than this
RETURN_PERIOD = 3  # books. The mean counts no claim that is rarer, since a fitted tail overshoots
TAIL_POINTS = 200  # for integrals over the tail, which are smooth in log chance
# Of the mean. A smaller spread, as where nearly every count is 1, makes the rare other outcome
# look like thousands of spreads.
MIN_COUNT_SPREAD = 0.2


@storable("claim-sizes")
@dataclass(frozen=True, eq=False)
class Sizes:
    """π, s and d as sparse additive models. For an amount, s and d / s are in logs."""

    support: Support
    point_bins: Number
    claim: Additive | None
    location: Additive
    spread: Additive

    @classmethod
    def fit(cls, X: Features, y: Floats, point: Floats, clusters: Ints, kind: TargetKind) -> Sizes:
        support = Support.learn(X, y, point, kind)
        bins = learn_number(POINT, point)
        X, everyone = X.with_number(bins, point), np.arange(len(y))
        claim = None
        rows = everyone
        baseline = support.baseline(point)
        if support.nonnegative and support.has_zeros(y):
            fit = fit_claim(TermSearch(X), y > 0, baseline, repeated(clusters, everyone))
            claim, rows = fit.model(), np.flatnonzero(y > 0)
            baseline = baseline - np.log(claim_chance(fit.value))
        plain = (y[rows] - support.origin) / support.unit
        data = Body(TermSearch(X.take(rows)), plain, baseline[rows], repeated(clusters, rows))
        family = Gamma() if support.nonnegative else Student(False, FREEDOMS[1])
        _, location, spread = fit_body(data, family, ROUNDS)
        return cls(support, bins, claim, location.model(), spread.model())

    def __call__(self, X: Features, point: Floats) -> tuple[Floats, Floats, Floats]:
        support = self.support
        bins = X.with_number(self.point_bins, point).bins
        baseline = support.baseline(point)
        chance: Floats = np.ones(len(point))
        if self.claim:
            chance = claim_chance(self.claim.predict(bins, baseline))
        location = self.location.predict(bins, baseline - np.log(chance))
        spread = np.exp(self.spread.predict(bins, np.zeros(len(point))).clip(*SPREAD_RANGE))
        if not support.nonnegative:
            return chance, support.origin + support.unit * location, support.unit * spread
        size = support.unit * np.exp(location)
        return chance, size, size * np.maximum(spread, MIN_COUNT_SPREAD * support.counts)


@storable("claim-residuals")
@dataclass(frozen=True, eq=False)
class Residuals:
    """The law of ε.

    Attributes:
        moments: The first three raw moments of ε, with zero in place of one beyond u.
        tail_share: P(ε > u).
        least_chance: The tail stops at the excess that RETURN_PERIOD such books would hold once.
        far_chance: Where its index comes into doubt; zero for a target with no large losses.
    """

    threshold: float
    moments: Floats
    tail_share: float
    tail: ParetoTail
    least_chance: float
    far_chance: float

    @classmethod
    def learn(cls, residuals: Floats, spreads: Floats, has_large_losses: bool) -> Residuals:
        """The moments are weighted by the spreads, as they are in a total."""
        count = int(np.clip(TAIL_SHARE * len(residuals), MIN_IN_TAIL, MAX_IN_TAIL))
        count = min(count, len(residuals) // 2)
        threshold = float(np.partition(residuals, -count - 1)[-count - 1])
        body = np.where(residuals > threshold, 0, residuals)
        moments = np.array([np.average(body**power, weights=spreads) for power in (1, 2, 3)])
        tail = ParetoTail.fit(residuals - threshold)
        share = float(np.average(residuals > threshold, weights=spreads))
        return cls(
            threshold,
            moments,
            share,
            tail,
            1 / (RETURN_PERIOD * count),
            min(FAR_RANK / count, 1) * has_large_losses,
        )

    def body_of(self, y: Floats, size: Floats, spread: Floats) -> Floats:
        """The outcomes, with an ordinary claim in place of each large one."""
        return np.where(y > size + spread * self.threshold, size, y)

    def excess(self, chance: Floats) -> Floats:
        """The ε that is passed with this chance, given that u is passed."""
        return self.threshold + self.tail.exceeded_with(np.clip(chance, self.least_chance, 1))

    def doubted_excess(self, chance: Floats, doubt: Floats) -> Floats:
        """As `excess`, with the far tail's index moved by these standard normal draws."""
        if not self.far_chance:
            return self.excess(chance)
        start = self.excess(np.array(self.far_chance))
        scale = self.tail.scale + self.tail.index * (start - self.threshold)
        index = np.minimum(self.tail.index + INDEX_DOUBT * doubt, MAX_INDEX)
        depth = np.log(
            self.far_chance / np.clip(chance, self.far_chance / MAX_DEPTH, self.far_chance)
        )
        far = start + scale * depth * exprel(index * depth)
        return np.where(chance < self.far_chance, far, self.excess(chance))

    @cached_property
    def _integrals(self) -> tuple[Floats, Floats]:
        edges = np.r_[0, np.geomspace(self.least_chance, 1, TAIL_POINTS)]
        middles = self.excess((edges[1:] + edges[:-1]) / 2)
        pieces = np.diff(edges) * middles ** np.array([[1], [2], [3]])
        return edges, np.c_[np.cumsum(pieces[:, ::-1], axis=1)[:, ::-1], np.zeros(3)]

    def lesser_excesses(self, chance: Floats | float, power: int) -> Floats:
        """∫ excess(p)^power dp, from this chance up to 1."""
        edges, integrals = self._integrals
        return np.asarray(np.interp(chance, edges, integrals[power - 1]))


@storable("claims-law")
@dataclass(frozen=True, eq=False)
class ClaimsLaw:
    """Each half of the rows has fitted its own `Sizes`. `net` balances amounts to the book's."""

    halves: list[Sizes]
    residuals: Residuals
    net: float

    @classmethod
    def learn(cls, halves: list[Sizes], y: Floats, unseen: Floats, averaged: Floats) -> ClaimsLaw:
        """From π, s and d: by the half that did not see each row, and averaged over both."""
        is_amount = halves[0].support.nonnegative
        claims = y > 0 if is_amount else np.ones(len(y), bool)
        _, size, spread = unseen
        support = halves[0].support
        is_open = is_amount and not support.counts and support.limit == np.inf
        residuals = Residuals.learn(((y - size) / spread)[claims], spread[claims], is_open)
        if not is_amount:
            return cls(halves, residuals, 1.0)
        # Balanced without the large claims, so that the tail's part of the mean is the Pareto
        # law's.
        capped = residuals.body_of(y, size, spread)[claims].sum()
        chance, size, spread = averaged
        fitted = chance @ (size + spread * residuals.moments[0])
        after_recoveries = max(y.sum() / y[claims].sum(), MIN_NET)
        return cls(halves, residuals, float(capped / fitted * after_recoveries))

    @property
    def is_amount(self) -> bool:
        return self.halves[0].support.nonnegative

    def sizes(self, X: Features, point: Floats) -> Floats:
        """π, s and d for new policies."""
        return np.asarray(np.mean([half(X, point) for half in self.halves], axis=0))

    def terms(self, chance: Floats, size: Floats, spread: Floats) -> dict[str, Floats]:
        """What each policy adds to its group.

        `body` is the outcome with an ordinary claim in place of a large one. The excesses d ε come
        as a Poisson process at the rate `large`. The two move together, and `body_variance` holds
        that too.
        """
        law, s, d = self.residuals, self.net * size, self.net * spread
        e1, e2, e3 = law.moments
        centre = s + d * e1
        variance = d**2 * (e2 - e1**2)
        third = d**3 * (e3 - 3 * e1 * e2 + 2 * e1**3)
        body, none = chance * centre, 1 - chance
        large = chance * law.tail_share
        excess = large * d * law.lesser_excesses(0, 1)
        covariance = excess * (s - body)
        return {
            "mean": body + excess,
            "body": body,
            "body_variance": chance * (variance + none * centre**2) + 2 * covariance,
            "body_third": chance
            * (third + 3 * none * centre * variance + none * (1 - 2 * chance) * centre**3),
            "log_no_claim": np.log(np.maximum(none, 1e-300)),
            "large": large,
            "large_spread": large * d,
            "large_square": large * d**2,
            # What a relative error in the model multiplies.
            "at_stake": body + excess if self.is_amount else d,
        }
