"""A run that applies a finished refresh to other policies, with that refresh's settings."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kedro.io import CatalogProtocol
from kedro.pipeline import Pipeline

from covermap.project.completion import lacking_entries
from covermap.project.current_run import CurrentRun
from covermap.project.environment import Environment
from covermap.project.inputs import book_path_in_use
from covermap.project.plans import named_refresh
from covermap.reading.files import fingerprint
from covermap.runs.finding import list_runs
from covermap.runs.formats import FITTED_SUFFIX, read_batches, read_entry
from covermap.runs.run import Run
from covermap.utils.errors import InputError
from covermap.wording.quotes import COUNTED, describe_quotes
from covermap.wording.totals import describe_totals

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Application:
    """A kind of run: the entry that it reads, the setting that names its file, and its result."""

    source: str
    path_setting: str
    describe: Callable[[dict[str, Path], Run, dict[str, Any]], list[str]]


def _describe_quotes(saved: dict[str, Path], refresh: Run, settings: dict[str, Any]) -> list[str]:
    name = f"{refresh.run_id}, of {refresh.book_name}"
    lines = describe_quotes(
        read_batches(saved["quotes"], COUNTED),
        refresh["headline"],
        name,
        settings["quote"]["as_at"],
    )
    return [*lines[:2], *describe_totals(read_entry(saved["totals"])), *lines[2:]]


def _describe_monitoring(
    saved: dict[str, Path], refresh: Run, settings: dict[str, Any]
) -> list[str]:
    return [
        *read_entry(saved["monitoring"])["sentences"],
        f"The refresh is {refresh.run_id}, of {refresh.book_name}.",
    ]


APPLICATIONS = {
    "quote": Application("new_policies", "quotes_path", _describe_quotes),
    "monitor": Application("outcomes", "outcomes_path", _describe_monitoring),
}


class AppliedRun(CurrentRun):
    def __init__(
        self, catalog: CatalogProtocol, kind: str, steps: Pipeline, refresh: Run, file: str | None
    ) -> None:
        self.application, self.steps, self.refresh = APPLICATIONS[kind], steps, refresh
        # Also the fitted objects that these steps do not read: quotes speak for what was reviewed.
        for name in refresh:
            if name in steps.inputs() or refresh.path(name).name.endswith(FITTED_SUFFIX):
                refresh.intact_path(name)
        own = {name: Environment.of(catalog).settings[name] for name in APPLICATIONS}
        record = {
            "kind": kind,
            "env": refresh.env,
            "refresh": refresh.run_id,
            self.application.path_setting: file,
            "book_fingerprint": refresh.manifest["book_fingerprint"],
            "settings": refresh.manifest["settings"] | own,
        }
        super().__init__(catalog, record)

    def begin(self, catalog: CatalogProtocol) -> None:
        self.pin(catalog, self.steps, self.refresh)
        for name, entry in lacking_entries(self.refresh).items():
            catalog[name].stand_in = entry

    def closing_facts(self) -> dict[str, Any]:
        return {
            "result": self.application.describe(self.saved, self.refresh, self.record["settings"])
        }


def refresh_to_apply(catalog: CatalogProtocol) -> Run:
    """The latest refresh of book_path. An environment's may have moved on; a typed one is meant."""
    environment = Environment.of(catalog)
    latest = named_refresh(environment)
    path = book_path_in_use(catalog)
    if path is None:
        return latest
    file = environment.locate(path)

    def runs() -> Iterable[Run]:
        if environment.parameters.refresh_id:
            return [latest]
        return list_runs(environment.data_dir, kind="refresh", env=environment.name)

    for run in runs():
        if (own := run.manifest["book_path"]) and environment.locate(own) == file:
            return run
    if "book_path" not in environment.typed:
        log.info("Note: refresh %s is of %s, not of %s.", latest.run_id, latest.book_name, path)
        return latest
    if file.exists():  # it may be a refreshed book under a new name
        contents = fingerprint(catalog.load("raw_book"))
        for run in runs():
            if run.manifest["book_fingerprint"] == contents:
                return run
    raise InputError(
        f"--params names the book {path}, but refresh {latest.run_id} is of {latest.book_name}. "
        f"Make a refresh of that book first, or leave book_path out."
    )
