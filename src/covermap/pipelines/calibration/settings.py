"""The `calibration` settings."""

from typing import Annotated, Literal

from pydantic import Field

from covermap.pipelines.section import Fraction, Section


class CalibrationSettings(Section):
    methods: Annotated[list[str], Field(min_length=1)] | None
    method_modules: list[str]
    power: Annotated[float, Field(ge=0, lt=3)] | None
    side: Literal["both", "upper"]
    levels: list[Fraction]
    mondrian_by: list[str]
