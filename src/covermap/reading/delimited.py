"""Find the table in a CSV file, which may be compressed and have a title."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from covermap.reading.cells import is_blank
from covermap.reading.layout import TOP_ROWS, header_row, refuse_cut_off
from covermap.reading.limits import MAX_CSV_BYTES, check_limit, check_shape
from covermap.reading.settings import ReadingSettings
from covermap.reading.signatures import refuse_other_formats
from covermap.utils.errors import InputError, name_rows

SEPARATORS = ",;\t|"


def read_csv(path: Path, reading: ReadingSettings) -> pd.DataFrame:
    from pyarrow import csv as arrow_csv

    data, notes = _as_utf8(_contents(path), reading.encoding)
    lines = list(islice(io.StringIO(data[: 2**22].decode(errors="ignore"), newline=""), TOP_ROWS))
    separator = reading.separator or max(SEPARATORS, key=lambda mark: _regularity(lines, mark))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    top, ends = zip(*[([], 0), *((row, reader.line_num) for row in reader)], strict=True)
    header = header_row(top)
    names = _with_trailing_cells([name.strip() for name in top[header]], top[header + 1 :])
    start = len("".join(lines[: ends[header]]).encode())
    places = range(len(names))
    check_shape(data.count(b"\n") - ends[header], len(places))
    remarks: list[str] = []

    def skip_remarks(line: Any) -> str:
        # A line with some other separator in it may be a policy.
        if line.actual_columns > 1 or max(map(line.text.strip().count, SEPARATORS)) > 1:
            return "error"
        remarks.extend(line.text.split()[:1])
        return "skip"

    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:] if len(data) > start else b"\n"),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=2**24, column_names=[str(j) for j in places]
            ),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, invalid_row_handler=skip_remarks
            ),
            arrow_csv.ConvertOptions(column_types={str(j): pa.large_string() for j in places}),
        )
    except pa.ArrowInvalid as error:
        raise InputError(
            f"Counting from below the header: {str(error)[:300]}. Look for a cut-off line or a "
            f"missing quotation mark, or set book.reading.separator if it is not {separator!r}."
        ) from error
    if remarks:
        notes.append(f"Lines of text among or below the rows were skipped: {len(remarks):,}.")
    frame = table.to_pandas().set_axis(names, axis=1)
    if not all(is_blank(cells).all() for _, cells in frame.iloc[:, len(top[header]) :].items()):
        raise InputError("Its rows have more cells than its header. Name every column.")
    refuse_cut_off(header + len(frame))
    if b'"' in data:
        _refuse_swallowed_rows(frame, separator)
    frame.attrs = {"separator": separator, "notes": notes}
    return frame


def _with_trailing_cells(names: list[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """A name for each cell, where only the rows or only the header end in a separator."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width = max(widths, key=widths.__getitem__, default=len(names))
    return names if any(names[width:]) else [*names, *[""] * width][:width]


def _refuse_swallowed_rows(frame: pd.DataFrame, separator: str) -> None:
    """A stray quotation mark turns the rows up to the next one into part of a cell.

    Such a cell opens with the rest of its own row. Its second line is a whole row, or the start
    of one as far as this column. A note that merely has line breaks fits neither.
    """
    last = frame.shape[1] - 1
    for place, (name, column) in enumerate(frame.items()):
        broken = column[column.str.contains("\n", regex=False)]
        if broken.empty or not last:
            continue
        lines = broken.str.split("\n", n=2, expand=True)
        first, second = (lines[k].str.count(re.escape(separator)) for k in (0, 1))
        swallowing = broken[(first == last - place) & second.isin([place, last])]
        if len(swallowing):
            raise InputError(
                f"Column {name!r}, {name_rows(swallowing.index)}, opens a quotation mark that "
                f"takes in the rows below it. Close or remove the mark."
            )


def _regularity(lines: list[str], separator: str) -> tuple[int, int]:
    """How many rows share the commonest number of cells, and that number."""
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _contents(path: Path) -> bytes:
    """The file's bytes, decompressed as its suffix says."""
    from fsspec.compression import compr
    from fsspec.utils import infer_compression

    check_limit("It has {} bytes", path.stat().st_size, MAX_CSV_BYTES, "Save it as Parquet.")
    compression = infer_compression(path.name)
    with path.open("rb") as file:
        if compression is None:
            data = file.read()
        else:
            unpacked = (
                _sole_member(file) if compression == "zip" else compr[compression](file, mode="rb")
            )
            data = unpacked.read(MAX_CSV_BYTES + 1)
    check_limit("It unpacks to {} bytes or more", len(data), MAX_CSV_BYTES, "Save it as Parquet.")
    refuse_other_formats(data, expected="text")
    return data


def _sole_member(file: Any) -> Any:
    archive = zipfile.ZipFile(file)
    # macOS adds a hidden twin of each file.
    names = [n for n in archive.namelist() if not n.endswith("/") and n.split("/")[-1][0] != "."]
    if len(names) != 1:
        raise InputError(f"It holds {len(names)} files. Unpack it, and name the book among them.")
    return archive.open(names[0])


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """The text in UTF-8, and a note if its code page was a guess."""
    from ftfy import guess_bytes

    try:
        text, used = (data.decode(encoding), encoding) if encoding else guess_bytes(data)
    except UnicodeError as error:
        raise InputError(f"{error}. Set book.reading.encoding, or save it as CSV UTF-8.") from error
    if "\0" in text[:1000]:
        raise InputError(
            "It is not text. Save it as CSV UTF-8, Parquet or Excel or, if it is UTF-16 without "
            "a byte order mark, set book.reading.encoding to utf-16-le."
        )
    page = used.removeprefix("sloppy-").title()
    note = f"The file was read as {page}. If names look wrong, set book.reading.encoding."
    is_guess = not encoding and not used.startswith("utf")
    return text.removeprefix("\ufeff").encode(), [note] if is_guess else []
