"""Under-covered segments, found on half of the rows and confirmed on the other half."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from covermap.assessment.outcomes import Outcomes
from covermap.assessment.thresholds import MATERIAL, SIGNIFICANCE
from covermap.distribution.law import POINT
from covermap.features.encoding import Features
from covermap.features.rule_search import find_rules
from covermap.features.rules import Rule
from covermap.stats.binomial import proportions
from covermap.utils.arrays import Bools, Ints
from covermap.utils.display import typed
from covermap.utils.folds import sample
from covermap.wording.coverage import segment_sentence

MAX_SEARCH_ROWS = 60_000  # enough to see 2 points on a twentieth of the book
# Each halves the next one's level, so more would never be confirmed.
MAX_RULES, MAX_RULES_BY_PREDICTION = 4, 1
COLUMNS = {
    "rule": str,
    "n": int,
    "share": float,
    "exposure_share": float,
    "coverage": float,
    "coverage_low": float,
    "coverage_high": float,
    "miss_below": float,
    "miss_above": float,
    "n_confirming": int,
    "p_adjusted": float,
    "description": str,
}


@dataclass(frozen=True, eq=False)
class CoverageSegment:
    """A confirmed rule, the rows inside it, and its p-value after the search's share."""

    rule: Rule
    inside: Bools
    p_adjusted: float


def find_segments(
    X: Features, outcomes: Outcomes, confirming: Bools, alpha: float, seed: int
) -> list[CoverageSegment]:
    """The segments whose shortfall is material and significant on the confirming rows.

    Each is tested on the rows that no earlier rule holds, so none lives off another's misses. The
    first rule has half of the significance level, the next a quarter, and so on.
    """
    covered, clusters = outcomes.covered, outcomes.observed.repeats
    searched = sample(np.flatnonzero(~confirming), MAX_SEARCH_ROWS, seed)
    rules = _search(X.take(searched), covered[searched], _among(clusters, searched), alpha)
    budgets = 0.5 ** np.arange(len(rules))
    target, left, segments = 1 - alpha, confirming, []
    for rule, budget in zip(rules, budgets / budgets.sum(), strict=True):
        inside = rule.matches(X.frame)
        own, left = left & inside, left & ~inside
        found = proportions(covered[own], _among(clusters, own))
        p_adjusted = float(found.p_below(target)[0] / budget)
        if p_adjusted < SIGNIFICANCE:
            highest = max(found.share[0], covered[inside & confirming].mean())
            if highest <= target - MATERIAL * alpha:
                segments.append(CoverageSegment(rule, inside, p_adjusted))
    return segments


def _search(X: Features, covered: Bools, clusters: Ints | None, alpha: float) -> list[Rule]:
    """Rules in the user's features first; then, for the misses left, in the prediction."""
    # Measuring from half-way to material keeps a wide, slight dip from hiding a deep one.
    gain = 1 - alpha * (1 + MATERIAL / 2) - covered
    design_effect = len(covered) / proportions(covered, clusters).size[0]
    variance = np.full(len(covered), alpha * (1 - alpha) * design_effect)
    is_point = np.array(X.encoder.names) == POINT
    rules: list[Rule] = []
    left = np.ones(len(X), bool)
    for columns, most in ((~is_point, MAX_RULES), (is_point, MAX_RULES_BY_PREDICTION)):
        part = X.only(columns).take(left)
        for rule in find_rules(part, gain[left], variance[left], most=most):
            # "Everyone else" has no name; the whole book is a segment only if it comes first.
            if rule.conditions or not rules:
                rules.append(rule)
                left &= ~rule.matches(X.frame)
    return rules


def _among(clusters: Ints | None, rows: Ints | Bools) -> Ints | None:
    return None if clusters is None else clusters[rows]


def segment_table(
    segments: list[CoverageSegment], outcomes: Outcomes, confirming: Bools
) -> pd.DataFrame:
    """Sizes count all rows. Coverage and misses come from the confirming rows, so are unbiased."""
    observed, table = outcomes.observed, []
    for segment in segments:
        inside, rows = segment.inside, segment.inside & confirming
        found = proportions(outcomes.covered[rows], _among(observed.repeats, rows))
        coverage, low, high = (float(v[0]) for v in (found.share, *found.bounds()))
        exposure, share, of = np.nan, float(inside.mean()), "the rows"
        if observed.exposure is not None:
            exposure = float(observed.exposure[inside].sum() / observed.exposure.sum())
            share, of = exposure, "exposure"
        record = {
            "rule": str(segment.rule),
            "n": inside.sum(),
            "share": inside.mean(),
            "exposure_share": exposure,
            "coverage": coverage,
            "coverage_low": low,
            "coverage_high": high,
            "miss_below": outcomes.below[rows].mean(),
            "miss_above": outcomes.above[rows].mean(),
            "n_confirming": rows.sum(),
            "p_adjusted": segment.p_adjusted,
        }
        size = f"{inside.sum():,} policies, {share:.{0 if share > 0.02 else 1}%} of {of}"
        table.append(record | {"description": f"{segment_sentence(record)}; {size}"})
    return typed(table, COLUMNS)
