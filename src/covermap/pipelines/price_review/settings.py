"""The `price_review` settings."""

from pydantic import PositiveFloat

from covermap.utils.settings import Fraction, Section


class PriceSettings(Section):
    cap: PositiveFloat | None
    family_alpha: Fraction
