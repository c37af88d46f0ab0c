"""The life of a run. It is in hooks, so that it holds however the session was made."""

import logging
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from kedro.framework.hooks import hook_impl
from kedro.framework.project import pipelines
from kedro.io import CatalogProtocol, SharedMemoryDataCatalog
from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node
from kedro.runner import SequentialRunner

from covermap.core.errors import InputError
from covermap.project.compute import computing, join_cluster
from covermap.project.config import DEFAULT_ENV
from covermap.project.current_run import CurrentRun, QuoteRun, Refresh
from covermap.project.failures import gate
from covermap.project.inputs import (
    check_book_named,
    check_method_names,
    import_methods,
    prepare_new_policies,
)
from covermap.project.lineage import check_quote_settings
from covermap.project.pinning import show_runs
from covermap.project.progress import Progress, closing_lines
from covermap.project.quoted_book import refresh_to_quote_from
from covermap.runs import list_runs
from covermap.runs.sources import BookDataset

log = logging.getLogger(__name__)


class RunHooks:
    """Each process of the ParallelRunner has its own, and calls only the hooks on nodes."""

    run: CurrentRun

    def __init__(self) -> None:
        self.progress, self.on_cluster = Progress(), False

    @hook_impl
    def after_context_created(self, context: Any) -> None:
        self.context, self.parameters = context, context.config_loader.parameters
        self.settings = self.parameters.model_dump(mode="json")
        self.project_path: Path = context.project_path
        self.env = context.env or DEFAULT_ENV
        data_dir = context.config_loader["globals"]["data_dir"]
        if "://" in data_dir:
            raise InputError("data_dir must be a folder on a local or mounted disk.")
        self.data_dir = (self.project_path / data_dir).resolve()

    @hook_impl
    def after_catalog_created(self, catalog: CatalogProtocol, save_version: str | None) -> None:
        if isinstance(book := catalog["raw_book"], BookDataset):
            book.book, book.seed = self.parameters.book, self.parameters.seed
        if save_version is None:  # a notebook or kedro-viz, and no run
            self._show_latest(catalog)

    @hook_impl
    def before_pipeline_run(
        self, run_params: dict[str, Any], pipeline: Pipeline, catalog: CatalogProtocol
    ) -> None:
        if run_params["load_versions"]:
            raise InputError(
                "--load-versions would mix runs. Name one with --params refresh_id=ID."
            )
        self.on_cluster = bool(self.parameters.compute.dask_scheduler)
        if self.on_cluster and isinstance(catalog, SharedMemoryDataCatalog):
            raise InputError("Use compute.dask_scheduler or the ParallelRunner, not both.")
        quoting = "quotes" in pipeline.all_outputs()
        with ExitStack() as stack:
            begin = self._begin_quotes if quoting else self._begin_refresh
            self.run = begin(run_params["run_id"], pipeline, catalog)
            stack.callback(self.run.discard_unless_complete)
            modules = self.run.record["settings"]["calibration"]["method_modules"]
            stack.enter_context(computing(self.parameters.compute, modules))
            self.ending = stack.pop_all()
        log.info("Run %s of the environment %r", self.run.run_id, self.env)
        self.progress = Progress(len(pipeline.nodes))

    @hook_impl
    def before_node_run(self, node: Node) -> None:
        self.progress.begin(node.name)
        in_runner_thread = threading.current_thread() is not threading.main_thread()
        if in_runner_thread and self.on_cluster:
            join_cluster()

    @hook_impl
    def on_node_error(self, error: Exception, node: Node) -> None:
        error.add_note(f"It happened in the step {node.name}.")

    @hook_impl
    def on_pipeline_error(self) -> None:
        self.ending.close()

    @hook_impl
    def after_pipeline_run(self, catalog: CatalogProtocol) -> None:
        with self.ending:
            if (rest := self.run.follow_up()).nodes:
                log.info("Bringing the other steps up to date, so that the run is whole")
                self.progress = Progress(len(rest.nodes))
                SequentialRunner().run(rest, catalog, self.context._hook_manager, self.run.run_id)
            run = self.run.finish()
        log.info("\n%s", "\n".join(closing_lines(run)))
        if self.parameters.fail_if_under_covered and run.kind == "refresh":
            gate(run["headline"])

    def _begin_refresh(self, run_id: str, pipeline: Pipeline, catalog: CatalogProtocol) -> Refresh:
        file = check_book_named(catalog["raw_book"], self.context.config_loader)
        import_methods(catalog, self.parameters.calibration.method_modules, self.project_path)
        check_method_names(self.parameters.calibration.methods)
        whole = pipelines["__default__"]
        return Refresh(
            catalog, self.data_dir, run_id, self.env, file, self.settings, whole, pipeline
        )

    def _begin_quotes(self, run_id: str, pipeline: Pipeline, catalog: CatalogProtocol) -> QuoteRun:
        if len(pipeline.nodes) > len(pipelines["quote"].nodes):
            raise InputError("Quotes are a run of their own. Run --pipelines quote alone.")
        config = self.context.config_loader
        refresh = refresh_to_quote_from(catalog, config, self.project_path, self.data_dir, self.env)
        stored, typed = refresh.manifest["settings"], config.runtime_params
        check_quote_settings(pipelines["__default__"], refresh, self.settings, typed)
        import_methods(catalog, stored["calibration"]["method_modules"], self.project_path)
        file = prepare_new_policies(catalog["new_policies"], config)
        return QuoteRun(catalog, run_id, refresh, pipeline, file)

    def _show_latest(self, catalog: CatalogProtocol) -> None:
        """Show the environment's latest runs; where none is named and it has none, anyone's."""
        runs = list(list_runs(self.data_dir, env=self.env))
        if not runs and self.context.env is None:
            runs = list(list_runs(self.data_dir))
        latest = {run.kind: run for run in reversed(runs)}
        names = pipelines["__default__"].all_outputs() | {"quotes", "run_manifest"}
        show_runs(catalog, names, [latest[kind] for kind in ("refresh", "quote") if kind in latest])
