"""Whom a set of intervals fails: eta_hat, CVI, ERT, and named segments."""

from covermap.assessment.assessor import Assessor, assess_coverage
from covermap.assessment.model import CoverageModel
from covermap.assessment.result import CoverageAssessment
from covermap.assessment.tables import coverage_tables, interval_summary

__all__ = [
    "Assessor",
    "CoverageAssessment",
    "CoverageModel",
    "assess_coverage",
    "coverage_tables",
    "interval_summary",
]
