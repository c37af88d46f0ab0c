"""Tie each entry to one run's file. Left alone, Kedro's datasets would each load their newest."""

from pathlib import Path

from kedro.io import CatalogProtocol

from covermap.project.datasets import EntryDataset
from covermap.project.environment import Environment
from covermap.project.kedro_private import is_versioned, pin_version
from covermap.runs.run import Run

NO_RUN = "no-complete-run"


def folder_of(catalog: CatalogProtocol, name: str) -> Path | None:
    """The folder of an entry's versions, or None for an entry that is no part of a stored run.

    A node of the user's may keep its output in memory, or save it wherever it likes.
    """
    environment = Environment.of(catalog)
    entry = environment.entries.get(name, {})
    data_dir = environment.data_dir
    if not is_versioned(catalog.get(name)) or "filepath" not in entry:
        return None
    folder = environment.locate(entry["filepath"])
    return folder if folder.is_relative_to(data_dir) else None


def pin_output(catalog: CatalogProtocol, name: str, file: Path) -> None:
    if isinstance(dataset := catalog[name], EntryDataset):
        dataset.file = file
    else:
        pin_version(dataset, file, file.parent.name)


def pin_input(catalog: CatalogProtocol, name: str, run: Run) -> None:
    if isinstance(dataset := catalog[name], EntryDataset):
        dataset.source, dataset.is_pinned = (run, name), True
    else:
        pin_version(dataset, run.intact_path(name), None)


def show_runs(catalog: CatalogProtocol, runs: list[Run]) -> None:
    """Let a notebook's or kedro-viz's catalog read these runs, and no other run's files."""
    for name, entry in Environment.of(catalog).entries.items():
        if not entry.get("versioned") or (folder := folder_of(catalog, name)) is None:
            continue
        if run := next((run for run in runs if name in run), None):
            pin_input(catalog, name, run)
        elif isinstance(dataset := catalog[name], EntryDataset):
            dataset.is_pinned = True
        else:
            pin_version(catalog[name], folder / NO_RUN / folder.name, None)
