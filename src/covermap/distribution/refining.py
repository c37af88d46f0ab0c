"""What the additive terms missed in the location and the spread: by trees, or by ensembles."""

from dataclasses import dataclass, field, replace

import numpy as np

from covermap.distribution.additive_fits import Body, refit_spread
from covermap.distribution.families import Family
from covermap.distribution.law import LOCATION, SPREAD, SPREAD_RANGE, with_location
from covermap.features.encoding import Features, Number, learn_number
from covermap.learners.additive import Additive
from covermap.learners.boosting import Trees
from covermap.learners.ensemble import FINE, MEDIUM, Ensemble, fit_ensemble, has_structure
from covermap.learners.refinement import refine
from covermap.learners.stepwise import Stepwise
from covermap.learners.term_search import TermSearch
from covermap.utils.arrays import Floats

# Where ensembles find structure, the additive spread's terms are partly the luck of selection.
# Keeping 60% of them left the least miscoverage on real tables; the ensemble restores the rest.
KEPT_SPREAD = 0.6


@dataclass(frozen=True, eq=False)
class Refined:
    """The models and their refinements. The values are out of fold, as far as ensembles go."""

    data: Body
    location: Floats
    spread: Floats
    spread_model: Additive
    refinements: dict[int, Trees | Ensemble]
    location_bins: list[Number] = field(default_factory=list)


def refine_by_trees(
    X: Features, data: Body, family: Family, location: Stepwise, spread: Stepwise, seed: int
) -> Refined:
    """Quick, and kept only where held-out rows clearly confirm it."""
    values = {LOCATION: location.value, SPREAD: spread.value.clip(*SPREAD_RANGE)}
    found: dict[int, Trees | Ensemble] = {}
    for which, scores in ((LOCATION, family.location_scores), (SPREAD, family.spread_scores)):
        gradient, information = scores(data.y, *values.values())
        # A shift of all rows is the residual law's to mend, and would let trees of noise pass.
        gradient = gradient - information * gradient.sum() / information.sum()
        step = gradient / information
        weight = information / information.mean()
        if trees := refine(X, step, gradient, data.clusters, seed, weight=weight, objective="l2"):
            found[which] = trees
            values[which] = values[which] + trees.predict(X)
    return Refined(
        data, values[LOCATION], values[SPREAD].clip(*SPREAD_RANGE), spread.model(), found
    )


def refine_by_ensembles(
    X: Features, data: Body, family: Family, location: Stepwise, spread: Stepwise, seed: int
) -> Refined:
    """The location first. The spread is then learnt afresh, from its out-of-fold residuals."""
    found: dict[int, Trees | Ensemble] = {}
    centre, bins = location.value, []
    scores = family.location_scores(data.y, centre, spread.value.clip(*SPREAD_RANGE))
    if has_structure(X, *scores, data.clusters, FINE, seed):
        found[LOCATION], step = fit_ensemble(X, *scores, data.clusters, FINE, seed)
        centre = centre + step
        bins = [learn_number("(location)", centre), learn_number("(shift)", centre - data.baseline)]
        X = with_location(X, bins, centre, data.baseline)
        data = replace(data, search=TermSearch(X))
        spread = refit_spread(data, family, centre, float(spread.value.mean()))
    model, size = spread.model(), spread.value.clip(*SPREAD_RANGE)
    scores = family.spread_scores(data.y, centre, size)
    # A table whose location needs an ensemble has something in its spread too.
    if found or has_structure(X, *scores, data.clusters, MEDIUM, seed + 1):
        level = KEPT_SPREAD * model.intercept + (1 - KEPT_SPREAD) * float(size.mean())
        model = replace(model, intercept=level, weights=[KEPT_SPREAD * w for w in model.weights])
        size = model.predict(X.bins, np.zeros(len(X)))
        scores = family.spread_scores(data.y, centre, size.clip(*SPREAD_RANGE))
        found[SPREAD], step = fit_ensemble(X, *scores, data.clusters, MEDIUM, seed + 1)
        size = size + step
    return Refined(data, centre, size.clip(*SPREAD_RANGE), model, found, bins)
