"""Checks on what a run is given, made before any node runs."""

import sys
from importlib import import_module

from kedro.io import CatalogProtocol

from covermap.book.schema import BookSchema
from covermap.intervals import METHODS
from covermap.project.datasets import EntryDataset
from covermap.project.environment import Environment
from covermap.project.sources import BookDataset, PoliciesDataset
from covermap.utils.errors import InputError, check_choice


def check_book_named(catalog: CatalogProtocol) -> None:
    """A book and its columns are named together or not at all: neither falls back on the demo."""
    environment = Environment.of(catalog)
    raw_book = catalog["raw_book"]
    book = environment.parameters.book
    for setting, pipeline in (("quotes_path", "quote"), ("outcomes_path", "monitor")):
        if environment.typed.get(setting):
            raise InputError(f"A refresh does not read {setting}. Add --pipelines {pipeline}.")
    _check_path_is_read(catalog, "raw_book", "book_path")
    if isinstance(raw_book, BookDataset) and raw_book.filepath is None and raw_book.frame is None:
        if book.names_columns:
            raise InputError(
                "Columns are named, but no book. Set book_path in the environment's globals.yml."
            )
    elif book.target is None:
        raise InputError(
            "A book is named, but not its columns. Set book.target and book.features in the "
            "environment's parameters.yml; `covermap init` drafts them."
        )


def book_path_in_use(catalog: CatalogProtocol) -> str | None:
    """book_path, unless a catalog entry reads something else."""
    environment = Environment.of(catalog)
    path = environment.paths.book_path
    return path if path in environment.entries["raw_book"].values() else None


def _check_path_is_read(catalog: CatalogProtocol, entry: str, setting: str) -> None:
    """Refuse a path from the command line that the user's own catalog entry would ignore."""
    environment = Environment.of(catalog)
    path = getattr(environment.paths, setting)
    if environment.typed.get(setting) and path not in environment.entries[entry].values():
        raise InputError(f"The catalog entry {entry} would be read, not {path}. Drop either.")


def import_methods(catalog: CatalogProtocol, modules: list[str]) -> None:
    """Import the user's own methods, which may lie in the project's folder."""
    if not modules:
        return
    project_path = Environment.of(catalog).project_path
    if str(project_path) not in sys.path:
        sys.path.append(str(project_path))
    for module in modules:
        try:
            import_module(module)
        except ImportError as error:
            raise InputError(
                f"The module {module!r} of calibration.method_modules cannot be imported: {error}. "
                f"Install it, or put it in {project_path}."
            ) from error
    for name, entry in Environment.of(catalog).entries.items():
        if entry.get("versioned") and isinstance(dataset := catalog[name], EntryDataset):
            dataset.modules = modules


def check_method_names(methods: list[str] | None) -> None:
    for method in methods or []:
        check_choice("method", method, METHODS)


def prepare_policies_source(
    catalog: CatalogProtocol, entry: str, setting: str, schema: BookSchema
) -> str | None:
    """Tell the dataset how to read. Gives the path, unless a catalog entry has replaced it."""
    _check_path_is_read(catalog, entry, setting)
    environment, dataset = Environment.of(catalog), catalog[entry]
    if not isinstance(dataset, PoliciesDataset):
        return None
    if dataset.filepath is None:
        raise InputError(f"Name the file of policies: --params {setting}=FILE.")
    dataset.book = environment.parameters.book
    dataset.columns = [*schema.types, *filter(None, [schema.id])]
    dataset.batch_rows = environment.parameters.compute.quote_batch_rows
    return getattr(environment.paths, setting)
