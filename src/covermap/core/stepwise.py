"""Fit one parameter of a law as a sparse additive model, by Fisher scoring.

Terms enter and leave on their evidence, and are shrunk the more, the weaker it is. That needs no
rows held out for early stopping, and is far more accurate than boosting on a few thousand rows.
"""

import numpy as np

from covermap.core.additive import Additive, Term
from covermap.core.arrays import Floats, Ints
from covermap.core.features import Category
from covermap.core.term_search import Candidate, TermSearch

FIXED = 2  # the intercept and the guide
MOST_TERMS = 48
MOST_MOVES = 14
PARENTS = 4
SWAP_COST = 2.0
RIDGE = 0.25
SHRINKAGE = 0.5  # a term at the threshold of entry keeps this much less of its size


class Stepwise:
    """One linear predictor. `value` holds it for each row; `step` improves it.

    The prior centres the intercept and the guide's slope on `start`, with deviations `doubt`.
    """

    def __init__(
        self,
        search: TermSearch,
        guide: Floats,
        clusters: Ints | None,
        *,
        start: tuple[float, float],
        doubt: tuple[float, float] = (10.0, 0.5),
        longest_step: float = 2.5,
    ) -> None:
        self.search, self.clusters, self.longest_step = search, clusters, longest_step
        self.centre = float(guide.mean())
        self.columns = np.array([np.ones(len(guide)), guide - self.centre])
        self.start = np.array([start[0] + start[1] * self.centre, start[1]])
        self.firmness = np.array(doubt) ** -2.0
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
        dispersion = self._dispersion(gradient, information)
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
        share = min(1.0, self.longest_step / (np.abs(move).max() + 1e-12))
        self.value = self.value + share * move
        self.weights = target if share == 1 else self.weights + share * (target - self.weights)
        self.strengths = np.zeros(len(costs))
        self.strengths[chosen] = strengths
        kept = np.flatnonzero((self.weights != 0) | (np.arange(len(costs)) < FIXED))
        self.terms = [self.terms[k - FIXED] for k in kept[FIXED:]]
        self.columns, self.weights = self.columns[kept], self.weights[kept]
        self.strengths = self.strengths[kept[FIXED:]]
        return bool(share < 1 or information @ move**2 > 4)

    def _dispersion(self, gradient: Floats, information: Floats) -> float:
        """How much noisier the gradient is than the law says, repeated ids included."""
        totals = gradient if self.clusters is None else np.bincount(self.clusters, gradient)
        return max(1.0, float(totals @ totals / (information.sum() + 1e-12)))

    def _normal_equations(self, gradient: Floats, information: Floats) -> tuple[Floats, Floats]:
        gram = (self.columns * information) @ self.columns.T
        moment = gram @ self.weights + self.columns @ gradient
        moment[:FIXED] += self.firmness * self.start
        return gram + np.diag([*self.firmness, *[RIDGE] * len(self.terms)]), moment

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
        """Credibility estimates for each level, where the levels differ by more than chance."""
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
    for _ in range(MOST_MOVES):
        inside, outside = np.flatnonzero(chosen), np.flatnonzero(~chosen)
        rows = gram[inside]
        inverse = np.linalg.inv(rows[:, inside])
        weights = inverse @ moment[inside]
        slack = (costs[inside] - weights**2 / inverse.diagonal())[FIXED:]
        if len(slack) and slack.max() > 0:
            chosen[inside[FIXED + slack.argmax()]] = False
            continue
        if not len(outside) or len(inside) >= MOST_TERMS:
            break
        cross = rows[:, outside]
        overlap = inverse @ cross
        novelty = gram[outside, outside] - (cross * overlap).sum(axis=0)
        entering = (moment[outside] - weights @ cross) / novelty
        gains = entering**2 * novelty - costs[outside]
        # What each term inside would still be worth beside each newcomer.
        worth = (weights[:, None] - overlap * entering) ** 2
        worth /= inverse.diagonal()[:, None] + overlap**2 / novelty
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
