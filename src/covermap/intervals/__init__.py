"""Split conformal prediction intervals."""

# Importing a method's module registers it; this is the order in which methods are listed.
from covermap.intervals import plain, weighted, mondrian, cqr, distributional  # noqa: F401, I001
from covermap.intervals.cross_fitting import CrossFittedPredictor
from covermap.intervals.method import METHODS, Design, Method, Policies, register_method
from covermap.intervals.predictor import IntervalPredictor, unsuitable_methods

__all__ = [
    "METHODS",
    "CrossFittedPredictor",
    "Design",
    "IntervalPredictor",
    "Method",
    "Policies",
    "register_method",
    "unsuitable_methods",
]
