"""Which steps of an earlier run still stand under today's settings."""

from typing import Any

from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node

from covermap.core.errors import InputError
from covermap.runs import Run

_PARAMS = "params:"


def changed_settings(node: Node, parent: Run, settings: dict[str, Any]) -> list[str]:
    """How the node's settings differ from those of the parent run, each as "name: old -> new"."""
    names = [name.removeprefix(_PARAMS) for name in node.inputs if name.startswith(_PARAMS)]
    old, new = _flatten(parent.manifest["settings"]), _flatten(settings)
    return [
        f"{key}: {old.get(key)} -> {new.get(key)}"
        for key in old | new
        if any(f"{key}.".startswith(f"{name}.") for name in names) and old.get(key) != new.get(key)
    ]


def _flatten(settings: dict[str, Any]) -> dict[str, Any]:
    flat = {}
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
    changes = {line for node in upstream.nodes for line in changed_settings(node, parent, settings)}
    if changes:
        raise InputError(
            f"This partial run would build on run {parent.run_id}, but settings of earlier steps "
            f"have changed since ({'; '.join(sorted(changes))}). Make a whole run, or restore them."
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
            or changed_settings(node, parent, settings)
            or any(name not in parent for name in node.outputs)
        )
    ]
    return whole.from_nodes(*stale) if stale else Pipeline([])
