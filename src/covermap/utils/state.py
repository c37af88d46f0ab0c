"""Fitted objects as plain JSON, so that they open under later versions of any dependency.

A class's tag and field names are part of the stored format.
"""

import base64
import dataclasses
import hashlib
import json
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from covermap.utils.errors import InputError

MAX_LISTED = 32  # a longer array is packed, as base64 of its bytes; a shorter one stays readable
_SHARED_TAGS = ("law", "forest", "encoder", "number", "category")
_CLASSES: dict[str, type] = {}
_TAGS: dict[type, str] = {}


def storable[Class: type](tag: str) -> Callable[[Class], Class]:
    """Let a dataclass pass through `to_state` and `from_state` under a stable tag."""

    def register(cls: Class) -> Class:
        _CLASSES[tag], _TAGS[cls] = cls, tag
        return cls

    return register


def to_state(value: Any) -> Any:
    """Strict JSON for storable dataclasses, arrays, tables, containers and scalars.

    Methods share their laws, forests and bins, so each of those is written once, by its digest.
    """
    shared = _Shared()
    return {"is": "sharing", "value": _encoded(value, shared), "shared": shared.states}


@dataclasses.dataclass
class _Shared:
    states: dict[str, Any] = dataclasses.field(default_factory=dict)
    digests: dict[int, str] = dataclasses.field(default_factory=dict)  # by id, to save the work


def _encoded_object(value: Any, shared: _Shared) -> Any:
    if id(value) not in shared.digests:
        fields = {
            f.name: _encoded(getattr(value, f.name), shared) for f in dataclasses.fields(value)
        }
        state = {"is": _TAGS[type(value)], "fields": fields}
        if state["is"] not in _SHARED_TAGS:
            return state
        shared.digests[id(value)] = hashlib.sha256(json.dumps(state).encode()).hexdigest()[:20]
        shared.states[shared.digests[id(value)]] = state
    return {"is": "shared", "digest": shared.digests[id(value)]}


def _encoded(value: Any, shared: _Shared) -> Any:
    inner = partial(_encoded, shared=shared)
    if type(value) in _TAGS:
        return _encoded_object(value, shared)
    match value:
        case np.generic():
            return inner(value.item())
        case float() if not math.isfinite(value):
            return {"is": "float", "text": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [inner(item) for item in value]
        case tuple():
            return {"is": "tuple", "items": inner(list(value))}
        case dict():
            return {"is": "dict", "items": [inner([key, item]) for key, item in value.items()]}
        case np.ndarray() if value.dtype.kind in "fiub" and value.size > MAX_LISTED:
            data = base64.b64encode(value.tobytes()).decode()
            return {"is": "packed", "dtype": value.dtype.str, "shape": [*value.shape], "data": data}
        case np.ndarray():
            items = inner(value.ravel().tolist())
            return {
                "is": "array",
                "dtype": value.dtype.str,
                "shape": [*value.shape],
                "items": items,
            }
        case pd.DataFrame():
            return {"is": "table", "columns": inner(value.to_dict("list"))}
    raise InputError(
        f"A {type(value).__name__} cannot be stored. Keep what a method learns in numbers, text, "
        f"arrays, lists, dicts or covermap.learners.boosting.Trees."
    )


def from_state(state: Any) -> Any:
    """The inverse of `to_state`. The modules that define the classes must be imported."""
    shared: dict[str, Any] = {}
    if isinstance(state, dict) and state["is"] == "sharing":
        for digest, own in state["shared"].items():  # each comes after those that it holds
            shared[digest] = _decoded(own, shared)
        state = state["value"]
    return _decoded(state, shared)


def _decoded(state: Any, shared: dict[str, Any]) -> Any:
    inner = partial(_decoded, shared=shared)
    if isinstance(state, list):
        return [inner(item) for item in state]
    if not isinstance(state, dict):
        return state
    match state["is"]:
        case "shared":
            return shared[state["digest"]]
        case "float":
            return float(state["text"])
        case "tuple":
            return tuple(inner(state["items"]))
        case "dict":
            return dict(inner(state["items"]))
        case "array":
            return np.array(inner(state["items"]), state["dtype"]).reshape(state["shape"])
        case "packed":
            values = np.frombuffer(base64.b64decode(state["data"]), state["dtype"])
            return values.reshape(state["shape"]).copy()
        case "table":
            return pd.DataFrame(inner(state["columns"]))
        case tag if tag in _CLASSES:
            return _CLASSES[tag](**{k: inner(v) for k, v in state["fields"].items()})
    raise InputError(f"The stored {state['is']!r} is unknown. Import the module that registers it.")
