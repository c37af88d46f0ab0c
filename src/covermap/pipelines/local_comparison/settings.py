"""The `local_comparison` settings."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from covermap.comparison import check_localiser
from covermap.utils.settings import Fraction, Names, Section


class ComparisonSettings(Section):
    loss: Literal["squared", "absolute", "poisson", "gamma", "tweedie"] | None
    power: Annotated[float, Field(ge=1, le=2)]
    score: Literal["gap", "log_ratio", "standardised"]
    localiser: Literal["boosted", "knn", "kernel"]
    k: PositiveInt | None
    bandwidth: PositiveFloat | None
    family_alpha: Fraction
    seeds: Annotated[int, Field(ge=1, le=100)]
    map_by: Names
    bias_variance_refits: Annotated[NonNegativeInt, Field(le=200)]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_localiser(self.localiser, self.k, self.bandwidth)
        if len(self.map_by) not in (0, 2):
            raise ValueError("map_by takes two columns, such as [long, lat], or none.")
        if self.bias_variance_refits == 1:
            raise ValueError("bias_variance_refits is 0, to skip the split, or else 2 or more.")
        return self
