"""A run under way: what it builds on, where it saves, and how it comes to count."""

import filecmp
import platform
import shutil
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from kedro.io import CatalogProtocol
from kedro.pipeline import Pipeline

from covermap.book import fingerprint
from covermap.core.errors import InputError
from covermap.pipelines.quote.counts import COUNTED, describe_quotes
from covermap.project.lineage import check_upstream, left_to_do
from covermap.project.pinning import own_path, pin
from covermap.runs import Run, list_runs, load_run
from covermap.runs.formats import read_batches, read_entry
from covermap.runs.manifest import (
    FORMAT_VERSION,
    claim_id,
    describe_entry,
    manifest_path,
    started_at,
    write_manifest,
)

PACKAGES = ("covermap", "kedro", "kedro-datasets", "lightgbm", "numpy", "pandas", "pyarrow",
            "scikit-learn", "scipy")  # fmt: skip


class CurrentRun:
    """What refreshes and quote runs share. A subclass checks the run before it claims an id."""

    def __init__(
        self, catalog: CatalogProtocol, data_dir: Path, wanted_id: str, record: dict[str, Any]
    ) -> None:
        self.catalog, self.data_dir = catalog, data_dir
        self.run_id = claim_id(data_dir, wanted_id)
        self.saved: dict[str, Path] = {}
        self.record = {
            "format_version": FORMAT_VERSION,
            "run_id": self.run_id,
            "started": started_at(self.run_id).isoformat(timespec="seconds"),
            **record,
            "packages": {"python": platform.python_version(), **{p: version(p) for p in PACKAGES}},
        }

    def prepare(self, pipeline: Pipeline, earlier: Run | None) -> None:
        """Pin the pipeline's outputs to this run, and its other inputs to the earlier one."""
        for name in pipeline.inputs() - set(self.saved):
            if earlier is not None and name in earlier:
                pin(self.catalog[name], earlier.intact_path(name), None)
        for name in pipeline.all_outputs():
            self.saved[name] = own_path(self.catalog, name, self.data_dir, self.run_id)
            self.saved[name].unlink(missing_ok=True)  # a step that runs again replaces its output
            pin(self.catalog[name], self.saved[name], self.run_id)

    def follow_up(self) -> Pipeline:
        """The steps that must still run before this run is whole."""
        return Pipeline([])

    def finish(self) -> Run:
        raise NotImplementedError

    def commit(self, inherited: dict[str, Any], **facts: Any) -> Run:
        own = {name: describe_entry(self.data_dir, path) for name, path in self.saved.items()}
        entries = dict(sorted((inherited | own).items()))
        write_manifest(self.data_dir, {**self.record, **facts, "entries": entries})
        return load_run(self.data_dir, self.run_id)

    def discard_unless_complete(self) -> None:
        """Free the disk of a failed run's files. Its id stays claimed."""
        if not manifest_path(self.data_dir, self.run_id).exists():
            for path in self.saved.values():
                shutil.rmtree(path.parent, ignore_errors=True)


class Refresh(CurrentRun):
    """A whole run on a book, or a partial one that takes the rest from its parent."""

    def __init__(
        self,
        catalog: CatalogProtocol,
        data_dir: Path,
        wanted_id: str,
        env: str,
        book_path: str | None,
        settings: dict[str, Any],
        whole: Pipeline,
        chosen: Pipeline,
    ) -> None:
        self.whole, self.chosen, self.settings = whole, chosen, settings
        self.parent = _parent(catalog, data_dir, env, settings, whole, chosen)
        previous = _previous(data_dir, env, settings, self.parent)
        record = {
            "kind": "refresh",
            "env": env,
            "book_path": book_path,
            "parent": self.parent and self.parent.run_id,
            "previous": previous and previous.run_id,
            "settings": settings,
        }
        super().__init__(catalog, data_dir, wanted_id, record)
        catalog.save("provenance", self.record)
        catalog.save(
            "previous_headline",
            {**previous["headline"], "run_id": previous.run_id} if previous else {},
        )
        catalog.save(
            "previous_population", previous["population_profile"] if previous else pd.DataFrame()
        )
        self.prepare(chosen, self.parent)

    def follow_up(self) -> Pipeline:
        new = {name for name, path in self.saved.items() if not self._as_in_parent(name, path)}
        rest = left_to_do(self.whole, self.chosen, self.parent, self.settings, new)
        self.prepare(rest, self.parent)
        return rest

    def _as_in_parent(self, name: str, path: Path) -> bool:
        if self.parent is None or name not in self.parent:
            return False
        return filecmp.cmp(path, self.parent.intact_path(name), shallow=False)

    def finish(self) -> Run:
        inherited, paths = {}, dict(self.saved)
        if self.parent:
            for name in self.whole.all_outputs() - set(self.saved):
                paths[name] = self.parent.intact_path(name)
                inherited[name] = self.parent.manifest["entries"][name]
        return self.commit(inherited, book_fingerprint=read_entry(paths["book_fingerprint"]))


class QuoteRun(CurrentRun):
    """New policies under a finished refresh, with that refresh's settings."""

    def __init__(
        self,
        catalog: CatalogProtocol,
        wanted_id: str,
        refresh: Run,
        pipeline: Pipeline,
        file: str | None,
    ) -> None:
        record = {
            "kind": "quote",
            "env": refresh.env,
            "refresh": refresh.run_id,
            "quotes_path": file,
            "book_fingerprint": refresh.manifest["book_fingerprint"],
            "settings": refresh.manifest["settings"],
        }
        super().__init__(catalog, refresh.data_dir, wanted_id, record)
        self.refresh = refresh
        self.prepare(pipeline, refresh)

    def finish(self) -> Run:
        batches = read_batches(self.saved["quotes"], COUNTED)
        return self.commit({}, result=describe_quotes(batches, self.refresh))


def refresh_to_build_on(data_dir: Path, env: str, refresh_id: str | None) -> Run:
    run = load_run(data_dir, refresh_id, env=env)
    if run.kind != "refresh":
        raise InputError(f"refresh_id names the quote run {run.run_id}. Name a refresh.")
    return run


def _parent(
    catalog: CatalogProtocol,
    data_dir: Path,
    env: str,
    settings: dict[str, Any],
    whole: Pipeline,
    chosen: Pipeline,
) -> Run | None:
    """The run that a partial one builds on. One that starts from the book can do without."""
    starts_from_book = not chosen.inputs() & whole.all_outputs()
    is_whole = len(chosen.nodes) == len(whole.nodes)
    if is_whole or (starts_from_book and not any(list_runs(data_dir, kind="refresh", env=env))):
        return None
    parent = refresh_to_build_on(data_dir, env, settings["refresh_id"])
    check_upstream(whole, chosen, parent, settings)
    if fingerprint(catalog.load("raw_book")) == parent.manifest["book_fingerprint"]:
        return parent
    if starts_from_book:
        return None
    raise InputError(
        f"This partial run would build on run {parent.run_id}, but the book has changed since. "
        f"Make a whole run."
    )


def _previous(data_dir: Path, env: str, settings: dict[str, Any], parent: Run | None) -> Run | None:
    """The refresh to compare with. A partial run amends its parent, so it takes the parent's."""
    for run in list_runs(data_dir, kind="refresh", env=env):
        if parent and run.run_id != parent.manifest["previous"]:
            continue
        # Only the same target counts: the demo is no past of a real book.
        same_target = run.manifest["settings"]["book"]["target"] == settings["book"]["target"]
        if same_target and run.is_intact("headline") and run.is_intact("population_profile"):
            return run
    return None
