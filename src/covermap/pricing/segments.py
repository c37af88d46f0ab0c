"""Named segments that a model misprices, with the search counted in the error rate.

Each model is rebased first, so a segment is short or dear against the rest of the book. The models
and the two sides share the level equally, and the rules share it as `share_of_level` says.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from covermap.features.encoding import Features
from covermap.features.multiplicity import MAX_CUTS, share_of_level
from covermap.features.rule_search import find_rules
from covermap.features.rules import Rule
from covermap.pricing.rows import PricedRows
from covermap.pricing.tables import loss_ratios
from covermap.stats.clustered import count_clusters, safe_ratio
from covermap.stats.ratios import Experience, Ratios
from covermap.utils.arrays import Bools
from covermap.utils.display import typed
from covermap.utils.folds import sample
from covermap.utils.parallel import parallel_map

SHORT, DEAR = 1, -1
MAX_ON_A_SIDE = 4  # more than a committee would act on
MAX_SEARCH_ROWS = 300_000  # bounds the time of the search; every row still confirms
MATERIAL = 0.05  # a smaller error is within what tariffs round away
MIN_CLUSTERS = 10  # fewer cannot show their own variance
MIN_SHARE = 0.001  # of the variance. A smaller segment could hardly be confirmed
POWER, GROUP_SHARE = 0.8, 0.2  # what is detectable: four times in five, in a fifth of the book
# The search may miss the best cut, and the test takes the larger of two variances. This margin on z
# makes up for both in benchmarks/prices.py.
SEARCH_MARGIN = 1.15
INSIDE = 1
SEGMENT_COLUMNS: dict[str, Any] = {
    **{"model": str, "rule": str, "side": str, "n": int, "share": float},
    **dict.fromkeys(["actual_over_expected", "ae_low", "ae_high"], float),
    **dict.fromkeys(["shortfall", "shortfall_low", "shortfall_high"], float),
    "capped": bool,
    **dict.fromkeys(["uncapped_ae", "as_priced_ae", "loss_ratio"], float),
    **{"rival": str, "rival_ae": float},
}


@dataclass(frozen=True, eq=False)
class Mispricing:
    """The segments' table and, by model, two figures.

    Attributes:
        shortfall: The money that the short segments lack together, each policy counted once.
        detectable: How far too low a group's price must be, as a share, to be found four times in
            five, if the group has a fifth of the cost, and its claims vary as the book's do.
    """

    segments: pd.DataFrame
    shortfall: dict[str, float]
    detectable: dict[str, float]


@dataclass(frozen=True, eq=False)
class _Found:
    rule: Rule
    inside: Bools
    tested: Experience
    merit: float  # z², less what the rule's length costs


def find_mispricing(book: PricedRows, X: Features, family_alpha: float) -> Mispricing:
    """Search the features in X. No seed enters."""
    level = family_alpha / (2 * len(book.models))
    capped = [book.experience(book.large.loaded, shape) for shape in book.shapes]
    searches = list(product(range(len(book.models)), (SHORT, DEAR)))
    found = parallel_map(
        lambda job: list(_search(book, X, capped[job[0]], job[1], level)), searches
    )
    by_search = dict(zip(searches, found, strict=True))
    found = [
        own + list(_beside(book, X, capped[model], sign, level, own, by_search[model, -sign]))
        for (model, sign), own in by_search.items()
    ]
    records, shortfall = [], {}
    for (model, sign), segments in zip(searches, found, strict=True):
        records += [_record(book, model, sign, segment) for segment in segments]
        if sign == SHORT:
            shortfall[book.models[model]] = _joint_shortfall(segments)
    detectable = {m: _detectable(own, X, level) for m, own in zip(book.models, capped, strict=True)}
    return Mispricing(typed(records, SEGMENT_COLUMNS), shortfall, detectable)


def _search(
    book: PricedRows, X: Features, capped: Experience, sign: int, level: float
) -> Iterator[_Found]:
    """A later rule must also be confirmed on the rows that the earlier ones left."""
    left = np.ones(len(X), bool)
    for _ in range(MAX_ON_A_SIDE):
        rows = sample(np.flatnonzero(left), MAX_SEARCH_ROWS, 0)
        residual, variance = sign * (capped.y[rows] - capped.expected[rows]), capped.variance[rows]
        if not variance.any():
            return
        # Weighted by the score of a factor on the price, so the largest policies do not decide.
        weight = (
            np.ones(len(rows))
            if book.kind == "real"
            else safe_ratio(np.abs(capped.expected[rows]), variance, 0)
        )
        gain, variance = weight * residual, weight**2 * variance
        gain -= variance * gain.sum() / variance.sum()
        rules = find_rules(X.take(rows), gain, variance, most=1, least_share=MIN_SHARE)
        confirmed = (
            _confirm(book, X, capped, rule, left, sign, level) for rule in _simplified(rules)
        )
        if not (segment := max(filter(None, confirmed), key=lambda own: own.merit, default=None)):
            return
        yield segment
        left &= ~segment.inside


def _beside(
    book: PricedRows,
    X: Features,
    capped: Experience,
    sign: int,
    level: float,
    own: list[_Found],
    opposite: list[_Found],
) -> Iterator[_Found]:
    """An interaction is too dear in one corner and short in the next, and a search that adds one
    condition at a time may find only one of them.
    """
    left = ~np.any([np.zeros(len(X), bool), *(segment.inside for segment in own)], axis=0)
    count = len(own)
    for rule in (rule for segment in opposite for rule in segment.rule.neighbours()):
        if count < MAX_ON_A_SIDE and (found := _confirm(book, X, capped, rule, left, sign, level)):
            yield found
            left, count = left & ~found.inside, count + 1


def _simplified(rules: list[Rule]) -> list[Rule]:
    """The rules, with and without each condition. A shorter rule has a lower bar to clear."""
    return [
        Rule(list(kept))
        for rule in rules
        for size in range(1, len(rule.conditions) + 1)
        for kept in combinations(rule.conditions, size)
    ]


def _confirm(
    book: PricedRows,
    X: Features,
    capped: Experience,
    rule: Rule,
    left: Bools,
    sign: int,
    level: float,
) -> _Found | None:
    inside = rule.matches(X.frame)
    new = inside & left
    if min(count_clusters(book.rows.clusters[rows]) for rows in (new, ~inside)) < MIN_CLUSTERS:
        return None
    tested = capped
    if book.large.contradict(sign * inside.astype(float)):
        tested = book.experience(book.rows.y, capped.expected)
    share = share_of_level(rule.conditions, X.encoder)
    for rows in (inside, new):
        ratios = _ratios(tested, rows)
        # The rest errs the other way, and if it is the smaller part, its skewness is what counts.
        p_value = max(ratios.p_values(sign)[INSIDE], ratios.p_values(-sign)[1 - INSIDE])
        error = sign * (ratios.actual - ratios.expected)[INSIDE]
        is_material = book.kind == "real" or error >= MATERIAL * ratios.expected[INSIDE]
        if p_value > level * share or not is_material:
            return None
    return _Found(rule, inside, tested, error**2 / ratios.variance[INSIDE] + 2 * np.log(share))


def _ratios(experience: Experience, inside: Bools) -> Ratios:
    return experience.by(inside.astype(np.intp), 2).against_the_rest()


def _joint_shortfall(segments: list[_Found]) -> float:
    total, counted = 0.0, np.zeros(1, bool)
    for segment in segments:
        shortfall = segment.tested.y - segment.tested.expected
        total += float(shortfall[segment.inside & ~counted].sum())
        counted = counted | segment.inside
    return total


def _record(book: PricedRows, model: int, sign: int, segment: _Found) -> dict[str, Any]:
    """The rival is the other model that comes closest in the segment."""
    inside = segment.inside
    ratios = _ratios(segment.tested, segment.inside)
    actual, expected = ratios.actual[INSIDE], ratios.expected[INSIDE]
    low, high = (bound[INSIDE] for bound in ratios.total_bounds())
    priced = book.rows.predictions[model]
    uncapped = float(book.rows.y[inside].sum())
    totals = dict(zip(book.models, book.shapes @ inside, strict=True))
    del totals[book.models[model]]
    rival = min(totals, key=lambda name: abs(totals[name] - actual), default=None)

    def over(top: float, bottom: float) -> float:
        return top / bottom if ratios.has_ratio[INSIDE] and bottom > 0 else np.nan

    return {
        "model": book.models[model],
        "rule": str(segment.rule),
        "side": "short" if sign == SHORT else "dear",
        "n": inside.sum(),
        "share": inside.mean(),
        **{name: own[INSIDE] for name, own in ratios.columns("actual_over_expected", "ae").items()},
        "shortfall": actual - expected,
        "shortfall_low": low - expected,
        "shortfall_high": high - expected,
        "capped": segment.tested.y is not book.rows.y and book.large.is_large.any(),
        "uncapped_ae": over(uncapped, expected),
        "as_priced_ae": over(uncapped, priced[inside].sum()),
        "loss_ratio": loss_ratios(book, priced, inside.astype(np.intp), 2)["loss_ratio"][INSIDE],
        "rival": rival,
        "rival_ae": np.nan if rival is None else over(actual, totals[rival]),
    }


def _detectable(capped: Experience, X: Features, level: float) -> float:
    """The square root of a Poisson count has a standard error of 1/2, whatever its mean.

    So the ratio R is found where 1 − 1/√R = (z for the level + z for the power) × cv / 2, with cv
    the group's relative error against the rest. A share s of the cost, priced at f times its due,
    has R = s + (1 − s) / f. The level is that of one cut of a number, the commonest kind of rule.
    """
    total = capped.expected.sum()
    if capped.kind == "real" or total <= 0 or not X.encoder.features:
        return np.nan
    cv = np.sqrt(capped.variance.sum() * (1 - GROUP_SHARE) / GROUP_SHARE) / total
    z = SEARCH_MARGIN * (ndtri(POWER) - ndtri(level / (4 * MAX_CUTS * len(X.encoder.features))))
    if z * cv >= 2:
        return 1.0
    ratio = max((1 - z * cv / 2) ** -2, 1 + MATERIAL)
    return float(1 - (1 - GROUP_SHARE) / (ratio - GROUP_SHARE))
