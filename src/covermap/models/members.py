"""What the base models are made of: GLMs, and small trees that correct them.

`glm` is one GLM. `lightgbm` is the mean of two scores, which err differently: the GLM with trees on
top; and, for a cost, the same for the chance of a claim and for its size, or otherwise trees alone.
Claims are mostly noise, so trees alone lose to a GLM on real books; see docs/benchmarks.md.
"""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from covermap.features.encoding import Category, Features
from covermap.learners.additive import Additive
from covermap.learners.boosting import Trees, boost
from covermap.learners.glm import fit_glm
from covermap.stats.large_losses import MIN_MULTIPLE
from covermap.stats.mean_bounds import count_claims
from covermap.stats.target import TWEEDIE_POWER, TargetKind
from covermap.utils.arrays import Floats, Ints
from covermap.utils.state import storable

MAX_LEVELS = 100  # trees overfit a factor with more, so its effect stays the GLM's
MIN_CLAIMANTS = 12  # with fewer, early stopping would rest on one or two
# The shares of claims that are capped in fitting. Trees chase a large claim more than a GLM does.
CAPPED_SHARE, CAPPED_SHARE_FOR_TREES = 0.005, 0.02
OBJECTIVES = {"cost": "tweedie", "severity": "gamma", "count": "poisson", "real": "l2"}
# Small, heavily shrunk trees did best on the real books.
BOOSTING: dict[str, Any] = {
    "learning_rate": 0.15,
    "num_leaves": 6,
    "lambda_l2": 100.0,
    "cat_smooth": 50.0,
    "cat_l2": 50.0,
    "poisson_max_delta_step": 0.1,
}
MIN_IN_A_LEAF, MAX_LEAF_SHARE = 100, 0.02  # rows; a small book's leaves hold this share at least


@storable("base member")
@dataclass(frozen=True, eq=False)
class Member:
    """A score on the link scale: the sum of its parts."""

    additives: list[Additive]
    trees: list[Trees]

    def score(self, X: Features) -> Floats:
        score = np.zeros(len(X))
        for additive in self.additives:
            score += additive.predict(X.bins, np.zeros(len(X)))
        for trees in self.trees:
            score += trees.predict(X)
        return score

    def __add__(self, other: Member) -> Member:
        return Member(self.additives + other.additives, self.trees + other.trees)


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Totals `y`, with the exposure as `weight`. Their ratio is of order 1."""

    X: Features
    y: Floats
    weight: Floats
    clusters: Ints
    kind: TargetKind

    def capped(self, share: float, glm: Additive | None = None) -> Outcomes:
        """Without recoveries or the largest claims, at the same total.

        A claim that a first GLM half expects is no accident, and is spared.
        """
        if self.kind == "real":
            return self
        cap: Any = np.quantile(self.y[self.y > 0], 1 - share, method="higher")
        if glm is not None:
            expected = self.weight * np.exp(Member([glm], []).score(self.X))
            cap = np.maximum(cap, MIN_MULTIPLE * expected)
        y = np.clip(self.y, 0, cap)
        return replace(self, y=y * self.weight.sum() / y.sum())

    def glm(self) -> Additive:
        return fit_glm(self.X, self.y / self.weight, self.weight, TWEEDIE_POWER[self.kind])

    def boosted(self, start: Additive, seed: int) -> Member:
        """Trees on top of an additive score."""
        if self.kind != "real" and count_claims(self.y, self.clusters) < MIN_CLAIMANTS:
            return Member([start], [])
        trees = boost(
            self.X,
            self.y / self.weight,
            weight=self.weight,
            offset=start.predict(self.X.bins, np.zeros(len(self.X))),
            clusters=self.clusters,
            seed=seed,
            objective=OBJECTIVES[self.kind],
            feature_contri=[0.0 if wide else 1.0 for wide in _are_wide(self.X)],
            min_data_in_leaf=int(np.clip(MAX_LEAF_SHARE * len(self.X), 20, MIN_IN_A_LEAF)),
            **BOOSTING,
        )
        return Member([start], [trees])


def fit_members(outcomes: Outcomes, seed: int) -> tuple[list[Member], list[Member]]:
    """Those of `lightgbm`, and those of `glm`."""
    attritional = outcomes.capped(CAPPED_SHARE)
    glm = attritional.glm()
    if outcomes.kind == "cost":
        corrected = outcomes.capped(CAPPED_SHARE_FOR_TREES, glm).boosted(glm, seed)
        second = _frequency_and_severity(outcomes, seed)
    else:
        attritional = outcomes.capped(CAPPED_SHARE, glm)
        corrected = attritional.boosted(glm, seed)
        terms = list(compress(glm.terms, _are_wide(outcomes.X)))
        second = attritional.boosted(Additive(0.0, 0.0, terms, [1.0] * len(terms)), seed)
    return [corrected, second], [Member([glm], [])]


def _frequency_and_severity(outcomes: Outcomes, seed: int) -> Member:
    """Whether a policy claims is far less noisy than what it costs."""
    claims = outcomes.y > 0
    frequency = replace(outcomes, y=claims.astype(float), kind="count").capped(0)
    severity = Outcomes(
        outcomes.X.take(claims),
        outcomes.y[claims],
        np.ones(claims.sum()),
        outcomes.clusters[claims],
        "severity",
    ).capped(CAPPED_SHARE_FOR_TREES)
    return frequency.boosted(frequency.glm(), seed) + severity.boosted(severity.glm(), seed)


def _are_wide(X: Features) -> list[bool]:
    return [isinstance(f, Category) and f.n_bins > MAX_LEVELS for f in X.encoder.features]
