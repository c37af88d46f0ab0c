"""Where the table lies in a sheet or a text file, and whether it is all there."""

import csv
import lzma
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from covermap.utils.errors import InputError

_DAMAGE = (
    OSError,
    EOFError,
    pa.ArrowException,
    csv.Error,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)
SHEET_ROWS = 2**20  # Excel drops, without a word, whatever lies below this row
OLD_SHEET_ROWS = 2**16  # the same for .xls
TOP_ROWS = 200  # the header is sought among these


def header_row(top: Sequence[Sequence[Any]]) -> int:
    """The first row that is about as full as the table: titles above it fill fewer cells."""
    filled = [sum(str(cell).strip() != "" for cell in row) for row in top]
    if not any(filled):
        raise InputError("It is empty.")
    usual = np.quantile([count for count in filled if count], 0.9, method="higher")
    return next(place for place, count in enumerate(filled) if count > 0.6 * usual)


def refuse_cut_off(last_row: int, sheet_rows: int = SHEET_ROWS) -> None:
    """Refuse a table that ends exactly where a sheet does. Rows count from 1."""
    if last_row == sheet_rows:
        raise InputError(
            f"It ends at row {last_row:,}, the last row of an Excel sheet, so it was probably cut "
            f"off there. Export the book again as CSV or Parquet, without passing through Excel."
        )


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Say in any error of reading which file it concerns."""
    try:
        if not path.exists():
            raise InputError(f"There is no file {path.absolute()}. Check the path.")
        yield
    except (*_DAMAGE, InputError) as error:
        if str(path) in str(error) and isinstance(error, InputError):
            raise
        raise InputError(f"{path} cannot be read. {error}") from error
