"""A main-effects GLM on binned features, with a credibility penalty on each feature.

A number enters as a broken line, and a category as one coefficient a level. Features are updated
in turn from sums by bin, so a sweep is linear in rows whatever the number of levels.
"""

from dataclasses import dataclass

import numpy as np

from covermap.features.encoding import Category, Feature, Features
from covermap.learners.additive import Additive, Term
from covermap.utils.arrays import Floats

KNOTS = [0.002, 0.05, 0.25, 0.5, 0.75, 0.95, 0.998]  # quantiles of the broken line
MAX_SWEEPS = 12  # correlated features converge slowly, but their sum does not
TOLERANCE = 2e-3  # a change of 0.2% in a typical prediction
# Of the prior: relativities of about 30% at first, and never exactly none.
FIRST_VARIANCE, MIN_VARIANCE = 0.1, 1e-8
MAX_STEP = 1.0  # in logs, since Newton's step overshoots on a level with no claim


@dataclass(eq=False)
class _Effect:
    """One feature's coefficients, which have a normal prior. Without a basis, one a bin."""

    basis: Floats | None
    coefficients: Floats
    variance: float = FIRST_VARIANCE

    @classmethod
    def of(cls, feature: Feature) -> _Effect:
        if isinstance(feature, Category):
            return cls(None, np.zeros(feature.n_bins))
        centres = feature.centres
        places = np.searchsorted(np.cumsum(feature.shares), KNOTS).clip(max=len(centres) - 1)
        knots = centres if len(centres) <= len(KNOTS) else centres[np.unique(places)]
        ramps = np.clip((centres[:, None] - knots[:-1]) / np.diff(knots), 0, 1)
        # The straight line has a column of its own, so that the penalty favours it.
        line = ramps @ np.diff(knots) / (np.ptp(knots) or 1)
        known = np.column_stack([ramps, 4 * line, np.zeros(len(centres))])
        missing = np.eye(known.shape[1])[-1]
        return cls(np.vstack([missing, known - feature.shares @ known]), np.zeros(len(missing)))

    @property
    def table(self) -> Floats:
        return self.coefficients if self.basis is None else self.basis @ self.coefficients

    def update(self, score: Floats, information: Floats, limit: float) -> None:
        """A Newton step from sums by bin, then MacKay's update of the prior's variance."""
        ridge = 1 / self.variance
        if self.basis is None:
            # Bühlmann credibility: each level moves towards the credibility-weighted mean.
            curvature = information + ridge
            credibility = information / curvature
            alone = (score + information * self.coefficients) / curvature
            step = alone - credibility * alone.sum() / credibility.sum() - self.coefficients
            freedom = credibility.sum() - credibility @ credibility / credibility.sum()
        else:
            basis = self.basis - information @ self.basis / information.sum()
            gram = basis.T @ (basis * information[:, None])
            inverse = np.linalg.inv(gram + ridge * np.eye(len(gram)))
            step = inverse @ (basis.T @ score - ridge * self.coefficients)
            freedom = np.sum(inverse * gram)
        self.coefficients = self.coefficients + np.clip(step, -limit, limit)
        self.variance = max(float(np.sum(self.coefficients**2) / max(freedom, 1e-9)), MIN_VARIANCE)


def fit_glm(X: Features, rate: Floats, weight: Floats, power: float) -> Additive:
    """A Tweedie GLM with a log link or, at power 0, least squares. `rate` is of order 1."""
    effects = [_Effect.of(feature) for feature in X.encoder.features]
    columns = [X.bins[:, j].astype(np.intp) for j in range(len(effects))]
    # The score is actual - fitted. Under a log link both change by a factor for each bin.
    actual = weight * rate
    fitted = weight.copy() if power else np.zeros(len(rate))
    intercept = 0.0
    for _ in range(MAX_SWEEPS):
        information = fitted if power else weight
        # A ratio of sums: in a mean of ratios, one claim on a day's exposure would swamp the rest.
        dispersion = max(float(np.sum((actual - fitted) ** 2) / np.sum(information)), 1e-9)
        largest_change = 0.0
        for effect, bins in zip(effects, columns, strict=True):
            before = effect.table
            actuals, fits = (np.bincount(bins, v, len(before)) for v in (actual, fitted))
            sizes = fits if power else np.bincount(bins, weight, len(before))
            score = actuals - fits - sizes * (actuals.sum() - fits.sum()) / sizes.sum()
            effect.update(score / dispersion, sizes / dispersion, MAX_STEP if power else np.inf)
            change = effect.table - before
            if power:
                down = np.exp((1 - power) * change)
                up = np.exp((2 - power) * change)
                shift = np.log(actuals @ down / (fits @ up))
                actual *= (down * np.exp((1 - power) * shift)).take(bins)
                fitted *= (up * np.exp((2 - power) * shift)).take(bins)
            else:
                shift = (actuals.sum() - fits.sum() - sizes @ change) / sizes.sum()
                fitted += weight * (change + shift).take(bins)
            intercept += float(shift)
            size = np.sqrt(sizes @ (change + shift) ** 2 / sizes.sum())
            largest_change = max(largest_change, float(size))
        if largest_change < TOLERANCE:
            break
    terms = [Term((j,), (effect.table,)) for j, effect in enumerate(effects)]
    return Additive(intercept, 0.0, terms, [1.0] * len(terms))
