"""Find the complete runs in a data folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from covermap.runs.formats import read_entry
from covermap.runs.manifest import FORMAT_VERSION, REQUIRED_KEYS, manifest_path, started_ids
from covermap.runs.run import Run
from covermap.utils.errors import InputError
from covermap.utils.storage import Location, absolute, as_path


def open_runs(data_dir: Path) -> Iterator[Run | InputError]:
    """Each run that has a manifest, newest first; for one that cannot be opened, the error."""
    for run_id in started_ids(data_dir):
        if manifest_path(data_dir, run_id).exists():
            yield _open(data_dir, run_id)


def _open(data_dir: Path, run_id: str) -> Run | InputError:
    path = manifest_path(data_dir, run_id)
    damaged = f"The manifest {path} is damaged. Restore or remove it, or make a new run."
    try:
        manifest = read_entry(path)
    except (ValueError, OSError) as error:
        return InputError(f"{damaged} ({error})")
    if not isinstance(manifest, dict) or not isinstance(manifest.get("format_version"), int):
        return InputError(damaged)
    if manifest["format_version"] > FORMAT_VERSION:
        return InputError(
            f"Run {run_id} is stored in format {manifest['format_version']}, and this covermap "
            f"reads up to format {FORMAT_VERSION}. Upgrade covermap."
        )
    return Run(data_dir, manifest) if set(manifest) >= REQUIRED_KEYS else InputError(damaged)


def list_runs(
    data_dir: Location,
    *,
    kind: str | None = None,
    env: str | None = None,
    skip_damaged: bool = True,
) -> Iterator[Run]:
    """The complete runs, newest first: all, or those of one kind or environment.

    Unless `skip_damaged`, a manifest that cannot be read raises when its turn comes. Whoever wants
    the latest run must not be given an older one in its place.
    """
    for run in open_runs(absolute(as_path(data_dir))):
        if isinstance(run, InputError):
            if not skip_damaged:
                raise run
        elif kind in (None, run.kind) and env in (None, run.env):
            yield run


def load_run(
    data_dir: Location = "data",
    run_id: str | None = None,
    *,
    kind: str = "refresh",
    env: str | None = None,
    storage_options: dict[str, Any] | None = None,
) -> Run:
    """Open a complete run.

    Args:
        data_dir: The run's `data_dir`: a folder, or a URL such as s3://bucket/runs.
        run_id: The run's id, or the one that its caller gave to Kedro. By default, the latest.
        kind: `refresh`, `quote`, `monitor`, or `steps` for part of a refresh.
        env: The environment; by default, any.
        storage_options: For fsspec, where the environment's variables do not suffice.

    Returns:
        The run, which reads an entry when it is asked for: `run["ranking"]`.
    """
    folder = absolute(as_path(data_dir, storage_options))
    if run_id is not None:
        return _by_id(folder, run_id)
    if latest := next(list_runs(folder, kind=kind, env=env, skip_damaged=False), None):
        return latest
    if others := sorted({run.env for run in list_runs(folder, kind=kind)}):
        raise InputError(
            f"{folder} has no complete {kind} of the environment {env!r}, only of: "
            f"{', '.join(others)}. Name one of those, or make a whole run of {env!r} first."
        )
    remedy = " Make a whole run first, with no choice of pipelines." if kind == "refresh" else ""
    raise InputError(f"{folder} has no complete {kind} run.{remedy}")


def _by_id(folder: Path, run_id: str) -> Run:
    if run_id in started_ids(folder) and manifest_path(folder, run_id).exists():
        if isinstance(found := _open(folder, run_id), InputError):
            raise found
        return found
    for run in list_runs(folder):
        if run.manifest.get("kedro_run_id") == run_id:
            return run
    raise InputError(f"{folder} has no complete run {run_id!r}. See `covermap runs`.")
