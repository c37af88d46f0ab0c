"""The `calibration` settings."""

from typing import Annotated, Literal

from pydantic import Field

from covermap.pipelines.section import Fraction, OneOrMore, Section


class CalibrationSettings(Section):
    methods: Annotated[list[str], Field(min_length=1), OneOrMore] | None
    method_modules: Annotated[list[str], OneOrMore]
    power: Annotated[float, Field(ge=0, lt=3)] | None
    side: Literal["both", "upper"]
    levels: Annotated[list[Fraction], OneOrMore]
    mondrian_by: Annotated[list[str], OneOrMore]
