"""Each method learns on the training rows, calibrates on the pool, and meets the test rows."""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from covermap.assessment import interval_summary
from covermap.book import BookSchema, Rows, rows_of
from covermap.core.conformal import exact
from covermap.core.errors import InputError, check_choice
from covermap.core.features import Encoder
from covermap.core.target import TWEEDIE_POWER
from covermap.intervals import METHODS, IntervalPredictor, unsuitable_methods
from covermap.pipelines.binned import binned_rows
from covermap.pipelines.by_method import for_each, merge_notes, stack, stack_rows, unstack_rows
from covermap.pipelines.calibration.settings import CalibrationSettings

Predictors = dict[str, IntervalPredictor]


def fit_methods(
    prepared: pd.DataFrame,
    bins: Encoder,
    schema: BookSchema,
    settings: CalibrationSettings,
    alpha: float,
    seed: int,
) -> tuple[Predictors, pd.DataFrame]:
    power = TWEEDIE_POWER[schema.kind] if settings.power is None else settings.power
    everyone, (training, X) = rows_of(prepared), binned_rows(prepared, bins, "training")
    wanted = list(dict.fromkeys(settings.methods or METHODS))
    left_out = unsuitable_methods(everyone.y, everyone.point, methods=wanted, power=power)
    _check_names(training, wanted, left_out, settings)

    def fit(method: str) -> IntervalPredictor:
        predictor = IntervalPredictor(
            method,
            alpha=alpha,
            power=power,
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
    prepared: pd.DataFrame, bins: Encoder, fitted: Predictors
) -> tuple[Predictors, list[dict[str, Any]]]:
    pool, X = binned_rows(prepared, bins, "calibration")
    calibrated = for_each(
        fitted, lambda method: copy(fitted[method]).calibrate(X, pool.y, pool.point)
    )
    return calibrated, merge_notes({name: p.notes for name, p in calibrated.items()})


def predict_intervals(
    prepared: pd.DataFrame, bins: Encoder, calibrated: Predictors, alpha: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The test rows' intervals at 1 − α, the user's own among them, and those at further levels."""
    test, X = binned_rows(prepared, bins, "test")

    def table(rows: Any, lower: Any, upper: Any, **level: Any) -> pd.DataFrame:
        ends = {"lower": np.asarray(lower), "point": test.point[rows], "upper": np.asarray(upper)}
        return pd.DataFrame({"row": test.row[rows], **level, "y": test.y[rows], **ends}, copy=False)

    def predict(method: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        bounds = calibrated[method].predict_levels(X, test.point)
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
    test, main = rows_of(prepared, "test"), unstack_rows(intervals)

    def summarise(method: str) -> pd.DataFrame:
        own = further[further["method"] == method]
        levels = [(float(1 - exact(alpha)), main[method]), *own.groupby("level")]
        return pd.DataFrame(
            {"level": level}
            | interval_summary(
                test.y,
                bounds["lower"].to_numpy(),
                bounds["upper"].to_numpy(),
                alpha=float(1 - exact(level)),
                exposure=test.exposure,
                groups=test.groups,
            )
            for level, bounds in levels
        )

    return stack(for_each(main, summarise))
