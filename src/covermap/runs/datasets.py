"""The dataset types that kedro-datasets lacks. Its own serve for summary tables, JSON and text."""

import base64
import json
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import Any, NewType

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from kedro.io import AbstractVersionedDataset, Version

from covermap.core.state import to_state
from covermap.runs.formats import read_entry

ImagePreview = NewType("ImagePreview", str)  # kedro-viz goes by the name


class BytesDataset(AbstractVersionedDataset[Any, Any]):
    """A local file that a node gives as bytes, such as a workbook.

    The file is read once, and held until Kedro releases the entry after its last use.
    """

    def __init__(
        self, *, filepath: str, version: Version | None = None, metadata: Any = None
    ) -> None:
        super().__init__(PurePosixPath(filepath), version)
        self.metadata = metadata
        self._held: dict[Path, Any] = {}

    def load(self) -> Any:
        path = Path(self._get_load_path())
        if path not in self._held:
            self._held = {path: self._read(path)}
        data = self._held[path]
        # pandas copies on write, so no caller can change the held table.
        return data.copy(deep=False) if isinstance(data, pd.DataFrame) else data

    def save(self, data: Any) -> None:
        self._held = {}
        path = Path(self._get_save_path())
        path.parent.mkdir(parents=True, exist_ok=True)
        self._write(path, data)

    def _read(self, path: Path) -> Any:
        return read_entry(path)

    def _write(self, path: Path, data: Any) -> None:
        path.write_bytes(data)

    def _release(self) -> None:
        super()._release()
        self._held = {}

    def _exists(self) -> bool:
        return Path(self._get_load_path()).is_file()

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self._filepath, "version": self._version}


class ImageDataset(BytesDataset):
    """The bytes of a PNG, which kedro-viz shows."""

    def preview(self) -> ImagePreview:
        return ImagePreview(base64.b64encode(self.load()).decode())


class FittedDataset(BytesDataset):
    """Anything that `core.state` can store, in a file named *.fitted.json.

    `modules` define the user's own methods. They are imported on loading, because a worker
    process of the ParallelRunner starts without them.
    """

    modules: Iterable[str] = ()

    def _read(self, path: Path) -> Any:
        for module in self.modules:
            import_module(module)
        return read_entry(path)

    def _write(self, path: Path, data: Any) -> None:
        text = json.dumps(to_state(data), allow_nan=False, separators=(",", ":"))
        path.write_text(text, encoding="utf-8")


class PolicyRowsDataset(BytesDataset):
    """Parquet with rows of single policies. It has no preview, which a built site would embed.

    A node may give the table in pieces, each of which is written before the next is made.
    """

    def _write(self, path: Path, data: pd.DataFrame | Iterable[pd.DataFrame]) -> None:
        pieces = iter([data] if isinstance(data, pd.DataFrame) else data)
        table = pa.Table.from_pandas(next(pieces), preserve_index=False)
        schema = table.schema
        # Dictionaries slow the writing of measured numbers, and save no space there.
        coded = [field.name for field in schema if not pa.types.is_floating(field.type)]
        with pq.ParquetWriter(path, schema, use_dictionary=coded) as writer:
            writer.write_table(table)
            for piece in pieces:
                writer.write_table(pa.Table.from_pandas(piece, schema, preserve_index=False))
