"""Fitted objects as plain JSON, so that they open under later versions of any dependency.

A class's tag and field names are part of the stored format.
"""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from covermap.core.errors import InputError

Class = TypeVar("Class", bound=type)
_CLASSES: dict[str, type] = {}
_TAGS: dict[type, str] = {}


def storable(tag: str) -> Callable[[Class], Class]:
    """Let a dataclass pass through `to_state` and `from_state` under a stable tag."""

    def register(cls: Class) -> Class:
        _CLASSES[tag], _TAGS[cls] = cls, tag
        return cls

    return register


def to_state(value: Any) -> Any:
    """Strict JSON for storable dataclasses, arrays, tables, containers and scalars."""
    if type(value) in _TAGS:
        fields = {f.name: to_state(getattr(value, f.name)) for f in dataclasses.fields(value)}
        return {"is": _TAGS[type(value)], "fields": fields}
    match value:
        case np.generic():
            return to_state(value.item())
        case float() if not math.isfinite(value):
            return {"is": "float", "text": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [to_state(item) for item in value]
        case tuple():
            return {"is": "tuple", "items": to_state(list(value))}
        case dict():
            return {"is": "dict", "items": [to_state([key, item]) for key, item in value.items()]}
        case np.ndarray():
            items = to_state(value.ravel().tolist())
            return {
                "is": "array",
                "dtype": value.dtype.str,
                "shape": [*value.shape],
                "items": items,
            }
        case pd.DataFrame():
            return {"is": "table", "columns": to_state(value.to_dict("list"))}
    raise InputError(
        f"A {type(value).__name__} cannot be stored. Keep what a method learns in numbers, text, "
        f"arrays, lists, dicts or covermap.core.boosting.Trees."
    )


def from_state(state: Any) -> Any:
    """The inverse of `to_state`. The modules that define the classes must be imported."""
    if isinstance(state, list):
        return [from_state(item) for item in state]
    if not isinstance(state, dict):
        return state
    match state["is"]:
        case "float":
            return float(state["text"])
        case "tuple":
            return tuple(from_state(state["items"]))
        case "dict":
            return dict(from_state(state["items"]))
        case "array":
            return np.array(from_state(state["items"]), state["dtype"]).reshape(state["shape"])
        case "table":
            return pd.DataFrame(from_state(state["columns"]))
        case tag if tag in _CLASSES:
            return _CLASSES[tag](**{k: from_state(v) for k, v in state["fields"].items()})
    raise InputError(f"The stored {state['is']!r} is unknown. Import the module that registers it.")
