"""Check settings against their model, and say in the user's terms what is wrong."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from covermap.project.parameters import Globals, Parameters
from covermap.utils.errors import InputError

SLIP, ALIKE = 0.85, 0.7  # how near a name must be: a slip of one key, or plainly the same word
# What other tools call a setting.
SYNONYMS = {
    **dict.fromkeys(["weight", "weights", "sample_weight", "offset"], "exposure"),
    **dict.fromkeys(["response", "outcome", "label", "y"], "target"),
    **dict.fromkeys(["factors", "rating_factors", "predictors", "columns", "x"], "features"),
    **dict.fromkeys(["model", "models", "prices", "point"], "predictions"),
    **dict.fromkeys(["categorical", "categoricals"], "categories"),
    **dict.fromkeys(["random_state", "random_seed"], "seed"),
    "policy_id": "id",
    "inflation": "trend",
}


def validated[Model: BaseModel](model: type[Model], values: dict[str, Any]) -> Model:
    """The model's instance, or an error with one line for each setting at fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InputError("\n".join(_explain(model, fault) for fault in error.errors())) from None


def _explain(model: type[BaseModel], fault: Any) -> str:
    path = [str(part) for part in fault["loc"]]
    name = ".".join(path)
    if fault["type"] == "extra_forbidden":
        return f"Unknown setting {name!r}. {_suggestion(model, path)}"
    if fault["type"] == "missing":
        return f"The setting {name!r} is required."
    if fault["type"] == "value_error":
        return f"Setting {name!r}: {fault['ctx']['error']}"
    problem = fault["msg"].removeprefix("Input ").replace("a valid ", "a ")
    if fault["type"] == "model_type":
        problem = "should be a group of settings, each as key: value"
    return f"Setting {name!r} is {fault['input']!r}, but {problem[0].lower()}{problem[1:]}."


def _suggestion(model: type[BaseModel], path: list[str]) -> str:
    """The right place for a misplaced key; else a near key of its own group; else that group's."""
    *group, key = path
    other = Parameters if model is Globals else Globals
    if not group and key in other.model_fields:
        return f"It belongs in {other.__name__.lower()}.yml."
    known = list(_paths(model))
    beside = [last for *above, last in known if _fits(above, group)]
    elsewhere = {path[-1]: ".".join(path) for path in [*known, *_paths(other)] if "*" not in path}
    here = {name: ".".join([*group, name]) for name in beside}
    word = key.lower()
    if meant := (elsewhere | here).get(SYNONYMS.get(word, "")):
        return f"Did you mean {meant!r}?"
    for options, cutoff in ((here, SLIP), (elsewhere, SLIP), (here, ALIKE)):
        if close := get_close_matches(word, options, n=1, cutoff=cutoff):
            return f"Did you mean {options[close[0]]!r}?"
    return f"Choose from: {', '.join(beside)}."


def _fits(pattern: list[str], path: list[str]) -> bool:
    return len(pattern) == len(path) and all(
        wanted in ("*", part) for wanted, part in zip(pattern, path, strict=True)
    )


def _paths(model: type[BaseModel]) -> Iterator[list[str]]:
    """Every setting's path, where * stands for a name that the user chooses."""
    for name, field in model.model_fields.items():
        yield [name]
        nested = [(field.annotation, []), *((arg, ["*"]) for arg in get_args(field.annotation))]
        for inner, star in nested:
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                yield from ([name, *star, *path] for path in _paths(inner))
