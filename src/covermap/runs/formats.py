"""How an entry is read back: the file's suffix names its format."""

import json
import math
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

FITTED_SUFFIX = ".fitted.json"
_STORABLE_PACKAGES = ("assessment", "book", "comparison", "intervals")


def read_entry(path: Path) -> Any:
    """A table, a fitted object, plain JSON, text, or else the bytes."""
    if path.name.endswith(FITTED_SUFFIX):
        return read_fitted(path)
    match path.suffix:
        case ".parquet":
            import pandas as pd  # slow to import, and listing runs does not need it

            return pd.read_parquet(path)
        case ".json":
            return json.loads(path.read_bytes())
        case ".html":
            return path.read_text(encoding="utf-8")
    return path.read_bytes()


def read_batches(
    path: Path, columns: list[str] | None = None, batch_rows: int = 100_000
) -> Iterator["pd.DataFrame"]:
    """A Parquet table in pieces. The buffer keeps a huge row group from being read whole."""
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path, pre_buffer=False, buffer_size=1 << 20) as file:
        for batch in file.iter_batches(batch_rows, columns=columns):
            yield batch.to_pandas()


def read_fitted(path: Path) -> Any:
    """Rebuild what `core.state.to_state` stored."""
    for package in _STORABLE_PACKAGES:
        import_module(f"covermap.{package}")
    return import_module("covermap.core.state").from_state(json.loads(path.read_bytes()))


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
