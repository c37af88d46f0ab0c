"""Calibrated prediction intervals for insurance books, and whom they fail."""

from importlib import import_module
from typing import Any

# Names load on first use, so that opening a stored run does not wait for LightGBM.
_HOMES = {
    "CovermapWarning": "covermap.core.errors",
    "InputError": "covermap.core.errors",
    "IntervalPredictor": "covermap.intervals",
    "Method": "covermap.intervals",
    "register_method": "covermap.intervals",
    "assess_coverage": "covermap.assessment",
    "cc_select": "covermap.selection",
    "compare_models": "covermap.comparison",
    "load_run": "covermap.runs",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'covermap' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
