"""Estimate the trend in frequency and in severity, with the mix and the seasons held fixed.

Each is the slope on the part of the date that the features and the month do not explain (Frisch and
Waugh). Frequency is the log chance of a claim, or the log mean of a count. Severity is the log of a
claim's size. What the predictions already hold is found in the same way, and taken off.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from covermap.features.encoding import Encoder, Features, as_features
from covermap.learners.glm import fit_glm
from covermap.stats.clustered import variance_of_sum
from covermap.stats.target import TargetKind
from covermap.trend.maturity import find_immature
from covermap.trend.model import Rate, Trend, month_of
from covermap.utils.arrays import Bools, Floats, Ints
from covermap.utils.errors import InputError
from covermap.utils.folds import repeated, sample

TrendSetting = Literal["auto", "none"] | float
Z_CONFIRMED = 2.58  # a false trend is applied to about one book in a hundred
MATERIAL = 0.01  # a year
MIN_YEARS = 0.99  # within one year, a trend cannot be told from the seasons
MIN_CLAIMS = 50  # fewer could confirm only a trend that nobody would believe
MAX_ROWS = 200_000  # bounds the time
# A feature this correlated with the date would hide a trend. The year has 0.87 in a book of two.
LIKE_THE_DATE = 0.85
LAST_SHARE = 0.05  # of the rows. The models tell no later ones apart
ELASTICITY_RANGE = (0.5, 1.0)  # a price is at least half frequency; less would only magnify noise
NEWTON_STEPS = 4
MONTH = "(month)"


@dataclass(frozen=True, eq=False)
class DatedRows:
    X: Features
    y: Floats
    point: Floats
    years: Floats
    clusters: Ints

    def take(self, rows: Ints | Bools) -> DatedRows:
        return DatedRows(
            self.X.take(rows), self.y[rows], self.point[rows], self.years[rows], self.clusters[rows]
        )


def estimate_trend(
    rows: DatedRows,
    kind: TargetKind,
    setting: TrendSetting,
    *,
    last: float = -np.inf,
    models_stall: bool = False,
) -> Trend:
    """Under `auto`, a rate is applied if it is confirmed and rising.

    A fall is never applied unasked: claims that are still coming in look just like one.

    Args:
        last: The book's last date, if that is later than these rows'.
        models_stall: The predictions are flat beyond the range of the book's features.
    """
    rows = rows.take(np.isfinite(rows.years))
    if isinstance(setting, float) and setting and (kind == "real" or not len(rows.y)):
        why = "this target takes any sign" if kind == "real" else "the book has no book.date"
        raise InputError(
            f"calibration.trend is a yearly growth, but {why}. Set it to none, or mend that."
        )
    if setting == "none" or kind == "real" or not len(rows.y):
        return Trend()
    dates = np.unique(rows.years)
    # A date that stands for a period, such as a year, is its first day.
    period = float(np.median(np.diff(dates))) if len(dates) > 1 else 0
    last = max(float(dates[-1]), last) + period / 2
    trend = Trend("estimated", middle=float(rows.years.mean()), last=last, periods=len(dates))
    if (start := find_immature(rows.y, rows.point, rows.years, rows.clusters, kind)) < np.inf:
        trend = replace(trend, immature_from=start)
        rows = rows.take(rows.years < start)
    frequency, severity, held = Rate(), Rate(), 0.0
    if np.ptp(rows.years) >= MIN_YEARS and np.sum(rows.y > 0) >= MIN_CLAIMS:
        rows = rows.take(sample(np.arange(len(rows.y)), MAX_ROWS, 0))
        frequency, severity, held = _rates(rows, kind)
    if isinstance(setting, float):
        given = float(np.log1p(setting))
        frequency = replace(frequency, applied=given * (kind == "count"))
        severity = replace(severity, applied=given * (kind != "count"))
        return replace(trend, source="given", frequency=frequency, severity=severity)
    both = _sum(frequency, severity)
    if models_stall and held > MATERIAL and _is_confirmed(Rate(both.estimate + held, both.error)):
        trend = _stalling(trend, rows, held)
    frequency, severity = _applied(frequency, severity)
    elasticity = _elasticity(rows) if frequency.applied and kind == "cost" else 1.0
    return replace(trend, frequency=frequency, severity=severity, elasticity=elasticity)


def _sum(*rates: Rate) -> Rate:
    known = [rate for rate in rates if not np.isnan(rate.estimate)]
    return Rate(sum(rate.estimate for rate in known), math.hypot(*(rate.error for rate in known)))


def _stalling(trend: Trend, rows: DatedRows, held: float) -> Trend:
    """The predictions stay as they are for the latest value of the feature most like the date."""
    likeness = _likeness_to_the_date(rows)
    if np.abs(likeness).max(initial=0) <= LIKE_THE_DATE:
        return trend
    j = np.abs(likeness).argmax()
    ranks = np.sign(likeness[j]) * rows.X.bins[:, j]
    latest = ranks >= np.quantile(ranks, 1 - LAST_SHARE)
    return replace(trend, stalled=Rate(held, 0.0, held), stalled_from=rows.years[latest].mean())


def _likeness_to_the_date(rows: DatedRows) -> Floats:
    """Each feature's correlation with it."""
    t = rows.years - rows.years.mean()
    centred = (bins - bins.mean() for bins in rows.X.bins.T)
    return np.array([t @ own / (np.sqrt((t @ t) * (own @ own)) or 1) for own in centred])


def _is_confirmed(rate: Rate) -> bool:
    return rate.estimate > MATERIAL and rate.estimate > Z_CONFIRMED * rate.error


def _applied(*rates: Rate) -> list[Rate]:
    """Each rate that is confirmed; or else their sum, if that is, shared as they rise."""
    applied = np.array([rate.estimate if _is_confirmed(rate) else 0 for rate in rates], float)
    if not applied.any() and _is_confirmed(both := _sum(*rates)):
        rises = np.fmax([rate.estimate for rate in rates], 0)
        applied = both.estimate * rises / rises.sum()
    return [replace(rate, applied=float(own)) for rate, own in zip(rates, applied, strict=True)]


def _rates(rows: DatedRows, kind: TargetKind) -> tuple[Rate, Rate, float]:
    """Frequency and severity beyond what the predictions hold; and what they hold."""
    rows, claims = replace(rows, X=_controls(rows)), rows.y > 0
    least = rows.point[rows.point > 0].min(initial=np.inf)
    log_point = np.log(np.maximum(rows.point, least)) if least < np.inf else np.zeros(len(claims))
    held = _slope(rows, log_point, is_count=False).estimate
    if kind == "count":
        frequency = _slope(rows, np.maximum(rows.y, 0), is_count=True)
        return replace(frequency, estimate=frequency.estimate - held), Rate(), held
    severity = _slope(rows.take(claims), np.log(rows.y[claims]) - log_point[claims], is_count=False)
    if claims.all():
        return Rate(), severity, held
    frequency = _slope(rows, claims.astype(float), is_count=True)
    # `severity` is net of all that the predictions hold. The part of that which is meant for
    # frequency is taken to be whatever leaves the least trend in the two together.
    weights = frequency.error**-2, severity.error**-2
    moved = np.average([frequency.estimate, -severity.estimate], weights=weights)
    moved = float(np.clip(moved, min(held, 0), max(held, 0)))
    return (
        replace(frequency, estimate=frequency.estimate - moved),
        replace(severity, estimate=severity.estimate + moved),
        held,
    )


def _controls(rows: DatedRows) -> Features:
    alike = np.abs(_likeness_to_the_date(rows)) > LIKE_THE_DATE
    months = pd.DataFrame({MONTH: pd.Categorical(month_of(rows.years))})
    month = as_features(months)
    kept = rows.X.only(~alike)
    encoder = Encoder([*kept.encoder.features, *month.encoder.features])
    return Features(encoder, np.c_[kept.bins, month.bins], months)


def _slope(rows: DatedRows, values: Floats, *, is_count: bool) -> Rate:
    """Σ r (v − m) = 0, where r is the unexplained date and m moves with β r, in logs for a
    count.
    """
    ones = np.ones(len(values))

    def explained(own: Floats, weight: Floats, power: float) -> Floats:
        return fit_glm(rows.X, own, weight, power).predict(rows.X.bins, ones)

    if is_count:
        base = values.mean() * np.exp(explained(values / values.mean(), ones, 1))
    else:
        base = values.mean() + explained(values - values.mean(), ones, 0)
    weight = base / base.mean() if is_count else ones
    t = rows.years - rows.years.mean()
    r, slope = t - explained(t, weight, 0), 0.0
    if weight @ r**2 < 1e-6 * len(r):
        return Rate(0.0, np.inf)
    for _ in range(NEWTON_STEPS):
        fitted = base * np.exp(slope * r) if is_count else base + slope * r
        if is_count:
            fitted *= values.sum() / fitted.sum()
            r = r - np.average(r, weights=fitted)
        information = float(np.sum(r**2 * (fitted if is_count else 1)))
        slope += float(r @ (values - fitted)) / information
    residuals = values - fitted
    variance = variance_of_sum(r * residuals, repeated(rows.clusters, np.arange(len(r))))
    error = np.sqrt(variance * _unevenness(residuals, rows)) / information
    return Rate(slope, max(float(error), 1e-9))


def _unevenness(residuals: Floats, rows: DatedRows) -> float:
    """How much more the quarters stray from the line than chance allows: Pearson's χ² by
    freedom.
    """
    quarter = np.unique(np.floor(rows.years * 4 + 0.01), return_inverse=True)[1]
    freedom, sizes = int(quarter.max()) - 1, np.bincount(quarter)
    if freedom < 1 or not residuals.any():
        return 1.0
    return max(
        float(np.sum(np.bincount(quarter, residuals) ** 2 / sizes) / residuals.var() / freedom), 1.0
    )


def _elasticity(rows: DatedRows) -> float:
    """The slope of the log chance of a claim on the log prediction, between its two halves."""
    high, claims = rows.point > np.median(rows.point), rows.y > 0
    if rows.point.min() <= 0 or not (claims[high].any() and claims[~high].any()):
        return 1.0
    rise = np.log(claims[high].mean() / claims[~high].mean())
    run = np.log(rows.point[high].mean() / rows.point[~high].mean())
    return float(np.clip(rise / run, *ELASTICITY_RANGE))
