"""Which steps of an earlier run still stand under today's settings."""

from typing import Any

from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node

from covermap.runs import Run
from covermap.utils.errors import InputError
from covermap.utils.settings import flatten

_PARAMS = "params:"


def changed_settings(nodes: list[Node], parent: Run, settings: dict[str, Any]) -> dict[str, str]:
    """The nodes' settings that differ from the parent run's, each with "name: old -> new"."""
    inputs = (name for node in nodes for name in node.inputs if name.startswith(_PARAMS))
    used = tuple(f"{name.removeprefix(_PARAMS)}." for name in inputs)
    old = flatten(parent.manifest["settings"])
    new = flatten(settings)
    return {
        key: f"{key}: {old.get(key)} -> {new.get(key)}"
        for key in old | new
        if f"{key}.".startswith(used) and old.get(key) != new.get(key)
    }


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


def check_applied_settings(
    whole: Pipeline, refresh: Run, settings: dict[str, Any], typed: dict[str, Any]
) -> None:
    """A quote or monitor run follows its refresh, so a typed setting would be ignored."""
    asked = {key for key in flatten(typed) if not key.startswith("book.reading.")}
    changes = changed_settings(whole.nodes, refresh, settings)
    if ignored := [line for key, line in changes.items() if key in asked]:
        raise InputError(
            f"This run keeps the settings of refresh {refresh.run_id}, but --params gives others "
            f"({'; '.join(ignored)}). Make a refresh with those first."
        )
