"""A run under way: where it saves, what it reads, and how it comes to count."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from kedro.io import CatalogProtocol
from kedro.pipeline import Pipeline

from covermap.pipelines import built_in_pipelines
from covermap.project.environment import Environment
from covermap.project.pinning import folder_of, pin_input, pin_output
from covermap.project.progress import Progress
from covermap.project.provenance import code_digest, package_versions
from covermap.runs.claims import Claim, remove_stopped_runs
from covermap.runs.finding import load_run
from covermap.runs.manifest import FORMAT_VERSION, describe_entry, started_at, write_manifest
from covermap.runs.run import Run
from covermap.utils.errors import InputError
from covermap.utils.storage import forget_listings


class CurrentRun:
    """What every kind of run shares. `close` must follow, whether it finished or not."""

    def __init__(self, catalog: CatalogProtocol, record: dict[str, Any]) -> None:
        self.environment = Environment.of(catalog)
        self.data_dir = self.environment.data_dir
        self.saved: dict[str, Path] = {}
        self.inherited: dict[str, Any] = {}
        self.progress = Progress()
        self.resources = ExitStack()
        remove_stopped_runs(self.data_dir)
        self.claim = Claim(self.data_dir)
        self.resources.callback(self.claim.release)
        self.run_id = self.claim.run_id
        self.record = {
            "format_version": FORMAT_VERSION,
            "run_id": self.run_id,
            "started": started_at(self.run_id).isoformat(timespec="seconds"),
            **record,
            "packages": package_versions(),
            "code": code_digest(),
        }

    def pin(self, catalog: CatalogProtocol, steps: Pipeline, earlier: Run | None) -> None:
        """Pin the steps' outputs to this run, and their other inputs to the earlier one."""
        for name in steps.inputs():
            if earlier is not None and name in earlier:
                pin_input(catalog, name, earlier)
        ours = Pipeline(list(built_in_pipelines().values())).all_outputs()
        for name in steps.all_outputs():
            if folder := folder_of(catalog, name):
                self.saved[name] = folder / self.run_id / folder.name
                pin_output(catalog, name, self.saved[name])
            elif name in ours:
                raise InputError(
                    f"The catalog entry {name!r} must be a file with `versioned: true` in "
                    f"data_dir, {self.data_dir}."
                )
        self.claim.announce(self.saved.values())
        self.progress = Progress(len(steps.nodes))

    def begin(self, catalog: CatalogProtocol) -> None:
        """Make the catalog ready for the steps."""
        raise NotImplementedError

    def closing_facts(self) -> dict[str, Any]:
        """What the manifest can record only once the steps have run."""
        raise NotImplementedError

    def finish(self) -> Run:
        forget_listings(self.data_dir)
        own = {name: describe_entry(self.data_dir, path) for name, path in self.saved.items()}
        entries = dict(sorted((self.inherited | own).items()))
        write_manifest(self.data_dir, {**self.record, **self.closing_facts(), "entries": entries})
        return load_run(self.data_dir, self.run_id)

    def close(self) -> None:
        self.resources.close()
