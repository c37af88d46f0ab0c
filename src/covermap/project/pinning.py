"""Tie a versioned dataset to one run's file. Left alone, each would load its own newest."""

from pathlib import Path, PurePosixPath
from typing import Any

from kedro.io import AbstractVersionedDataset, CatalogProtocol, Version

from covermap.core.errors import InputError
from covermap.runs import Run

NO_RUN = "no-complete-run"


def pin(dataset: Any, path: Path, save_version: str | None) -> None:
    """Make the dataset load this file, laid out as NAME/VERSION/NAME.

    Kedro has no public way to do this once the catalog exists.
    """
    dataset._filepath = PurePosixPath(path.parent.parent.as_posix())
    dataset._version = Version(path.parent.name, save_version)


def own_path(catalog: CatalogProtocol, name: str, data_dir: Path, run_id: str) -> Path:
    """Where this run saves an entry."""
    dataset = catalog.get(name)
    if not (isinstance(dataset, AbstractVersionedDataset) and dataset._version):
        raise InputError(f"The catalog entry {name!r} must be a file with `versioned: true`.")
    folder = Path(dataset._filepath)
    if not folder.resolve().is_relative_to(data_dir):
        raise InputError(f"The catalog entry {name!r} must lie in data_dir, {data_dir}.")
    return data_dir / folder.resolve().relative_to(data_dir) / run_id / folder.name


def show_runs(catalog: CatalogProtocol, names: set[str], runs: list[Run]) -> None:
    """Let a notebook's or kedro-viz's catalog read these runs, and no other run's files."""
    for name in names:
        dataset = catalog.get(name)
        if isinstance(dataset, AbstractVersionedDataset):
            nowhere = Path(dataset._filepath) / NO_RUN / name
            pin(dataset, next((run.path(name) for run in runs if name in run), nowhere), None)
