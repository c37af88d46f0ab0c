"""Parquet files and folders, with the types that warehouses write.

Files are read one by one. Arrow's reader of folders would fill a column that one file lacks with
nulls, and read the folder postcode=0800 as the number 800.
"""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from covermap.reading.cells import TEXT
from covermap.reading.columns import name_key
from covermap.reading.layout import naming
from covermap.reading.limits import check_shape
from covermap.reading.signatures import SIGNATURE_BYTES, refuse_other_formats
from covermap.utils.errors import InputError
from covermap.utils.storage import absolute, for_arrow

NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# These keep replaced and deleted rows in files that only their log tells from the live ones.
_TABLE_FORMATS = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata": "Iceberg"}
# Nullable, since with one gap a column of long ids would be rounded to floats.
_EXACT_INTEGERS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
BUFFER_BYTES = 2**20


def read_parquet(path: Path, columns: Collection[str] | None) -> pd.DataFrame:
    """The whole table; `attrs["header"]` also names the columns that were not read."""
    files, rows, header = parquet_files(path), 0, list[str]()
    for file in files:
        with naming(file), open_parquet(file) as source:
            rows, header = rows + source.metadata.num_rows, source.schema_arrow.names
    check_shape(rows, len(header))
    frames = []
    for file in files:
        with naming(file), open_parquet(file) as source:
            frames.append(_to_frame(source.read(_in_use(source, columns)), file, path))
        if differing := set(frames[0].columns) ^ set(frames[-1].columns):
            raise InputError(f"Only one of {files[0]} and {file} has column {min(differing)!r}.")
    frame = pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]
    frame.attrs = {"header": header}
    return frame


def stream_parquet(
    path: Path, columns: Collection[str] | None, batch_rows: int
) -> Iterator[pd.DataFrame]:
    """The table in batches of at most `batch_rows`. Small files with like columns share one."""
    waiting: list[pd.DataFrame] = []
    rows = 0
    for piece in _pieces(path, columns, batch_rows):
        if waiting and (
            rows + len(piece) > batch_rows or not piece.dtypes.equals(waiting[0].dtypes)
        ):
            yield pd.concat(waiting, ignore_index=True)
            waiting, rows = [], 0
        waiting.append(piece)
        rows += len(piece)
    if waiting:
        yield pd.concat(waiting, ignore_index=True)


def _pieces(path: Path, columns: Collection[str] | None, rows: int) -> Iterator[pd.DataFrame]:
    with naming(path):
        files = parquet_files(path)
    for file in files:
        with naming(file), open_parquet(file) as source:
            for batch in source.iter_batches(rows, columns=_in_use(source, columns)):
                yield _to_frame(pa.Table.from_batches([batch]), file, path)


def open_parquet(file: Path) -> pq.ParquetFile:
    """Buffered, or a huge row group would be read whole. Nanoseconds end in the year 2262."""
    name, filesystem = for_arrow(file)
    try:
        return pq.ParquetFile(
            name,
            filesystem=filesystem,
            pre_buffer=False,
            buffer_size=BUFFER_BYTES,
            coerce_int96_timestamp_unit="ms",
        )
    except pa.ArrowInvalid:
        with file.open("rb") as opened:
            refuse_other_formats(opened.read(SIGNATURE_BYTES), expected="Parquet")
        raise


def parquet_files(path: Path) -> list[Path]:
    """The files in the order of their paths. Links are followed, and no file counts twice."""
    if not path.is_dir():
        return [path]
    folder = path.absolute()
    while "=" in folder.name or folder.name == "data":  # a partition's log lies above it
        _refuse_table_formats(folder := folder.parent)
    if files := list(_walk(path, seen=set())):
        return files
    raise InputError("The folder holds no Parquet files.")


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    _refuse_table_formats(folder)
    for child in sorted(folder.iterdir()):
        # Writers keep their bookkeeping, such as _SUCCESS, under a leading underscore or dot.
        is_bookkeeping = child.name[0] in "._" and "=" not in child.name
        if is_bookkeeping or absolute(child) in seen:
            continue
        seen.add(absolute(child))
        yield from _walk(child, seen) if child.is_dir() else [child]


def _in_use(source: pq.ParquetFile, columns: Collection[str] | None) -> list[str] | None:
    if columns is None:
        return None
    wanted = set(map(name_key, columns))
    # With no match, one column still gives the rows, and the error then names the missing ones.
    names = source.schema_arrow.names
    return list(dict.fromkeys(n for n in names if name_key(n) in wanted)) or names[:1]


def _to_frame(table: pa.Table, file: Path, root: Path) -> pd.DataFrame:
    columns = [_plain(*pair) for pair in zip(table.schema, table.columns, strict=True)]
    # Without pandas' metadata, a saved index is a column like any other.
    frame: pd.DataFrame = pa.table(columns, names=table.column_names).to_pandas(
        date_as_object=False, types_mapper=_EXACT_INTEGERS.get
    )
    folders = file.parts[len(root.parts) : -1]
    for key, _, text in (folder.partition("=") for folder in folders if "=" in folder):
        value = None if text == NO_PARTITION else unquote(text)
        frame[unquote(key)] = pd.Series(value, index=frame.index, dtype=TEXT)
    return frame


def _plain(field: pa.Field, column: pa.ChunkedArray) -> Any:
    """Decimals as numbers, bytes as text, and periods as their names."""
    extension = field.metadata or {}
    if extension.get(b"ARROW:extension:name") == b"pandas.period":
        frequency = json.loads(extension[b"ARROW:extension:metadata"])["freq"]
        ordinals = column.fill_null(pd.NaT.value).to_numpy()
        return pa.array(pd.PeriodIndex.from_ordinals(ordinals, freq=frequency))
    if pa.types.is_decimal(field.type):
        return _from_decimals(column)
    if "binary" in str(field.type) and not pa.types.is_nested(field.type):
        cells = column.to_pylist()
        return pa.array(
            [c if c is None else c.decode(errors="backslashreplace") for c in cells], pa.string()
        )
    return column


def _from_decimals(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Floats, unless they would round a long id. Through text, 0.1 becomes the float 0.1."""
    text = column.cast(pa.string())
    numbers = text.cast(pa.float64())
    if (pc.max(pc.abs(numbers)).as_py() or 0) < 2**53:
        return numbers
    return pc.replace_substring_regex(text, r"\.0+$", "")


def _refuse_table_formats(folder: Path) -> None:
    for name, table_format in _TABLE_FORMATS.items():
        log = folder / name
        if log.is_dir() and (name != "metadata" or any(log.glob("*.metadata.json"))):
            raise InputError(
                f"It belongs to a table in the {table_format} format (see {log}), whose folder "
                f"also holds replaced rows. Export today's version as plain Parquet, or read it "
                f"with a catalog entry."
            )
