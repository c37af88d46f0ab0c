"""Fit one parameter of a law as a sparse additive model, by Fisher scoring.

The parameter is f = Cᵀw, where C holds a column for the intercept, the baseline and each term.
Given each row's gradient g and information h at the current f, a step solves

    (C H Cᵀ + P) w = C (H f + g) + P w₀,

which is one step of iteratively reweighted least squares with a normal prior (w₀, P⁻¹). g and h
are first divided by the overdispersion, so that z² = w² / Var(w) is a fair measure of evidence.

A term stays only while its z² exceeds its cost, about twice the log of the number of terms like
it that were tried, and is shrunk the more, the nearer it is to that. This needs no rows held out
for early stopping, and is far more accurate than boosting on a few thousand rows.
"""

import numpy as np

from covermap.features.encoding import Category
from covermap.learners.additive import Additive, Term
from covermap.learners.term_search import Candidate, TermSearch
from covermap.stats.clustered import overdispersion
from covermap.utils.arrays import Floats, Ints

FIXED = 2  # the intercept and the baseline
MAX_TERMS = 48  # keeps each solve small; trees take over where more are needed
MAX_MOVES = 14  # additions and removals in one step
PARENTS = 4  # the strongest terms, whose products with other features are tried
SWAP_COST = 2.0  # in z², so that two near-equal shapes do not trade places for ever
SETTLED = 4  # a step that gains less z² than this is noise
RIDGE = 0.25  # a prior standard deviation of 2 on each weight, which tames separation
SHRINKAGE = 0.5  # a term at the threshold of entry keeps this much less of its size


class Stepwise:
    """One linear predictor. `value` holds it for each row; `step` improves it.

    The prior centres the intercept and the baseline's slope on `start`, with deviations `prior_sd`.
    """

    def __init__(
        self,
        search: TermSearch,
        baseline: Floats,
        clusters: Ints | None,
        *,
        start: tuple[float, float],
        prior_sd: tuple[float, float] = (10.0, 0.5),
        max_step: float = 2.5,
    ) -> None:
        self.search, self.clusters, self.max_step = search, clusters, max_step
        self.centre = float(baseline.mean())
        self.columns = np.array([np.ones(len(baseline)), baseline - self.centre])
        self.start = np.array([start[0] + start[1] * self.centre, start[1]])
        self.prior_precision = np.array(prior_sd) ** -2.0
        self.terms: list[Candidate] = []
        self.weights, self.strengths = self.start.copy(), np.zeros(0)
        self.level_effects: dict[int, Floats] = {}
        self.value = self.weights @ self.columns

    def model(self) -> Additive:
        levels = [Term((j,), (table,)) for j, table in self.level_effects.items()]
        return Additive(
            float(self.weights[0] - self.weights[1] * self.centre),
            float(self.weights[1]),
            [term for term, _ in self.terms] + levels,
            [*self.weights[FIXED:].tolist(), *[1.0] * len(levels)],
        )

    def step(self, gradient: Floats, information: Floats, *, explore: bool) -> bool:
        """Take a Newton step, with new terms if `explore`. Tell whether much changed."""
        dispersion = overdispersion(gradient, float(information.sum()), self.clusters)
        gradient, information = gradient / dispersion, information / dispersion
        known = len(self.terms)
        if explore:
            gradient = gradient - information * self._explore(gradient, information)
        gram, moment = self._normal_equations(gradient, information)
        costs = np.array([0.0] * FIXED + [cost for _, cost in self.terms])
        chosen = _choose(gram, moment, costs, np.arange(len(costs)) < FIXED + known)
        target = np.zeros(len(costs))
        target[chosen], strengths = _shrunk(
            gram[np.ix_(chosen, chosen)], moment[chosen], costs[chosen]
        )
        move = (target - self.weights) @ self.columns
        share = min(1.0, self.max_step / (np.abs(move).max() + 1e-12))
        self.value = self.value + share * move
        self.weights = target if share == 1 else self.weights + share * (target - self.weights)
        self.strengths = np.zeros(len(costs))
        self.strengths[chosen] = strengths
        kept = np.flatnonzero((self.weights != 0) | (np.arange(len(costs)) < FIXED))
        self.terms = [self.terms[k - FIXED] for k in kept[FIXED:]]
        self.columns, self.weights = self.columns[kept], self.weights[kept]
        self.strengths = self.strengths[kept[FIXED:]]
        return bool(share < 1 or information @ move**2 > SETTLED)

    def _normal_equations(self, gradient: Floats, information: Floats) -> tuple[Floats, Floats]:
        gram = (self.columns * information) @ self.columns.T
        moment = gram @ self.weights + self.columns @ gradient
        moment[:FIXED] += self.prior_precision * self.start
        return gram + np.diag([*self.prior_precision, *[RIDGE] * len(self.terms)]), moment

    def _explore(self, gradient: Floats, information: Floats) -> Floats | float:
        """Append the shortlisted terms at weight zero; return the move in the level effects."""
        gram, moment = self._normal_equations(gradient, information)
        whitener = np.linalg.inv(np.linalg.cholesky(gram))
        newton = whitener.T @ (whitener @ moment) - self.weights
        left = gradient - information * (newton @ self.columns)
        found, histograms = self.search.shortlist(
            left, information, whitener @ self.columns, self._parents()
        )
        if found:
            self.columns = np.vstack(
                [self.columns, *(t.values(self.search.bins) for t, _ in found)]
            )
            self.weights = np.r_[self.weights, np.zeros(len(found))]
            self.terms = self.terms + found
        # A feature that a shape is about to explain must not be explained level by level too.
        explained = {term.features[0] for term, _ in found if len(term.features) == 1}
        move: Floats | float = 0.0
        for j, feature in enumerate(self.search.features):
            if isinstance(feature, Category) or (feature.discrete and j not in explained):
                move = move + self._update_levels(j, histograms[j][:, 0], histograms[j][:, 1])
        self.value = self.value + move
        return move

    def _parents(self) -> list[Term]:
        """The strongest terms to build on, and the parts of products, to reshape the other part."""
        strongest = [self.terms[k][0] for k in np.argsort(-self.strengths, kind="stable")]
        products = [term for term in strongest if len(term.features) > 1][:2]
        parts = [term.without(k) for term in products for k in range(len(term.features))]
        return [term for term in strongest if len(term.features) < 3][:PARENTS] + parts

    def _update_levels(self, j: int, gradient: Floats, information: Floats) -> Floats | float:
        """Bühlmann's credibility estimate for each level, where levels differ by more than chance.

        With score u and information h for a level, and variance τ² between levels, the effect is
        u τ² / (h τ² + 1). τ² comes from the excess of Σ u² over Σ h, which must reach three
        standard errors before the feature enters.
        """
        before = self.level_effects.get(j, np.zeros(len(gradient)))
        score = gradient + information * before
        trust = 1 / (information + information.mean() + 1)
        excess = trust @ (score**2 - information) - 3 * np.sqrt(
            2 * (trust * information) @ (trust * information)
        )
        if np.count_nonzero(information) < 5 or (excess <= 0 and j not in self.level_effects):
            return 0.0
        between = max(trust @ (score**2 - information), 0) / (trust @ information**2)
        change = np.clip(score * between / (information * between + 1) - before, -1, 1)
        self.level_effects[j] = before + change
        return np.asarray(change.take(self.search.bins[:, j]))


def _choose(gram: Floats, moment: Floats, costs: Floats, chosen: np.ndarray) -> Ints:
    """Drop, add or swap one column at a time, while that gains more z² than it costs."""
    for _ in range(MAX_MOVES):
        inside = np.flatnonzero(chosen)
        outside = np.flatnonzero(~chosen)
        rows = gram[inside]
        inverse = np.linalg.inv(rows[:, inside])
        weights = inverse @ moment[inside]
        slack = (costs[inside] - weights**2 / inverse.diagonal())[FIXED:]
        if len(slack) and slack.max() > 0:
            chosen[inside[FIXED + slack.argmax()]] = False
            continue
        if not len(outside) or len(inside) >= MAX_TERMS:
            break
        cross = rows[:, outside]
        overlap = inverse @ cross
        own_information = gram[outside, outside] - (cross * overlap).sum(axis=0)
        entering = (moment[outside] - weights @ cross) / own_information
        gains = entering**2 * own_information - costs[outside]
        # What each term inside would still be worth beside each newcomer.
        worth = (weights[:, None] - overlap * entering) ** 2
        worth /= inverse.diagonal()[:, None] + overlap**2 / own_information
        saved = (costs[inside, None] - SWAP_COST - worth)[FIXED:]
        gains += saved.max(axis=0, initial=0)
        if gains[best := gains.argmax()] <= 0:
            break
        chosen[outside[best]] = True
        if saved[:, best].max(initial=0) > 0:
            chosen[inside[FIXED + saved[:, best].argmax()]] = False
    return np.flatnonzero(chosen)


def _shrunk(gram: Floats, moment: Floats, costs: Floats) -> tuple[Floats, Floats]:
    """Weights pulled toward zero by about SHRINKAGE × cost / z², and each z²."""
    inverse = np.linalg.inv(gram)
    z_squared = (inverse @ moment) ** 2 / inverse.diagonal()
    pull = SHRINKAGE * costs / np.maximum(z_squared, costs + 1e-12)
    penalty = pull / (1 - pull) / inverse.diagonal()
    return np.linalg.solve(gram + np.diag(penalty), moment), z_squared
