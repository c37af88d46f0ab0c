"""Checks on what a run is given, made before any node runs."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from kedro.io import CatalogProtocol

from covermap.core.errors import InputError, check_choice
from covermap.intervals import METHODS
from covermap.project.config import ConfigLoader
from covermap.runs.datasets import FittedDataset
from covermap.runs.sources import BookDataset, NewPoliciesDataset


def check_book_named(raw_book: Any, config: ConfigLoader) -> str | None:
    """A book and its columns are named together or not at all: neither falls back on the demo.

    Gives the `book_path_in_use`.
    """
    book = config.parameters.book
    if config.given_paths.get("quotes_path"):
        raise InputError("A refresh does not read quotes_path. Add --pipelines quote.")
    _check_path_is_read(raw_book, "raw_book", "book_path", config)
    if isinstance(raw_book, BookDataset) and raw_book.filepath is None:
        if book.names_columns:
            raise InputError(
                "Columns are named, but no book. Set book_path in the environment's globals.yml."
            )
    elif book.target is None:
        raise InputError(
            "A book is named, but not its columns. Set book.target and book.features in the "
            "environment's parameters.yml; `covermap init` drafts them."
        )
    return book_path_in_use(raw_book, config)


def book_path_in_use(raw_book: Any, config: ConfigLoader) -> str | None:
    """book_path, unless a catalog entry reads something else."""
    path = config["globals"]["book_path"]
    is_read = isinstance(raw_book, BookDataset) or path in config["catalog"]["raw_book"].values()
    return path if is_read else None


def _check_path_is_read(dataset: Any, entry: str, setting: str, config: ConfigLoader) -> None:
    """Refuse a path from the command line that the user's own catalog entry would ignore."""
    asked = config.given_paths.get(setting)
    replaced = not isinstance(dataset, BookDataset | NewPoliciesDataset)
    if asked and replaced and config["globals"][setting] not in config["catalog"][entry].values():
        raise InputError(f"The catalog entry {entry} would be read, not {asked}. Drop either.")


def import_methods(catalog: CatalogProtocol, modules: list[str], project_path: Path) -> None:
    """Import the user's own methods, which may lie in the project's folder."""
    if modules and str(project_path) not in sys.path:
        sys.path.append(str(project_path))
    for module in modules:
        try:
            import_module(module)
        except ImportError as error:
            raise InputError(
                f"The module {module!r} of calibration.method_modules cannot be imported: {error}. "
                f"Install it, or put it in {project_path}."
            ) from error
    for name in catalog.keys():  # noqa: SIM118 - reading an entry reorders the catalog
        if isinstance(dataset := catalog[name], FittedDataset):
            dataset.modules = modules


def check_method_names(methods: list[str] | None) -> None:
    for method in methods or []:
        check_choice("method", method, METHODS)


def prepare_new_policies(dataset: Any, config: ConfigLoader) -> str | None:
    """Tell the dataset how to read. Gives quotes_path, unless a catalog entry has replaced it."""
    _check_path_is_read(dataset, "new_policies", "quotes_path", config)
    if not isinstance(dataset, NewPoliciesDataset):
        return None
    if dataset.filepath is None:
        raise InputError("Name the policies to quote: --params quotes_path=FILE.")
    dataset.reading = config.parameters.book.reading
    dataset.batch_rows = config.parameters.compute.quote_batch_rows
    return config["globals"]["quotes_path"]
