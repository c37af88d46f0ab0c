"""Variances where rows that share an id move together. `clusters` is None where none repeats."""

import numpy as np
import pandas as pd
from scipy import sparse

from covermap.utils.arrays import Bools, Floats, Ints


def cluster_totals(values: Floats, clusters: Ints | None) -> Floats:
    """The sum of the values in each cluster that has any."""
    if clusters is None:
        return values
    return np.asarray(np.bincount(clusters, values)[np.bincount(clusters) > 0], float)


def contrast_design_effect(bands: Ints, later: Bools, clusters: Ints) -> float:
    """Rao and Scott's first-order correction to a chi-squared test of two sets of rows.

    Band k's difference in share is Σᵢ aᵢ (1[bandᵢ = k] − pₖ), with aᵢ = ±1 / (rows on i's side).
    The result is the mean over bands of its clustered variance over its plain one, and at least 1.
    """
    contrast = np.where(later, 1 / later.sum(), -1 / np.sum(~later))
    shares = np.bincount(bands) / len(bands)
    cells = sparse.coo_array((contrast, (clusters, bands))).tocsc()
    totals = np.bincount(clusters, contrast)
    clustered = (
        (cells * cells).sum(axis=0) - 2 * shares * (totals @ cells) + shares**2 * (totals @ totals)
    )
    used = shares > 0
    ratios = clustered[used] / (shares[used] * (contrast @ contrast))
    return max(float(ratios.sum() / max(used.sum() - 1, 1)), 1.0)


def intraclass_correlation(errors: Floats, clusters: Ints) -> float:
    """The correlation of two rows that share an id."""
    sizes = np.bincount(clusters)
    totals, squares = (np.bincount(clusters, values)[sizes > 1] for values in (errors, errors**2))
    shared = np.sum((totals**2 - squares) / (sizes[sizes > 1] - 1))
    return float(np.clip(shared / (squares.sum() or 1), 0, 1))


def design_effects(
    error: Floats, weight: Floats, group: Ints, clusters: Ints, squares: np.ndarray, alike: float
) -> Floats:
    """Each group's clustered variance of a weighted share, over its plain variance.

    The sandwich estimate is drawn towards the worst case, in which an id's rows are all alike, by
    1 / (number of clusters)². `squares` holds each group's Σ weight², and `alike` is the intraclass
    correlation over all groups.
    """
    groups = len(squares)
    cell, keys = pd.factorize(clusters.astype(np.int64) * groups + group)
    owner, cell_weight = keys % groups, np.bincount(cell, weight)
    worst = safe_ratio(np.bincount(owner, cell_weight**2, groups), squares, 1)
    count = safe_ratio(np.bincount(owner, cell_weight, groups) ** 2, worst * squares, 1)
    plain = np.bincount(group, error**2, groups)
    seen = safe_ratio(np.bincount(owner, np.bincount(cell, error) ** 2, groups), plain, np.inf)
    seen = np.clip(seen * count / np.maximum(count - 1, 1), 1, np.maximum(worst, 1))
    seen = np.where(plain > 1e-12 * squares, seen, worst)
    # A large cluster that happens to have no miss hides its variance, so allow for the correlation
    # too.
    return np.maximum(seen + (worst - seen) / count**2, 1 + alike * (worst - 1))


def safe_ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float) -> Floats:
    return np.divide(top, bottom, out=np.full(len(top), float(otherwise)), where=bottom > 0)


def variance_of_sum(values: Floats, clusters: Ints | None) -> float:
    """Σ over clusters of (Σ centred values)², or Kish's n σ² (1 + ρ (m − 1)) if that is larger.

    ρ is the intraclass correlation and m the size of a typical row's cluster. Kish's form guards
    against a few large clusters that happen to lie near the mean.
    """
    errors = values - values.mean()
    plain = float(errors @ errors)
    if clusters is None:
        return plain
    sizes = np.bincount(clusters)
    totals = np.bincount(clusters, errors)
    kish = 1 + intraclass_correlation(errors, clusters) * (sizes @ sizes / len(errors) - 1)
    return float(max(totals @ totals, plain * kish))


def overdispersion(scores: Floats, variance: float, clusters: Ints | None) -> float:
    """Σ (each cluster's total score)² over the variance that a model expects of it; at least 1."""
    totals = scores if clusters is None else np.bincount(clusters, scores)
    return max(1.0, float(totals @ totals / (variance + 1e-12)))


def variances_by_group(
    residuals: Floats, group: Ints, clusters: Ints | None, groups: int = 0
) -> Floats:
    """For each group, Σ over clusters of (the cluster's total residual in that group)²."""
    if clusters is None:
        return np.asarray(np.bincount(group, residuals**2, groups), float)
    size = max(groups, int(group.max()) + 1)
    cell, keys = pd.factorize(clusters.astype(np.int64) * size + group)
    return np.asarray(np.bincount(keys % size, np.bincount(cell, residuals) ** 2, size), float)


def count_clusters(clusters: Ints) -> int:
    return int(np.count_nonzero(np.bincount(clusters)))
