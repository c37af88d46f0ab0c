"""What every group of settings has in common."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def _as_list(given: Any) -> Any:
    """YAML makes a single item a scalar, and a key with nothing after it null."""
    if given is None:
        return []
    return given if isinstance(given, list | tuple) else [given]


Fraction = Annotated[float, Field(gt=0, lt=1)]
OneOrMore = BeforeValidator(_as_list)
OrEmpty = BeforeValidator(lambda mapping: mapping or {})
Names = Annotated[list[str], OneOrMore]


class Section(BaseModel):
    """A group of settings. An unknown key is an error, and a name may be a number."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


def flatten(settings: dict[str, Any]) -> dict[str, Any]:
    """By dotted name."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        # Models are compared in order, because the first is the champion.
        if isinstance(value, dict) and key != "predictions":
            flat |= {f"{key}.{inner}": item for inner, item in flatten(value).items()}
        else:
            flat[key] = str(value) if isinstance(value, dict) else value
    return flat
