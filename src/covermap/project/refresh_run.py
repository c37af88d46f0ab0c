"""A run on a book: a whole refresh, a partial run on one, or some steps towards one."""

import logging
from typing import Any

import pandas as pd
from kedro.io import CatalogProtocol
from kedro.pipeline import Pipeline

from covermap.book.experience import claims_experience
from covermap.book.table import rows_of
from covermap.pipelines import REFRESH, built_in_pipelines
from covermap.project.current_run import CurrentRun
from covermap.project.environment import Environment
from covermap.project.plans import Plan
from covermap.runs.finding import list_runs
from covermap.runs.formats import read_entry
from covermap.runs.run import Run
from covermap.utils.errors import InputError

log = logging.getLogger(__name__)


class RefreshRun(CurrentRun):
    def __init__(self, catalog: CatalogProtocol, plan: Plan, book_path: str | None) -> None:
        environment, self.plan = Environment.of(catalog), plan
        inherited = {}
        for name in sorted(plan.inherited):
            assert plan.parent is not None
            plan.parent.intact_path(name)
            inherited[name] = plan.parent.manifest["entries"][name]
        needed = Pipeline([built_in_pipelines()[name] for name in REFRESH]).all_outputs()
        is_whole = needed <= plan.inherited | plan.steps.all_outputs()
        self.previous = _previous(environment, plan.parent)
        record = {
            "kind": "refresh" if is_whole else "steps",
            "env": environment.name,
            "book_path": book_path,
            "parent": plan.parent and plan.parent.run_id,
            "previous": self.previous and self.previous.run_id,
            "settings": environment.settings,
        }
        super().__init__(catalog, record)
        self.inherited = inherited

    def begin(self, catalog: CatalogProtocol) -> None:
        previous = self.previous
        catalog.save("provenance", self.record)
        catalog.save("previous_headline", _to_compare(previous) if previous else {})
        catalog.save(
            "previous_population", previous["population_profile"] if previous else pd.DataFrame()
        )
        self.pin(catalog, self.plan.steps, self.plan.parent)

    def closing_facts(self) -> dict[str, Any]:
        if "book_fingerprint" in self.saved:
            facts = {"book_fingerprint": read_entry(self.saved["book_fingerprint"])}
        else:
            parent = self.plan.parent
            facts = {"book_fingerprint": parent and parent.manifest["book_fingerprint"]}
        if self.record["kind"] == "refresh":
            return facts
        found = (self.saved[name] for name in ("book_notes", "split_notes") if name in self.saved)
        notes = [f"Note: {note}" for file in found for note in read_entry(file)]
        book = Run(self.data_dir, self.record).book_name
        done = f"The steps that were asked for have run on {book}. They are no whole refresh."
        return facts | {"result": [*notes, done]}


def _previous(environment: Environment, parent: Run | None) -> Run | None:
    """The refresh to compare with. A partial run amends its parent, so it takes the parent's."""
    target = environment.parameters.book.target
    for run in list_runs(environment.data_dir, kind="refresh", env=environment.name):
        if parent and run.run_id != parent.manifest["previous"]:
            continue
        # Only the same target counts: the demo is no past of a real book.
        if run.manifest["settings"]["book"]["target"] != target:
            continue
        try:
            _to_compare(run), run["population_profile"]
        except InputError as error:
            log.info("Note: refresh %s is not compared with. %s", run.run_id, error)
        else:
            return run
    return None


def _to_compare(run: Run) -> dict[str, Any]:
    """Its headline, with its manifest and the rules of its under-covered segments."""
    headline = run["headline"]
    if "experience" not in headline:  # format 1
        headline["experience"] = claims_experience(rows_of(run["prepared_book"]), headline["kind"])
    rules = run["coverage_models"][headline["method"]].rules if headline["segments"] else []
    return headline | {"run_id": run.run_id, "manifest": run.manifest, "rules": rules}
