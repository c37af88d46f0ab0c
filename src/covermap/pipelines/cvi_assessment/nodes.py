"""Every method's intervals, and the user's own, are judged on the same test rows."""

from typing import Any

import pandas as pd

from covermap.assessment import Assessor
from covermap.book.levelling import levelled, years_of
from covermap.book.rates import totals_in
from covermap.book.schema import BookSchema
from covermap.features.encoding import Encoder
from covermap.pipelines.binned import binned_rows
from covermap.pipelines.by_method import for_each, merge_notes, stack, stack_rows, unstack_rows
from covermap.pipelines.cvi_assessment.settings import AssessmentSettings
from covermap.trend.model import Trend

_TABLES = ("segments", "tables", "ert_table", "reliability", "profile", "drivers")


def assess_methods(
    prepared: pd.DataFrame,
    bins: Encoder,
    schema: BookSchema,
    trend: Trend,
    intervals: pd.DataFrame,
    settings: AssessmentSettings,
    alpha: float,
    gamma: float,
    seed: int,
) -> dict[str, Any]:
    (test, X) = binned_rows(levelled(prepared, trend), bins, "test")
    by_method = unstack_rows(intervals)
    assessor = Assessor(
        X,
        test.y,
        point=test.point,
        groups=test.groups,
        exposure=test.exposure,
        by=test.by,
        kind=schema.kind,
        estimator=settings.estimator,
        seed=seed,
    )
    row, scale = test.row, trend.at(years_of(test)).outcome

    def assess(method: str) -> dict[str, Any]:
        lower, upper = (totals_in(by_method[method], end) / scale for end in ("lower", "upper"))
        found = assessor.assess(lower, upper, alpha=alpha, gamma=gamma)
        per_row = {"row": row, "eta_hat": found.eta_hat, "under_covered": found.flagged}
        return {
            "summary": pd.DataFrame([found.summary()]),
            "eta_hat": pd.DataFrame(per_row),
            **{name: getattr(found, name) for name in (*_TABLES, "model", "notes")},
        }

    results = for_each(by_method, assess)

    def each(part: str) -> dict[str, Any]:
        return {method: result[part] for method, result in results.items()}

    return {
        **{name: stack(each(name)) for name in ("summary", *_TABLES)},
        "eta_hat": stack_rows(each("eta_hat")),
        "models": each("model"),
        "notes": merge_notes(each("notes")),
    }
