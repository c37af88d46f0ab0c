"""The `calibration` settings."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from covermap.trend.estimation import TrendSetting
from covermap.utils.settings import Fraction, Names, OneOrMore, Section


class CalibrationSettings(Section):
    methods: Annotated[list[str], Field(min_length=1), OneOrMore] | None
    method_modules: Names
    power: Annotated[float, Field(ge=0, lt=3)] | None
    side: Literal["both", "upper"]
    levels: Annotated[list[Fraction], OneOrMore]
    mondrian_by: Names

    trend: TrendSetting

    @field_validator("trend", mode="before")
    @classmethod
    def _is_a_trend(cls, value: Any) -> Any:
        if isinstance(value, str) and value.lower() in ("auto", "none"):
            return value.lower()
        if isinstance(value, bool) or not (isinstance(value, int | float) and -1 < value <= 1):
            raise ValueError(
                f"{value!r} is not auto, none, or a yearly growth such as 0.08 for 8%."
            )
        return float(value)
