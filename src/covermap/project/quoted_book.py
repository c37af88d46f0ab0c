"""Which refresh quotes follow, where one environment has refreshes of several books."""

import logging
from pathlib import Path

from kedro.io import CatalogProtocol

from covermap.book import fingerprint
from covermap.core.errors import InputError
from covermap.project.config import ConfigLoader
from covermap.project.current_run import refresh_to_build_on
from covermap.project.inputs import book_path_in_use
from covermap.runs import Run, list_runs

log = logging.getLogger(__name__)


def refresh_to_quote_from(
    catalog: CatalogProtocol, config: ConfigLoader, project: Path, data_dir: Path, env: str
) -> Run:
    """The latest refresh of book_path. An environment's may have moved on; a typed one is meant."""
    refresh_id = config.parameters.refresh_id
    latest = refresh_to_build_on(data_dir, env, refresh_id)
    path = book_path_in_use(catalog["raw_book"], config)
    if path is None:
        return latest
    file = (project / path).resolve()
    runs = [latest] if refresh_id else list(list_runs(data_dir, kind="refresh", env=env))
    for run in runs:
        if (own := run.manifest["book_path"]) and (project / own).resolve() == file:
            return run
    if not config.given_paths.get("book_path"):
        log.info("Note: refresh %s is of %s, not of %s.", latest.run_id, latest.book_name, path)
        return latest
    if file.exists():  # it may be a refreshed book under a new name
        contents = fingerprint(catalog.load("raw_book"))
        for run in runs:
            if run.manifest["book_fingerprint"] == contents:
                return run
    raise InputError(
        f"--params names the book {path}, but refresh {latest.run_id} is of {latest.book_name}. "
        f"Make a refresh of that book first, or leave book_path out."
    )
