"""The `cvi_assessment` settings."""

from typing import Literal

from covermap.utils.settings import Section


class AssessmentSettings(Section):
    estimator: Literal["default", "lightgbm_isotonic"]
