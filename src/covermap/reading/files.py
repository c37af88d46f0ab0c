"""CSV, Parquet and Excel files as tables. What the cells mean is decided in `columns`."""

import hashlib
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from covermap.reading.cells import TEXT, is_blank
from covermap.reading.delimited import read_csv
from covermap.reading.layout import naming
from covermap.reading.parquet import read_parquet, stream_parquet
from covermap.reading.settings import ReadingSettings
from covermap.reading.signatures import refuse_other_suffixes
from covermap.reading.workbooks import read_excel
from covermap.utils.storage import Location, as_path

PARQUET = (".parquet", ".pq", ".parq")
EXCEL = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_book(
    path: Location, reading: ReadingSettings | None = None, columns: Collection[str] | None = None
) -> pd.DataFrame:
    """The table in a file, or in a folder of Parquet files, without titles and empty rows.

    Args:
        path: A path, or a URL that fsspec can open.
        reading: What settles a file that can be read in two ways.
        columns: The columns in use. Of Parquet, no others are read.

    Returns:
        The table. CSV cells stay text. `attrs` holds the `separator`, and `notes` on the reading.
    """
    file, reading = as_path(path), reading or ReadingSettings()
    with naming(file):
        refuse_other_suffixes(file)
        if _is_parquet(file):
            return read_parquet(file, columns)
        read = read_excel if file.suffix.lower() in EXCEL else read_csv
        return _without_empty_rows(read(file, reading))


def read_policies(
    path: Location,
    reading: ReadingSettings | None = None,
    batch_rows: int = 100_000,
    columns: Collection[str] | None = None,
) -> Iterator[pd.DataFrame]:
    """`read_book` in batches of `batch_rows`. Parquet is streamed, and may exceed memory."""
    file = as_path(path)
    if _is_parquet(file):
        yield from stream_parquet(file, columns, batch_rows)
        return
    table = read_book(file, reading)
    for start in range(0, len(table), batch_rows):
        yield table.iloc[start : start + batch_rows]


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


def _is_parquet(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in PARQUET


def _without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    empty = np.arange(len(frame))
    for _, column in frame.items():
        empty = empty[is_blank(column if len(empty) == len(frame) else column.iloc[empty])]
    return frame.drop(index=empty).reset_index(drop=True) if len(empty) else frame
