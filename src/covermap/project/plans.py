"""What a choice of steps builds on, and which other steps must run with it."""

from dataclasses import dataclass

from kedro.io import CatalogProtocol
from kedro.pipeline import Node, Pipeline

from covermap.pipelines import built_in_steps
from covermap.project.environment import Environment
from covermap.project.lineage import changed_settings, check_upstream
from covermap.project.pinning import folder_of
from covermap.project.provenance import is_todays_work, package_versions
from covermap.reading.files import fingerprint
from covermap.runs.finding import list_runs, load_run
from covermap.runs.run import Run
from covermap.utils.errors import InputError


@dataclass(frozen=True)
class Plan:
    """The steps to run, and the entries that are taken from the parent run as they stand."""

    steps: Pipeline
    parent: Run | None = None
    inherited: frozenset[str] = frozenset()


def plan_refresh(catalog: CatalogProtocol, whole: Pipeline, chosen: Pipeline) -> Plan:
    """On a refresh, a partial run ends whole. With none to build on, it does just what was asked.

    The same inputs and settings give the same outputs, so it is known beforehand which of the
    parent's entries are stale.
    """
    stored = {name for name in whole.all_outputs() if folder_of(catalog, name)}
    chosen = _with_unstored_inputs(whole, chosen, stored)
    parent = None if set(whole.nodes) <= set(chosen.nodes) else _parent(catalog, whole, chosen)
    if parent is None:
        return Plan(chosen)
    environment = Environment.of(catalog)
    changed = [
        node.name
        for node in whole.nodes
        if changed_settings([node], parent, environment.settings)
        or (node in chosen.nodes and _may_differ(node, parent, environment))
        or (parent.kind == "refresh" and any(n in stored and n not in parent for n in node.outputs))
    ]
    stale = whole.from_nodes(*changed) if changed else Pipeline([])
    if parent.kind == "refresh":
        steps = _with_unstored_inputs(whole, chosen + stale, stored)
    else:
        names = [node.name for node in chosen.nodes]
        steps = chosen + (stale & whole.to_nodes(*names))
    inherited = (stored & set(parent)) - stale.all_outputs() - steps.all_outputs()
    if lacking := (steps.inputs() & stored) - inherited:
        raise InputError(
            f"These steps need {min(lacking)!r}, which no earlier run of this book has made. "
            f"Make a whole run first."
        )
    return Plan(steps, parent, frozenset(inherited))


def _with_unstored_inputs(whole: Pipeline, steps: Pipeline, stored: set[str]) -> Pipeline:
    """An output that was kept in memory must be made again."""
    while needed := (steps.inputs() & whole.all_outputs()) - stored:
        steps += whole.only_nodes_with_outputs(*needed)
    return steps


def _may_differ(node: Node, parent: Run, environment: Environment) -> bool:
    """The user's own code, and other packages, may have changed since the parent ran."""
    return (
        bool(environment.parameters.calibration.method_modules)
        or node.name not in built_in_steps()
        or parent.manifest["packages"] != package_versions()
    )


def _parent(catalog: CatalogProtocol, whole: Pipeline, chosen: Pipeline) -> Run | None:
    """The run that a partial one builds on. One that starts from the book can do without."""
    environment = Environment.of(catalog)
    starts_from_book = not chosen.inputs() & whole.all_outputs()
    candidates = _candidates(environment, skip_damaged=starts_from_book)
    if not candidates and starts_from_book:
        return None
    if not candidates:
        load_run(environment.data_dir, env=environment.name)  # it says what is missing
    book = fingerprint(catalog.load("raw_book"))
    for run in candidates:
        if is_todays_work(run) and run.manifest["book_fingerprint"] == book:
            check_upstream(whole, chosen, run, environment.settings)
            return run
    if starts_from_book:
        return None
    latest = candidates[0]
    why = "another version of covermap made that"
    if is_todays_work(latest):
        check_upstream(whole, chosen, latest, environment.settings)
        why = "the book has changed since"
    raise InputError(
        f"This partial run would build on run {latest.run_id}, but {why}. Make a whole run."
    )


def _candidates(environment: Environment, skip_damaged: bool) -> list[Run]:
    """The latest refresh, and then the latest steps towards a newer one."""
    if environment.parameters.refresh_id:
        return [named_refresh(environment)]
    steps: list[Run] = []
    for run in list_runs(environment.data_dir, env=environment.name, skip_damaged=skip_damaged):
        if run.kind == "refresh":
            return [run, *steps[:1]]
        if run.kind == "steps":
            steps.append(run)
    return steps[:1]


def named_refresh(environment: Environment) -> Run:
    """The refresh that refresh_id names, or else the environment's latest."""
    run = load_run(environment.data_dir, environment.parameters.refresh_id, env=environment.name)
    if run.kind != "refresh":
        raise InputError(f"refresh_id names the {run.kind} run {run.run_id}. Name a refresh.")
    return run
