"""Tests of η ≥ t and η ≡ t, and the verdict. Write t = 1 − α, and Z = 1 where y is covered.

Under H₀: η(x) ≥ t for every x, the misses of any group chosen without its own outcomes are at most
binomial with chance α. Four one-sided binomial tests use that, each with a share s of the level:

- aimed: rows weighted by w = (t − η̂)₊ + 3α × suspicion, both out of fold. The sample size is
  Kish's (Σw)² / Σw², halved because folds depend on one another.
- scan: the worst of G groups of one condition, whose share is divided by G.
- overall: every row.
- segments: rules sought on one half of the ids, and tested on the other.

p_under = min(p / s) over the four, which is Bonferroni's rule. The verdict is `under-covered` when
some test is significant at its share and the coverage that it saw is at most t − α/5. Repeated ids
divide each sample size by its design effect. Otherwise the verdict is `insufficient evidence` on
too few rows or expected misses, and `no material under-coverage found` on enough.

`p_value` tests η ≡ t: twice the lesser of `p_under` and its mirror image for over-coverage.
`suspect_coverage` is the coverage that the strongest test saw.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from covermap.assessment.indices import CROSS_FIT_INFLATION
from covermap.assessment.scan import Scan
from covermap.assessment.thresholds import MATERIAL, MIN_EXPECTED_MISSES, MIN_ROWS, SIGNIFICANCE
from covermap.stats.binomial import Proportions, proportions
from covermap.utils.arrays import Bools, Floats, Ints

Verdict = Literal["under-covered", "no material under-coverage found", "insufficient evidence"]


# Four tests share the significance level. The aimed one has most, as it alone sees faults that
# take several features to describe.
AIMED, SCAN, OVERALL, SEGMENTS = 0.65, 0.2, 0.1, 0.05
SUSPECT_SHORTFALL = 3  # times α: the weight of the worst group's rows, beside eta_hat's shortfall
DETECTED_SHARE, DETECTED_POWER = 0.1, 0.8  # a segment worth naming, at the customary power


@dataclass(frozen=True)
class Evidence:
    p_value: float
    p_under: float
    verdict: Verdict
    suspect_coverage: float
    detectable_shortfall: float


def weigh_evidence(
    eta: Floats,
    suspicion: Floats,
    covered: Bools,
    alpha: float,
    clusters: Ints | None,
    p_segments: float,
    scan: Scan,
    widest: Bools | None,
    significance: float = SIGNIFICANCE,
) -> Evidence:
    """`p_segments` is the least adjusted p-value of a segment with a material shortfall.

    Given the rows with the `widest` intervals, a test of those takes half of the aimed one's share.
    """
    target, overall = 1 - alpha, proportions(covered, clusters)
    expected = np.maximum(target - eta, 0) + SUSPECT_SHORTFALL * alpha * suspicion
    aimed = _aimed(covered, expected, clusters)
    shortfalls = [(aimed, AIMED), (overall, OVERALL), (scan.worst, SCAN / scan.groups)]
    if widest is not None:
        large = proportions(covered[widest], None if clusters is None else clusters[widest])
        shortfalls[:1] = [(aimed, AIMED / 2), (large, AIMED / 2)]
    p_under = min(1.0, p_segments / SEGMENTS, *(p.p_below(target)[0] / w for p, w in shortfalls))
    missed = Proportions(1 - overall.share, overall.size)
    excesses = [(_aimed(~covered, eta - target, clusters), 1 - OVERALL), (missed, OVERALL)]
    p_over = min(p.p_below(alpha)[0] / w for p, w in excesses)

    size = float(overall.size[0])
    material = [
        (p, w)
        for p, w in shortfalls
        if p.share[0] <= target - MATERIAL * alpha and p.p_below(target)[0] < significance * w
    ]
    verdict: Verdict = "no material under-coverage found"
    if p_under < significance and (material or p_segments < significance):
        verdict = "under-covered"
    elif size < MIN_ROWS or size * alpha < MIN_EXPECTED_MISSES:
        verdict = "insufficient evidence"
    p_value = min(1.0, 2 * p_under, 2 * p_over)
    strongest = min(material or shortfalls, key=lambda test: test[0].p_below(target)[0] / test[1])[
        0
    ]
    suspect = float(np.fmin((strongest if p_under < 1 else aimed).share[0], overall.share[0]))
    return Evidence(
        float(p_value),
        float(p_under),
        verdict,
        suspect,
        detectable_shortfall(size, alpha, scan.groups),
    )


def _aimed(hit: Bools, expected_shortfall: Floats, clusters: Ints | None) -> Proportions:
    """The share of hits, with each row weighted by the shortfall expected of it."""
    rows = expected_shortfall > 0
    among = None if clusters is None else clusters[rows]
    found = proportions(hit[rows], among, weight=expected_shortfall[rows])
    return Proportions(found.share, found.size / CROSS_FIT_INFLATION, discrete=False)


def detectable_shortfall(size: float, alpha: float, groups: int) -> float:
    """The shortfall on a tenth of the book that gives the verdict four times in five.

    It is that of the scan, so the search for that tenth is paid for: the least d with
    P(Binomial(m, α + d) ≥ k) ≥ 0.8, where m is a tenth of the rows, and k the fewest misses that
    are material, and significant among all the groups tried.
    """
    rows = int(DETECTED_SHARE * size)
    counts = np.arange(1, rows + 1)
    tails = special.betainc(counts, rows - counts + 1, alpha)
    enough = counts[
        (tails < SIGNIFICANCE * SCAN / groups) & (counts >= (1 + MATERIAL) * alpha * rows)
    ]
    if not len(enough):
        return 1 - alpha
    return float(special.betaincinv(enough[0], rows - enough[0] + 1, DETECTED_POWER) - alpha)
