"""The library's results under the names of a refresh's entries, so that the figures take both."""

from typing import Any

import pandas as pd

from covermap.utils.errors import InputError

METHOD = "intervals"  # an assessment does not know the method's name
_HEADLINE = {"simulated": False, "target": "outcome", "kind": "real", "own_intervals": []}
WHAT_FIGURES_TAKE = (
    "Every figure takes a refresh. coverage_by, eta_hat and cvi_parts also take the result of "
    "assess_coverage; prices_by that of review_prices; false_winners that of evaluate_comparison; "
    "double_lift that of comparison.double_lift; and the winner maps a WinnerMaps table."
)


class _Entries(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise InputError(f"This figure needs {name}, which this result lacks. {WHAT_FIGURES_TAKE}")


def entries_of(result: Any) -> dict[str, Any]:
    entries = _entries(result)
    return _Entries(entries, headline=_Entries(entries["headline"]))


def _entries(result: Any) -> dict[str, Any]:
    # Imported here, so that opening a stored run does not wait for the learners.
    from covermap.assessment.result import CoverageAssessment
    from covermap.comparison.evaluation import Evaluation
    from covermap.pricing.review import PriceReview

    if isinstance(result, CoverageAssessment):
        return _of_assessment(result)
    if isinstance(result, PriceReview):
        headline = _with_models(list(result.levels["model"])) | {"decision": result.decision}
        return {"headline": headline, "price_tables": result.tables}
    if isinstance(result, Evaluation):
        return {"headline": _HEADLINE | {"winners": result.summary}, "winner_rates": result.rates}
    if isinstance(result, pd.DataFrame) and "challenger_mean" in result:
        models = ["champion", *result["challenger"].unique()]
        return {"headline": _with_models(models), "double_lift": result}
    if isinstance(result, pd.DataFrame) and "expected_frequency" in result:
        names = (
            ["winner_by_feature"] if "feature" in result else ["winner_grid", "winner_projection"]
        )
        headline = _with_models(list(result["model"].unique()))
        no_types = pd.DataFrame(columns=["column", "type"])
        return {"headline": headline, "data_quality": no_types, **dict.fromkeys(names, result)}
    raise InputError(f"A {type(result).__name__} cannot be drawn. {WHAT_FIGURES_TAKE}")


def _with_models(models: list[str]) -> dict[str, Any]:
    winners = {"compared": len(models) > 1, "models": models, "champion": models[0]}
    return _HEADLINE | {"winners": winners}


def _of_assessment(assessment: Any) -> dict[str, Any]:
    summary = assessment.summary()
    tables = {
        "cvi_summary": pd.DataFrame([summary]),
        "coverage_tables": assessment.tables,
        "eta_profile": assessment.profile,
        "eta_reliability": assessment.reliability,
        "eta_drivers": assessment.drivers,
    }
    return {
        "headline": _HEADLINE | summary | {"method": METHOD, "baseline": None},
        "ranking": pd.DataFrame({"predictor_name": [METHOD]}),
        **{name: table.assign(method=METHOD) for name, table in tables.items()},
    }
