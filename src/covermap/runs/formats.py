"""How an entry is written and read back: the file's suffix names its format."""

import json
import math
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from covermap.runs.manifest import FORMAT_VERSION
from covermap.utils.storage import for_arrow

if TYPE_CHECKING:
    import pandas as pd

FITTED_SUFFIX = ".fitted.json"
_STORABLE_PACKAGES = (
    "assessment",
    "book",
    "comparison",
    "distribution.calibrated",
    "intervals",
    "totals",
    "trend.model",
)


def read_entry(path: Path) -> Any:
    """A table, a fitted object, plain JSON, text, or else the bytes."""
    if path.name.endswith(FITTED_SUFFIX):
        return _read_fitted(path)
    match path.suffix:
        case ".parquet":
            import pyarrow.parquet as pq  # slow to import, and listing runs does not need it

            name, filesystem = for_arrow(path)
            with pq.ParquetFile(name, filesystem=filesystem) as file:
                return file.read(use_pandas_metadata=True).to_pandas()
        case ".json":
            return json.loads(path.read_bytes())
        case ".html":
            return path.read_bytes().decode()
    return path.read_bytes()


def write_entry(path: Path, data: Any) -> None:
    """The inverse of `read_entry`."""
    if path.suffix == ".parquet":
        _write_table(path, data)
    elif path.name.endswith(FITTED_SUFFIX):
        from covermap.utils.state import to_state

        stored = {"format_version": FORMAT_VERSION, "state": to_state(data)}
        path.write_bytes(json.dumps(stored, allow_nan=False, separators=(",", ":")).encode())
    elif path.suffix == ".json":
        path.write_bytes(json.dumps(plain(data), allow_nan=False, indent=2).encode())
    else:
        path.write_bytes(data.encode() if isinstance(data, str) else data)


def _write_table(path: Path, data: pd.DataFrame | Iterable[pd.DataFrame]) -> None:
    """A table may come in pieces, each of which is written before the next is made."""
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    pieces = iter([data] if isinstance(data, pd.DataFrame) else data)
    table = pa.Table.from_pandas(next(pieces), preserve_index=False)
    schema, (name, filesystem) = table.schema, for_arrow(path)
    # Dictionaries slow the writing of measured numbers, and save no space there.
    coded = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with pq.ParquetWriter(name, schema, filesystem, use_dictionary=coded) as writer:
        writer.write_table(table)
        for piece in pieces:
            writer.write_table(pa.Table.from_pandas(piece, schema, preserve_index=False))


def read_batches(
    path: Path, columns: list[str] | None = None, batch_rows: int = 100_000
) -> Iterator[pd.DataFrame]:
    """A Parquet table in pieces. The buffer keeps a huge row group from being read whole."""
    from pyarrow.parquet import ParquetFile

    name, filesystem = for_arrow(path)
    with ParquetFile(name, filesystem=filesystem, pre_buffer=False, buffer_size=1 << 20) as file:
        for batch in file.iter_batches(batch_rows, columns=columns):
            yield batch.to_pandas()


def _read_fitted(path: Path) -> Any:
    """Rebuild what `to_state` stored. The imports register the classes."""
    from covermap.runs.migrations import migrate_state
    from covermap.utils.state import from_state

    for package in _STORABLE_PACKAGES:
        import_module(f"covermap.{package}")
    stored = json.loads(path.read_bytes())
    return from_state(stored["state"] if "format_version" in stored else migrate_state(stored))


def plain(value: Any) -> Any:
    """The value as strict JSON: NumPy scalars become Python's, and NaN and infinity become null.

    >>> plain({"width": float("inf"), "levels": (0.9, 0.95)})
    {'width': None, 'levels': [0.9, 0.95]}
    """
    match value:
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case float():
            return float(value) if math.isfinite(value) else None
    return plain(value.tolist()) if hasattr(value, "tolist") else value
