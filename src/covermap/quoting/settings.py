"""The `quote` settings."""

from datetime import date
from typing import Annotated

from pydantic import FiniteFloat, PositiveFloat

from covermap.utils.settings import Fraction, OneOrMore, Section


class QuoteSettings(Section):
    as_at: date | None = None
    quantiles: Annotated[list[Fraction], OneOrMore] = []
    amounts: Annotated[list[FiniteFloat], OneOrMore] = []
    total_quantiles: Annotated[list[Fraction], OneOrMore] = []
    total_amounts: Annotated[list[FiniteFloat], OneOrMore] = []
    loss_ratios: Annotated[list[PositiveFloat], OneOrMore] = []
