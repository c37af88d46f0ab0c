"""What every group of settings has in common."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

Fraction = Annotated[float, Field(gt=0, lt=1)]
OneOrMore = BeforeValidator(lambda given: given if isinstance(given, list) else [given])


class Section(BaseModel):
    """A group of settings. Its defaults stand in conf/base, and an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)
