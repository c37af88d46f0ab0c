"""CSV, Parquet and Excel files as tables. What the cells mean is decided in `columns`."""

import csv
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from covermap.book.cells import TEXT, is_blank
from covermap.book.limits import check_shape
from covermap.book.settings import ReadingSettings
from covermap.book.sheets import read_csv, read_excel
from covermap.core.errors import InputError

PARQUET = (".parquet", ".pq", ".parq")
EXCEL = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_book(path: str | Path, reading: ReadingSettings | None = None) -> pd.DataFrame:
    """The table in a file, or in a folder of Parquet files, without titles and empty rows.

    CSV cells stay text. `attrs` holds the `separator`, and `notes` on the reading.
    """
    path, reading = Path(path).expanduser(), reading or ReadingSettings()
    with _naming(path):
        if _is_parquet(path):
            return _read_parquet(path)
        read = read_excel if path.suffix.lower() in EXCEL else read_csv
        return _without_empty_rows(read(path, reading))


def read_policies(
    path: str | Path, reading: ReadingSettings | None = None, batch_rows: int = 100_000
) -> Iterator[pd.DataFrame]:
    """`read_book` in batches. Parquet is streamed, and may be larger than memory."""
    path = Path(path).expanduser()
    if not _is_parquet(path):
        table = read_book(path, reading)
        for start in range(0, len(table), batch_rows):
            yield table.iloc[start : start + batch_rows]
        return
    with _naming(path):
        files = _parquet_files(path)
    for file in files:
        # Unbuffered, or a huge row group would be read whole.
        with _naming(file), pq.ParquetFile(file, pre_buffer=False, buffer_size=2**20) as source:
            for batch in source.iter_batches(batch_rows):
                yield _to_frame(batch, file.relative_to(path))


def fingerprint(raw: pd.DataFrame) -> str:
    """A SHA-256 digest of the table's names and cells."""
    digest = hashlib.sha256()
    for name, column in raw.items():
        digest.update(f"{name!r}:{len(column)}".encode())
        if column.dtype.kind in "fiubM" or isinstance(column.dtype, pd.CategoricalDtype):
            digest.update(pd.util.hash_pandas_object(column, index=False).to_numpy().data)
            continue
        cells = pa.table({"text": column.astype(TEXT).fillna("\0")})["text"].combine_chunks()
        as_list = pa.LargeListArray.from_arrays([0, len(cells)], cells)
        digest.update(pc.binary_join(as_list, pa.scalar("\x1f", cells.type))[0].as_buffer())
    return digest.hexdigest()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    if not path.exists():
        raise InputError(f"There is no file {path.absolute()}. Check the path.")
    try:
        yield
    except (OSError, pa.ArrowException, csv.Error, InputError) as error:
        raise InputError(f"{path} cannot be read. {error}") from error


def _is_parquet(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in PARQUET


def _parquet_files(path: Path) -> list[Path]:
    """The files in order. Arrow's reader of folders would fill a column that one file lacks with
    nulls, and read the folder postcode=0800 as the number 800."""
    if not path.is_dir():
        return [path]
    # Writers keep their bookkeeping, such as _SUCCESS, under a leading underscore or dot.
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file() and not any(part[0] in "._" for part in file.relative_to(path).parts)
    ]
    if not files:
        raise InputError("The folder holds no Parquet files.")
    return files


def _read_parquet(path: Path) -> pd.DataFrame:
    files = _parquet_files(path)
    footers = [pq.read_metadata(file) for file in files]
    check_shape(sum(footer.num_rows for footer in footers), footers[0].num_columns)
    frames: list[pd.DataFrame] = []
    for file in files:
        with pq.ParquetFile(file) as source:
            frames.append(_to_frame(source.read(), file.relative_to(path)))
        if differing := set(frames[0].columns) ^ set(frames[-1].columns):
            raise InputError(f"Only one of {files[0]} and {file} has column {min(differing)!r}.")
    return pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]


def _to_frame(table: Any, within_folder: Path) -> pd.DataFrame:
    # Without pandas' metadata, a saved index is a column like any other. Long ids stay exact.
    frame: pd.DataFrame = table.to_pandas(
        ignore_metadata=True, date_as_object=False, types_mapper={pa.int64(): pd.Int64Dtype()}.get
    )
    for key, _, text in (part.partition("=") for part in within_folder.parts[:-1] if "=" in part):
        value = None if text == NO_PARTITION else unquote(text)
        frame[unquote(key)] = pd.Series(value, index=frame.index, dtype=TEXT)
    return frame


def _without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    empty = np.arange(len(frame))
    for _, column in frame.items():
        empty = empty[is_blank(column if len(empty) == len(frame) else column.iloc[empty])]
    return frame.drop(index=empty).reset_index(drop=True) if len(empty) else frame
