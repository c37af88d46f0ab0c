"""One complete run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from covermap.runs.formats import read_batches, read_entry
from covermap.runs.manifest import checksum, manifest_path
from covermap.utils.errors import InputError, suggest

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Run(Mapping[str, Any]):
    """A finished run. `run[name]` reads a catalog entry from disk."""

    data_dir: Path
    manifest: dict[str, Any]

    @property
    def run_id(self) -> str:
        return self.manifest["run_id"]

    @property
    def kind(self) -> str:
        """A `refresh`, `quote` or `monitor` run, or the `steps` of an unfinished refresh."""
        return self.manifest["kind"]

    @property
    def env(self) -> str:
        return self.manifest["env"]

    @property
    def book_name(self) -> str:
        """A refresh's book, as a sentence would name it."""
        if path := self.manifest["book_path"]:
            return f"the book {path}"
        return (
            "the catalog's raw_book"
            if self.manifest["settings"]["book"]["target"]
            else "the simulated book"
        )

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
        """Whether the entry's file is still as it was saved: by its checksum, where it has one."""
        path = self.path(name)
        entry = self.manifest["entries"].get(name)
        if not entry:
            return True
        if not path.is_file() or path.stat().st_size != entry["bytes"]:
            return False
        return "sha256" not in entry or checksum(path) == entry["sha256"]

    def intact_path(self, name: str) -> Path:
        """The entry's file, refused unless it is intact."""
        path = self.path(name)
        if not self.is_intact(name):
            raise InputError(
                f"The entry {name!r} of run {self.run_id} was removed or changed after the run: "
                f"{path}. Restore it, or make a new run."
            )
        return path

    # Quoted, since `inspect.signature` evaluates annotations and pandas is not imported here.
    def batches(self, name: str, columns: list[str] | None = None) -> "Iterator[pd.DataFrame]":  # noqa: UP037
        """A table in pieces, for one that is larger than memory."""
        return read_batches(self.intact_path(name), columns)

    def __getitem__(self, name: str) -> Any:
        path = self.intact_path(name)
        try:
            return read_entry(path)
        except InputError:
            raise
        except (ValueError, OSError) as error:
            raise InputError(f"{path} is damaged. Restore it, or make a new run.") from error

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
        from covermap.report.answers import answers

        if self.kind == "refresh":
            shown = "".join(answer._repr_html_() for answer in answers(self).values())
            notes = self["headline"]["notes"]
        else:
            shown, notes = "", self.sentences
        lines = "".join(f"<li>{escape(line)}</li>" for line in notes)
        pack = "validation_pack" in self and f"Validation pack: {self.path('validation_pack')}"
        names = ", ".join(f"<code>{escape(name)}</code>" for name in self)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(repr(self)[1:-1])}</b>{shown}'
            f"<ul>{lines}</ul><p>{escape(pack or '')}</p>"
            f"<details><summary>Entries</summary>{names}</details></div>"
        )

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)
