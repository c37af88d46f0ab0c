"""Test every simple group on all the rows, and pay for their number by Bonferroni's rule."""

from dataclasses import dataclass

import numpy as np

from covermap.assessment.thresholds import MATERIAL
from covermap.features.conditions import conditions_of, sums_by_condition
from covermap.features.encoding import Features
from covermap.stats.binomial import Proportions, proportions
from covermap.utils.arrays import Bools, Ints

CHECKED = 5  # the groups with the highest z get an exact test


@dataclass(frozen=True)
class Scan:
    """The coverage of the group that is most clearly short, and the number of groups tried."""

    worst: Proportions
    groups: int


def scan_groups(X: Features, covered: Bools, clusters: Ints | None, alpha: float) -> Scan:
    """The groups are those of one condition each. Only a material shortfall counts."""
    tables = [conditions_of(feature) for feature in X.encoder.features]
    found = [proportions(covered, clusters)]
    if not tables:
        return Scan(found[0], 1)
    columns = (X.bins[:, j] for j in range(len(tables)))
    histograms = [
        np.bincount(2 * bins + covered, minlength=2 * table.shape[1]).reshape(-1, 2)
        for bins, table in zip(columns, tables, strict=True)
    ]
    misses, hits = sums_by_condition(tables, histograms).T
    sizes = misses + hits
    is_material = misses >= (1 + MATERIAL) * alpha * sizes
    z = np.where(is_material, (misses - alpha * sizes - 1) / np.sqrt(sizes + 1), -np.inf)
    names = [(j, keeps) for j, table in enumerate(tables) for keeps in table]
    for place in np.argsort(-z, kind="stable")[:CHECKED]:
        j, keeps = names[place]
        if z[place] > 0:
            inside = keeps.take(X.bins[:, j])
            found.append(
                proportions(covered[inside], None if clusters is None else clusters[inside])
            )
    worst = min(found[1:] or found, key=lambda group: group.p_below(1 - alpha)[0])
    return Scan(worst, int(np.count_nonzero(sizes)))
