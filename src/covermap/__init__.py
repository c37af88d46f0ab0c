"""Calibrated prediction intervals for insurance books, and whom they fail."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

# Names load on first use, so that opening a stored run does not wait for LightGBM.
_HOMES = {
    "CovermapWarning": "utils.errors",
    "CrossFittedPredictor": "intervals",
    "DistributionModel": "distribution.calibrated",
    "TotalsModel": "totals",
    "InputError": "utils.errors",
    "IntervalPredictor": "intervals",
    "Method": "intervals",
    "assess_coverage": "assessment",
    "cc_select": "selection",
    "compare_models": "comparison",
    "load_run": "runs",
    "refresh": "notebook",
    "register_method": "intervals",
    "review_prices": "pricing",
}
__all__ = [
    "CovermapWarning",
    "CrossFittedPredictor",
    "DistributionModel",
    "InputError",
    "IntervalPredictor",
    "Method",
    "TotalsModel",
    "assess_coverage",
    "cc_select",
    "compare_models",
    "load_run",
    "refresh",
    "register_method",
    "review_prices",
]

if TYPE_CHECKING:
    from covermap import assessment as assessment
    from covermap import book as book
    from covermap import comparison as comparison
    from covermap import intervals as intervals
    from covermap import pricing as pricing
    from covermap import report as report
    from covermap import runs as runs
    from covermap import selection as selection
    from covermap import totals as totals
    from covermap.assessment import assess_coverage
    from covermap.comparison import compare_models
    from covermap.distribution.calibrated import DistributionModel
    from covermap.intervals import CrossFittedPredictor, IntervalPredictor, Method, register_method
    from covermap.notebook import refresh
    from covermap.pricing import review_prices
    from covermap.runs import load_run
    from covermap.selection import cc_select
    from covermap.totals import TotalsModel
    from covermap.utils.errors import CovermapWarning, InputError
else:

    def __getattr__(name: str) -> Any:
        if name in _HOMES:
            return getattr(import_module(f"covermap.{_HOMES[name]}"), name)
        if not name.startswith("_") and find_spec(f"covermap.{name}"):
            return import_module(f"covermap.{name}")
        raise AttributeError(f"module 'covermap' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
