"""The datasets of a run's entries, on a disk or on object storage.

They differ only in what kedro-viz may show of them: a built site embeds every preview.
"""

import base64
import json
import math
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import Any, NewType

import pandas as pd
from kedro.io import AbstractVersionedDataset, DatasetError, Version

from covermap.project.kedro_private import version_asked_of
from covermap.runs.finding import list_runs, load_run
from covermap.runs.formats import plain, read_entry, write_entry
from covermap.runs.run import Run
from covermap.utils.display import MIN_SHOWN
from covermap.utils.storage import as_path, is_remote

# kedro-viz goes by these names.
ImagePreview = NewType("ImagePreview", str)
JSONPreview = NewType("JSONPreview", str)
TablePreview = NewType("TablePreview", dict[str, Any])
PREVIEW_ROWS = 200  # every summary that does not go level by level is shown whole
PREVIEW_DIGITS = 4


class EntryDataset(AbstractVersionedDataset[Any, Any]):
    """One file for each run, as NAME/RUN_ID/NAME, in the format of its suffix. No preview.

    Attributes:
        source: The earlier run, and the name in it, that loading reads and checks.
        file: Where the run under way saves the entry, and then loads it.
        stand_in: What loading gives where that run is too old to hold the entry.
        is_pinned: Whether the hooks have chosen the source, or found that there is none.
        modules: The user's own methods, which a worker of the ParallelRunner starts without.
    """

    def __init__(
        self,
        *,
        filepath: str,
        version: Version | None = None,
        credentials: dict[str, Any] | None = None,
        metadata: Any = None,
    ) -> None:
        super().__init__(PurePosixPath(filepath), version)
        self.folder = as_path(filepath, credentials)
        self.metadata = metadata
        self.source: tuple[Run, str] | None = None
        self.file: Path | None = None
        self.modules: Iterable[str] = ()
        self.stand_in: Any = None
        self.is_pinned = False
        self._held: dict[str | None, Any] = {}

    def resolve_load_version(self) -> str | None:
        path = self.file or (self.source and self.source[0].path(self.source[1]))
        return path.parent.name if path else None

    def resolve_save_version(self) -> str | None:
        return self.resolve_load_version()

    def load(self) -> Any:
        """The file is read once, and held until Kedro releases the entry after its last use."""
        asked = version_asked_of(self)
        if asked not in self._held:
            for module in self.modules:
                import_module(module)
            self._held = {asked: self._read(asked)}
        data = self._held[asked]
        # pandas copies on write, so no caller can change the held table.
        return data.copy(deep=False) if isinstance(data, pd.DataFrame) else data

    def _read(self, run_id: str | None) -> Any:
        if self.file and not run_id:
            return read_entry(self.file)
        if self.stand_in is not None:
            return self.stand_in
        if source := self._find(run_id):
            run, name = source
            return run[name]
        raise DatasetError(f"No complete run holds {self.folder.name}. Make a run first.")

    def _find(self, run_id: str | None) -> tuple[Run, str] | None:
        """The pinned run. For a version by name, or where no hooks ran, the run is looked up."""
        if self.is_pinned and not run_id:
            return self.source
        data_dir = self.folder.parent.parent
        for run in [load_run(data_dir, run_id)] if run_id else list_runs(data_dir):
            for name in run:
                if run.path(name).name == self.folder.name and (run_id or run.kind != "steps"):
                    return run, name
        return None

    def save(self, data: Any) -> None:
        if self.file is None:
            raise DatasetError(f"Only a run saves {self.folder.name}, so that runs stay whole.")
        self._held = {}
        if not is_remote(self.file):
            self.file.parent.mkdir(parents=True, exist_ok=True)
        write_entry(self.file, data)

    def release(self) -> None:
        self._held = {}

    def _exists(self) -> bool:
        return self.file.exists() if self.file else self._find(None) is not None

    def _describe(self) -> dict[str, Any]:
        return {"filepath": str(self.folder), "version": self.resolve_load_version()}


class PolicyRowsDataset(EntryDataset):
    """Parquet with rows of single policies, which is never previewed."""


class TableDataset(EntryDataset):
    """Parquet with a summary."""

    def preview(self, nrows: int = PREVIEW_ROWS) -> TablePreview:
        """The first rows, rounded, without groups so small that they describe single policies."""
        table = self.load()
        if "n" in table:
            table = table[table["n"] >= MIN_SHOWN]
        rows = [[_cell(value) for value in row] for row in table.head(nrows).to_numpy(object)]
        return TablePreview({"index": [*range(len(rows))], "columns": [*table], "data": rows})


def _cell(value: Any) -> Any:
    """A value that strict JSON can hold."""
    if pd.isna(value):
        return None
    if isinstance(value, float):
        digits = max(PREVIEW_DIGITS, len(f"{abs(value):.0f}"))
        return float(f"{value:.{digits}g}") if math.isfinite(value) else str(value)
    return str(value.date()) if isinstance(value, pd.Timestamp) else plain(value)


class JSONDataset(EntryDataset):
    """JSON with a summary."""

    def preview(self) -> JSONPreview:
        return JSONPreview(json.dumps(self.load()))


class ImageDataset(EntryDataset):
    """The bytes of a PNG."""

    def preview(self) -> ImagePreview:
        return ImagePreview(base64.b64encode(self.load()).decode())
