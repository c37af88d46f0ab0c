"""The life of a run. It is in hooks, so that it holds however the session was made."""

import logging
import threading
import weakref
from typing import Any

from kedro.framework.hooks import hook_impl
from kedro.framework.project import pipelines
from kedro.io import CatalogProtocol, SharedMemoryDataCatalog
from kedro.pipeline import Node, Pipeline

from covermap.book.roles import columns_in_use
from covermap.pipelines import built_in_steps
from covermap.project.applied_run import APPLICATIONS, AppliedRun, refresh_to_apply
from covermap.project.compute import computing, join_cluster
from covermap.project.current_run import CurrentRun
from covermap.project.environment import Environment
from covermap.project.failures import gate, stopping_on_signals
from covermap.project.inputs import (
    book_path_in_use,
    check_book_named,
    check_method_names,
    import_methods,
    prepare_policies_source,
)
from covermap.project.kedro_private import replace_nodes
from covermap.project.lineage import check_applied_settings
from covermap.project.memory import release_freed_memory
from covermap.project.pinning import show_runs
from covermap.project.plans import plan_refresh
from covermap.project.progress import Progress, closing_lines
from covermap.project.refresh_run import RefreshRun
from covermap.project.sources import GIVEN_BOOK, BookDataset
from covermap.runs.finding import list_runs
from covermap.runs.run import Run
from covermap.utils.errors import InputError

log = logging.getLogger(__name__)


class RunHooks:
    """Every session in a process shares these, so each run is kept under its own catalog.

    A process of the ParallelRunner has hooks of its own, which know no run.
    """

    def __init__(self) -> None:
        self._runs: dict[int, CurrentRun] = {}

    @hook_impl
    def after_catalog_created(self, catalog: CatalogProtocol, save_version: str | None) -> None:
        environment = Environment.of(catalog)
        if isinstance(raw_book := catalog["raw_book"], BookDataset):
            parameters = environment.parameters
            raw_book.book, raw_book.seed = parameters.book, parameters.seed
            raw_book.frame = GIVEN_BOOK.get()
            raw_book.columns = columns_in_use(parameters.book, parameters.split) or None
        if save_version is None:  # a notebook or kedro-viz, and no run
            show_runs(catalog, _latest_runs(environment))

    @hook_impl
    def before_pipeline_run(
        self, run_params: dict[str, Any], pipeline: Pipeline, catalog: CatalogProtocol
    ) -> None:
        if run_params["load_versions"]:
            raise InputError(
                "--load-versions would mix runs. Name one with --params refresh_id=ID."
            )
        compute = Environment.of(catalog).parameters.compute
        if compute.dask_scheduler and isinstance(catalog, SharedMemoryDataCatalog):
            raise InputError("Use compute.dask_scheduler or the ParallelRunner, not both.")
        run = self._runs[id(catalog)] = _new_run(pipeline, catalog)
        run.record["kedro_run_id"] = run_params["run_id"]
        # Kedro calls no hook after Ctrl-C or a signal. Then the run ends with its catalog.
        ending = weakref.finalize(catalog, self._close, id(catalog))
        run.resources.callback(ending.detach)
        try:
            run.resources.enter_context(stopping_on_signals())
            run.begin(catalog)
            modules = run.record["settings"]["calibration"]["method_modules"]
            run.resources.enter_context(computing(compute, modules))
        except BaseException:
            ending()
            raise
        log.info("Run %s of the environment %r", run.run_id, run.environment.name)

    @hook_impl
    def before_node_run(self, node: Node, catalog: CatalogProtocol) -> None:
        run = self._runs.get(id(catalog))
        (run.progress if run else Progress()).begin(node.name)
        release_freed_memory()
        in_runner_thread = threading.current_thread() is not threading.main_thread()
        if run and in_runner_thread and run.environment.parameters.compute.dask_scheduler:
            join_cluster()

    @hook_impl
    def on_node_error(self, error: Exception, node: Node) -> None:
        error.add_note(f"It happened in the step {node.name}.")

    @hook_impl
    def on_pipeline_error(self, catalog: CatalogProtocol) -> None:
        self._close(id(catalog))

    @hook_impl
    def after_pipeline_run(self, catalog: CatalogProtocol) -> None:
        try:
            run = self._runs[id(catalog)].finish()
        finally:
            self._close(id(catalog))
        log.info("\n%s", "\n".join(closing_lines(run)))
        if Environment.of(catalog).parameters.fail_if_under_covered:
            gate(run)

    def _close(self, key: int) -> None:
        if run := self._runs.pop(key, None):
            run.close()


def _new_run(pipeline: Pipeline, catalog: CatalogProtocol) -> CurrentRun:
    environment = Environment.of(catalog)
    whole = pipelines["__default__"]
    kinds = [kind for kind in APPLICATIONS if set(pipelines[kind].nodes) & set(pipeline.nodes)]
    if kinds:
        return _applied_run(kinds[0], pipeline, catalog)
    check_book_named(catalog)
    import_methods(catalog, environment.parameters.calibration.method_modules)
    check_method_names(environment.parameters.calibration.methods)
    plan = plan_refresh(catalog, whole + pipeline, pipeline)
    if others := len(plan.steps.nodes) - len(pipeline.nodes):
        log.info("%d other steps run too, so that no result is stale", others)
        replace_nodes(pipeline, plan.steps)
    return RefreshRun(catalog, plan, book_path_in_use(catalog))


def _applied_run(kind: str, pipeline: Pipeline, catalog: CatalogProtocol) -> AppliedRun:
    asked, own = ({node.name for node in steps.nodes} for steps in (pipeline, pipelines[kind]))
    if asked & built_in_steps() != own & built_in_steps():
        raise InputError(f"{kind} is a run of its own. Run --pipelines {kind}, whole and alone.")
    environment = Environment.of(catalog)
    refresh = refresh_to_apply(catalog)
    check_applied_settings(
        pipelines["__default__"], refresh, environment.settings, environment.typed
    )
    import_methods(catalog, refresh.manifest["settings"]["calibration"]["method_modules"])
    application = APPLICATIONS[kind]
    file = prepare_policies_source(
        catalog, application.source, application.path_setting, refresh["book_schema"]
    )
    return AppliedRun(catalog, kind, pipeline, refresh, file)


def _latest_runs(environment: Environment) -> list[Run]:
    """The environment's latest run of each kind; where none is named and it has none, anyone's."""
    runs = list(list_runs(environment.data_dir, env=environment.name))
    if not runs and not environment.is_named:
        runs = list(list_runs(environment.data_dir))
    latest = {run.kind: run for run in reversed(runs)}
    main = "refresh" if "refresh" in latest else "steps"
    return [latest[kind] for kind in (main, *APPLICATIONS) if kind in latest]
