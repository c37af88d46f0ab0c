"""Every method's intervals, and the user's own, are judged on the same test rows."""

from typing import Any

import pandas as pd

from covermap.assessment import Assessor, coverage_tables
from covermap.book import rows_of
from covermap.core.features import Encoder
from covermap.pipelines.by_method import for_each, merge_notes, stack, stack_rows, unstack_rows
from covermap.pipelines.cvi_assessment.settings import AssessmentSettings


def assess_methods(
    prepared: pd.DataFrame,
    bins: Encoder,
    intervals: pd.DataFrame,
    settings: AssessmentSettings,
    alpha: float,
    gamma: float,
    seed: int,
) -> dict[str, Any]:
    test, bounds = rows_of(prepared, "test"), _bounds(intervals)
    assessor = Assessor(
        bins.encode(test.X),
        test.y,
        point=test.point,
        groups=test.groups,
        exposure=test.exposure,
        estimator=settings.estimator,
        seed=seed,
    )
    found = for_each(bounds, lambda name: assessor.assess(*bounds[name], alpha=alpha, gamma=gamma))
    per_row = {
        name: pd.DataFrame({"row": test.row, "eta_hat": a.eta_hat, "under_covered": a.flagged})
        for name, a in found.items()
    }
    tables = ("segments", "ert_table", "reliability", "profile", "drivers")
    return {
        "summary": pd.DataFrame({"method": name, **a.summary()} for name, a in found.items()),
        "eta_hat": stack_rows(per_row),
        **{key: stack({name: getattr(a, key) for name, a in found.items()}) for key in tables},
        "models": {name: a.model for name, a in found.items()},
        "notes": merge_notes({name: a.notes for name, a in found.items()}),
    }


def tabulate_coverage(
    prepared: pd.DataFrame, bins: Encoder, intervals: pd.DataFrame, alpha: float
) -> pd.DataFrame:
    test, bounds = rows_of(prepared, "test"), _bounds(intervals)
    X = bins.encode(test.X)

    def tabulate(name: str) -> pd.DataFrame:
        return coverage_tables(
            X,
            test.y,
            *bounds[name],
            point=test.point,
            exposure=test.exposure,
            groups=test.groups,
            by=test.by,
            alpha=alpha,
        )

    return stack(for_each(bounds, tabulate))


def _bounds(intervals: pd.DataFrame) -> dict[str, tuple[Any, Any]]:
    return {
        name: (own["lower"].to_numpy(), own["upper"].to_numpy())
        for name, own in unstack_rows(intervals).items()
    }
