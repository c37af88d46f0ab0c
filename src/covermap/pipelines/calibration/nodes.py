"""Each method learns on the training rows, calibrates on the pool, and meets the test rows."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from covermap.assessment import interval_summary
from covermap.book import BookSchema, Rows, rows_of
from covermap.book.levelling import dated_rows, levelled, years_of
from covermap.book.predictions import out_of_sample_parts
from covermap.book.rates import totals_in, with_rates
from covermap.book.splits import is_out_of_time
from covermap.book.table import CROSS_FITTED
from covermap.features.encoding import Encoder
from covermap.intervals import METHODS, IntervalPredictor, unsuitable_methods
from covermap.intervals.cross_fitting import CrossFittedPredictor
from covermap.pipelines.binned import binned_rows
from covermap.pipelines.by_method import for_each, merge_notes, stack, stack_rows, unstack_rows
from covermap.pipelines.calibration.settings import CalibrationSettings
from covermap.stats.conformal import exact
from covermap.stats.target import TWEEDIE_POWER
from covermap.trend.estimation import estimate_trend
from covermap.trend.model import Trend, year_of
from covermap.utils.errors import InputError, check_choice

Predictors = dict[str, IntervalPredictor]


def estimate_trends(
    prepared: pd.DataFrame,
    bins: Encoder,
    schema: BookSchema,
    setting: Any,  # a TrendSetting; Kedro would print a warning about a union
) -> tuple[Trend, Trend]:
    """One to validate with and one to quote with. They differ where the test rows come later."""
    parts = out_of_sample_parts(prepared, schema)

    def estimate(*parts: str) -> Trend:
        rows = dated_rows(*binned_rows(prepared, bins, *parts))
        last = year_of(schema.last_date) if schema.last_date else -np.inf
        return estimate_trend(
            rows, schema.kind, setting, last=last, models_stall=not schema.predictions
        )

    quoting = estimate(*parts)
    if not is_out_of_time(prepared):
        return quoting, quoting
    validation = estimate(*parts[:-1])
    # The methods learn on rows levelled to one date, so both trends start from it.
    return validation, replace(quoting, middle=validation.middle)


def fit_methods(
    prepared: pd.DataFrame,
    bins: Encoder,
    schema: BookSchema,
    trend: Trend,
    settings: CalibrationSettings,
    alpha: float,
    seed: int,
) -> tuple[Predictors, pd.DataFrame]:
    power = TWEEDIE_POWER[schema.kind] if settings.power is None else settings.power
    prepared = levelled(prepared, trend)
    predictor_type = CrossFittedPredictor if CROSS_FITTED in prepared else IntervalPredictor
    everyone = rows_of(prepared)
    (training, X) = binned_rows(prepared, bins, "training")
    wanted = list(dict.fromkeys(settings.methods or METHODS))
    left_out = unsuitable_methods(
        everyone.y, everyone.point, methods=wanted, power=power, kind=schema.kind
    )
    _check_names(training, wanted, left_out, settings)

    def fit(method: str) -> IntervalPredictor:
        predictor = predictor_type(
            method,
            alpha=alpha,
            power=power,
            kind=schema.kind,
            seed=seed,
            side=settings.side,
            levels=tuple(settings.levels),
            by=tuple(settings.mondrian_by) if method == "mondrian" else (),
        )
        return predictor.fit(X, training.y, training.point, groups=training.groups)

    reasons = pd.DataFrame(left_out.items(), columns=["method", "reason"], dtype=str)
    return for_each([name for name in wanted if name not in left_out], fit), reasons


def _check_names(
    rows: Rows, wanted: list[str], left_out: dict[str, str], settings: CalibrationSettings
) -> None:
    if len(left_out) == len(wanted):
        reasons = " ".join(f"{name}: {reason}" for name, reason in left_out.items())
        raise InputError(f"None of calibration.methods suits this book. {reasons}")
    if taken := [name for name in rows.intervals if name in METHODS]:
        raise InputError(f"book.intervals: {taken[0]!r} is the name of a method. Choose another.")
    for column in settings.mondrian_by:
        check_choice("feature or group in calibration.mondrian_by:", column, rows.X_with_groups)


def calibrate_methods(
    prepared: pd.DataFrame, bins: Encoder, trend: Trend, fitted: Predictors
) -> tuple[Predictors, list[dict[str, Any]]]:
    pool, X = binned_rows(levelled(prepared, trend), bins, "calibration")
    calibrated = for_each(
        fitted, lambda method: copy(fitted[method]).calibrate(X, pool.y, pool.point)
    )
    return calibrated, merge_notes({name: p.notes for name, p in calibrated.items()})


def predict_intervals(
    prepared: pd.DataFrame,
    bins: Encoder,
    schema: BookSchema,
    trend: Trend,
    calibrated: Predictors,
    alpha: float,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The test rows' intervals at 1 − α, the user's own among them, and those at further levels."""
    test = rows_of(prepared, "test")
    (level, X) = binned_rows(levelled(prepared, trend), bins, "test")
    years = years_of(test)

    def table(rows: Any, lower: Any, upper: Any, **level: Any) -> pd.DataFrame:
        ends = {"lower": np.asarray(lower), "point": test.point[rows], "upper": np.asarray(upper)}
        totals = pd.DataFrame(
            {"row": test.row[rows], **level, "y": test.y[rows], **ends}, copy=False
        )
        exposure = None if test.exposure is None else test.exposure[rows]
        return with_rates(totals, ["y", *ends], exposure, schema)

    def predict(method: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        if isinstance(predictor := calibrated[method], CrossFittedPredictor):
            bounds = predictor.out_of_fold(X, level.y, level.point)
        else:
            bounds = predictor.predict_levels(X, level.point)
        if trend.is_applied:
            index = trend.at(years[bounds["position"]])
            bounds["lower"], bounds["upper"] = index.carried(
                *bounds[["lower", "upper"]].to_numpy().T
            )
        is_main = np.isclose(bounds["level"], 1 - alpha, rtol=0, atol=1e-12)
        main, rest = bounds[is_main], bounds[~is_main]
        return (
            table(slice(None), main["lower"], main["upper"]),
            table(rest["position"], rest["lower"], rest["upper"], level=rest["level"].to_numpy()),
        )

    ours = for_each(calibrated, predict)
    theirs = {name: table(slice(None), *bounds) for name, bounds in test.intervals.items()}
    return (
        stack_rows({name: main for name, (main, _) in ours.items()} | theirs),
        stack_rows({name: rest for name, (_, rest) in ours.items()}),
    )


def summarise_intervals(
    prepared: pd.DataFrame, intervals: pd.DataFrame, further: pd.DataFrame, alpha: float
) -> pd.DataFrame:
    """Coverage and width of each method at each level."""
    test = rows_of(prepared, "test")
    main = unstack_rows(intervals)

    def summarise(method: str) -> pd.DataFrame:
        own = further[further["method"] == method]
        levels = [(float(1 - exact(alpha)), main[method]), *own.groupby("level")]
        return pd.DataFrame(
            {"level": level}
            | interval_summary(
                test.y,
                totals_in(bounds, "lower"),
                totals_in(bounds, "upper"),
                point=test.point,
                alpha=float(1 - exact(level)),
                exposure=test.exposure,
                groups=test.groups,
            )
            for level, bounds in levels
        )

    return stack(for_each(main, summarise))
