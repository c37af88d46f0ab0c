"""One complete run, and how to find it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from covermap.core.errors import InputError, suggest
from covermap.runs.formats import read_batches, read_entry
from covermap.runs.manifest import FORMAT_VERSION, finished_ids, manifest_path

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Run(Mapping[str, Any]):
    """A finished refresh or quote run. `run[name]` reads a catalog entry from disk."""

    data_dir: Path
    manifest: dict[str, Any]

    @property
    def run_id(self) -> str:
        return self.manifest["run_id"]

    @property
    def kind(self) -> str:
        """Either "refresh" or "quote"."""
        return self.manifest["kind"]

    @property
    def env(self) -> str:
        return self.manifest["env"]

    @property
    def book_name(self) -> str:
        """A refresh's book, as a sentence would name it."""
        if path := self.manifest["book_path"]:
            return f"the book {path}"
        return "the simulated book" if self["headline"]["simulated"] else "the catalog's raw_book"

    @property
    def sentences(self) -> list[str]:
        """The result in a few plain lines."""
        return self["headline"]["sentences"] if self.kind == "refresh" else self.manifest["result"]

    def path(self, name: str) -> Path:
        """The file that holds an entry."""
        if name not in self:
            raise KeyError(f"Run {self.run_id} has no entry {name!r}. {suggest(name, self)}")
        if name == "run_manifest":
            return manifest_path(self.data_dir, self.run_id)
        return self.data_dir / self.manifest["entries"][name]["path"]

    def is_intact(self, name: str) -> bool:
        """Whether the entry's file is still there, with the size that it was saved with."""
        path, entry = self.path(name), self.manifest["entries"].get(name)
        return not entry or (path.is_file() and path.stat().st_size == entry["bytes"])

    def intact_path(self, name: str) -> Path:
        """The entry's file, refused unless it is intact."""
        path = self.path(name)
        if not self.is_intact(name):
            raise InputError(
                f"The entry {name!r} of run {self.run_id} was removed or changed after the run: "
                f"{path}. Restore it, or make a new run."
            )
        return path

    def batches(self, name: str, columns: list[str] | None = None) -> Iterator["pd.DataFrame"]:
        """A table in pieces, for one that is larger than memory."""
        return read_batches(self.intact_path(name), columns)

    def __getitem__(self, name: str) -> Any:
        return read_entry(self.intact_path(name))

    def __contains__(self, name: object) -> bool:
        return name == "run_manifest" or name in self.manifest["entries"]

    def __iter__(self) -> Iterator[str]:
        return iter([*self.manifest["entries"], "run_manifest"])

    def __len__(self) -> int:
        return len(self.manifest["entries"]) + 1

    # A Mapping would compare runs by reading every entry of both.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __repr__(self) -> str:
        return f"<{self.kind} {self.run_id} of environment {self.env!r}, {len(self)} entries>"

    def _repr_html_(self) -> str:
        lines = "".join(f"<li>{escape(line)}</li>" for line in self.sentences)
        names = ", ".join(f"<code>{escape(name)}</code>" for name in self)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(repr(self)[1:-1])}</b>'
            f"<ul>{lines}</ul><details><summary>Entries</summary>{names}</details></div>"
        )

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)


def _open(data_dir: Path, run_id: str) -> Run:
    path = manifest_path(data_dir, run_id)
    try:
        manifest = read_entry(path)
    except ValueError as error:
        raise InputError(f"The manifest {path} is damaged. Restore or remove it.") from error
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"Run {run_id} is stored in format {manifest['format_version']}, and this covermap "
            f"reads up to format {FORMAT_VERSION}. Upgrade covermap."
        )
    return Run(data_dir, manifest)


def list_runs(
    data_dir: str | PathLike[str], *, kind: str | None = None, env: str | None = None
) -> Iterator[Run]:
    """The complete runs, newest first: all, or those of one kind or environment."""
    folder = Path(data_dir).expanduser().resolve()
    runs = (_open(folder, run_id) for run_id in finished_ids(folder))
    return (run for run in runs if kind in (None, run.kind) and env in (None, run.env))


def load_run(
    data_dir: str | PathLike[str] = "data",
    run_id: str | None = None,
    *,
    kind: str = "refresh",
    env: str | None = None,
) -> Run:
    """The complete run with this id; without one, the latest of this kind and environment."""
    folder = Path(data_dir).expanduser().resolve()
    if run_id is not None:
        if run_id not in finished_ids(folder):
            raise InputError(f"{folder} has no complete run {run_id!r}. See `covermap runs`.")
        return _open(folder, run_id)
    if latest := next(list_runs(folder, kind=kind, env=env), None):
        return latest
    if others := sorted({run.env for run in list_runs(folder, kind=kind)}):
        raise InputError(
            f"{folder} has no complete {kind} of the environment {env!r}, only of: "
            f"{', '.join(others)}. Name one of those, or make a whole run of {env!r} first."
        )
    remedy = " Make a whole run first, with no choice of pipelines." if kind == "refresh" else ""
    raise InputError(f"{folder} has no complete {kind} run.{remedy}")
