"""Which steps of an earlier run still stand under today's settings."""

from typing import Any

from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node

from covermap.core.errors import InputError
from covermap.runs import Run

_PARAMS = "params:"


def changed_settings(nodes: list[Node], parent: Run, settings: dict[str, Any]) -> dict[str, str]:
    """The nodes' settings that differ from the parent run's, each with "name: old -> new"."""
    inputs = (name for node in nodes for name in node.inputs if name.startswith(_PARAMS))
    used = tuple(f"{name.removeprefix(_PARAMS)}." for name in inputs)
    old, new = _flatten(parent.manifest["settings"]), _flatten(settings)
    return {
        key: f"{key}: {old.get(key)} -> {new.get(key)}"
        for key in old | new
        if f"{key}.".startswith(used) and old.get(key) != new.get(key)
    }


def _flatten(settings: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        # Models are compared in order, because the first is the champion.
        if isinstance(value, dict) and key != "predictions":
            flat |= {f"{key}.{inner}": item for inner, item in _flatten(value).items()}
        else:
            flat[key] = str(value) if isinstance(value, dict) else value
    return flat


def check_upstream(
    whole: Pipeline, chosen: Pipeline, parent: Run, settings: dict[str, Any]
) -> None:
    """Refuse to build on steps that were computed under other settings."""
    names = [node.name for node in chosen.nodes]
    upstream = whole.to_nodes(*names) - whole.from_nodes(*names)
    if changes := changed_settings(upstream.nodes, parent, settings):
        raise InputError(
            f"This partial run would build on run {parent.run_id}, but settings of earlier steps "
            f"have changed since ({'; '.join(changes.values())}). Make a whole run, or restore "
            f"them."
        )


def check_quote_settings(
    whole: Pipeline, refresh: Run, settings: dict[str, Any], typed: dict[str, Any]
) -> None:
    """Quotes follow the refresh, so a setting typed for them alone would be ignored. Refuse it."""
    asked = {key for key in _flatten(typed) if not key.startswith("book.reading.")}
    changes = changed_settings(whole.nodes, refresh, settings)
    if ignored := [line for key, line in changes.items() if key in asked]:
        raise InputError(
            f"Quotes keep the settings of refresh {refresh.run_id}, but --params gives others "
            f"({'; '.join(ignored)}). Make a refresh with those first."
        )


def left_to_do(
    whole: Pipeline, done: Pipeline, parent: Run | None, settings: dict[str, Any], new: set[str]
) -> Pipeline:
    """The steps that would otherwise be missing or stale, and all that follow from them.

    `new` names the entries that this run has saved with other contents than the parent's.
    """
    ran = set(done.nodes)
    stale = [
        node.name
        for node in whole.nodes
        if node not in ran
        and (
            parent is None
            or new.intersection(node.inputs)
            or changed_settings([node], parent, settings)
            or any(name not in parent for name in node.outputs)
        )
    ]
    return whole.from_nodes(*stale) if stale else Pipeline([])
