"""The text after --params. Kedro reads each value as YAML, which mangles `|`, `01` and `a#b`."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from covermap.utils.errors import InputError

_NEXT_SETTING = re.compile(r",\s*(?=[\w.-]+\s*=)")
_QUOTED_OR_LISTED = re.compile(
    r"""\s*[\w.-]+\s*=\s*("[^"]*"|'[^']*'|\[.*?\]|\{.*?\})(?=\s*(?:,|$))"""
)


def parse_overrides(text: str) -> dict[str, Any]:
    """Settings as nested groups. A value stays as it was typed, unless it is plainly no text.

    >>> parse_overrides("alpha=0.2,book.features=[01,a b],book.reading.separator=,")
    {'alpha': 0.2, 'book': {'features': ['01', 'a b'], 'reading': {'separator': ','}}}
    """
    settings: dict[str, Any] = {}
    for item in _items(text):
        key, equals, value = item.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{item!r} is not key=value.")
        *groups, name = key.strip().split(".")
        place = settings
        for group in groups:
            if not isinstance(place := place.setdefault(group, {}), dict):
                raise InputError(f"{group!r} is given both as a value and as a group.")
        place[name] = _value(value if value.isspace() else value.strip())
    return settings


def _items(text: str) -> Iterator[str]:
    """A comma parts two settings only before a key, and never inside quotes or brackets."""
    while text.strip(" ,"):
        enclosed = _QUOTED_OR_LISTED.match(text)
        if cut := _NEXT_SETTING.search(text, enclosed.end() if enclosed else 0):
            yield text[: cut.start()]
            text = text[cut.end() :]
        else:
            yield text if text.endswith("=,") else text.removesuffix(",")
            return


def _value(text: str) -> Any:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        return text[1:-1]
    if text[:1] + text[-1:] in ("[]", "{}"):
        try:
            return _plain(yaml.load(text, yaml.BaseLoader))
        except yaml.YAMLError as error:
            raise InputError(f"{text} is no list. Put quotes around unusual items.") from error
    return _plain(text)


def _plain(value: Any) -> Any:
    """Null, true, false, and numbers that print as they were typed. The rest stays text."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if value in ("", "null", "true", "false"):
        return json.loads(value or "null")
    is_number = re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", value)
    return json.loads(value) if is_number and str(json.loads(value)) == value else value
