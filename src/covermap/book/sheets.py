"""Find the table in a CSV file or a workbook, below any title."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from covermap.book.cells import is_blank
from covermap.book.limits import MOST_CSV_BYTES, MOST_EXCEL_BYTES, check_limit, check_shape
from covermap.book.settings import ReadingSettings
from covermap.core.errors import InputError, check_choice, name_rows

# One-byte code pages cannot be told apart reliably, so any other has to be named.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
SEPARATORS = ",;\t|"
TOP_ROWS = 200


def read_csv(path: Path, reading: ReadingSettings) -> pd.DataFrame:
    from pyarrow import csv as arrow_csv

    check_limit("It has {} bytes", path.stat().st_size, MOST_CSV_BYTES, "Save it as Parquet.")
    data, notes = _as_utf8(path.read_bytes(), reading.encoding)
    lines = list(islice(io.StringIO(data[: 2**22].decode(errors="ignore"), newline=""), TOP_ROWS))
    separator = reading.separator or max(SEPARATORS, key=lambda mark: _regularity(lines, mark))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    top, ends = zip(*[([], 0), *((row, reader.line_num) for row in reader)], strict=True)
    header = _header_row(top)
    names = _with_trailing_cells([name.strip() for name in top[header]], top[header + 1 :])
    start, places = len("".join(lines[: ends[header]]).encode()), range(len(names))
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
    """A stray quotation mark turns the rows up to the next one into part of a cell."""
    for name, column in frame.items():
        broken = column[column.str.contains("\n", regex=False)]
        swallowing = broken[broken.str.count(re.escape(separator)) >= max(frame.shape[1] - 1, 2)]
        if len(swallowing):
            raise InputError(
                f"Column {name!r}, {name_rows(swallowing.index)}, opens a quotation mark that "
                f"takes in the rows below it. Close or remove the mark."
            )


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    from charset_normalizer import from_bytes

    tried = [encoding] if encoding else ENCODINGS
    match = from_bytes(data, cp_isolation=tried, threshold=100, enable_fallback=False).best()
    if match is None:
        raise InputError(
            f"It is not text in {' or '.join(tried)}. Set book.reading.encoding, or save it as "
            f"CSV UTF-8, Parquet or Excel."
        )
    note = "The file was read as Windows-1252. If names look wrong, set book.reading.encoding."
    guessed = match.encoding == "cp1252" and not encoding
    return str(match).encode(), [note] if guessed else []


def _regularity(lines: list[str], separator: str) -> tuple[int, int]:
    """How many rows share the commonest number of cells, and that number."""
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _header_row(top: Sequence[Sequence[Any]]) -> int:
    """The first row that is about as full as the table: titles above it fill fewer cells."""
    filled = [sum(str(cell).strip() != "" for cell in row) for row in top]
    if not any(filled):
        raise InputError("It is empty.")
    usual = np.quantile([count for count in filled if count], 0.9, method="higher")
    return next(place for place, count in enumerate(filled) if count > 0.6 * usual)


def read_excel(path: Path, reading: ReadingSettings) -> pd.DataFrame:
    from python_calamine import CalamineError, CalamineWorkbook

    check_limit("It has {} bytes", path.stat().st_size, MOST_EXCEL_BYTES, "Save it as Parquet.")
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            names = workbook.sheet_names
            if reading.sheet:
                check_choice("book.reading.sheet", reading.sheet, names)
                names = [reading.sheet]
            sheets = {n: workbook.get_sheet_by_name(n, load_merged_cells=False) for n in names}
            name, sheet = _data_sheet(sheets)
            check_shape(sheet.height, sheet.width)
            grid = sheet.to_python()
    except CalamineError as error:
        raise InputError(f"It is no workbook that opens without a password: {error}") from error
    header = _header_row(grid[:TOP_ROWS])
    labels = [str(cell).strip().removesuffix(".0") for cell in grid[header]]
    cells = pd.DataFrame(grid[header + 1 :], columns=range(len(labels)), dtype=object)
    frame = cells.where(cells != "", None).infer_objects().set_axis(labels, axis=1)
    frame.attrs = {"notes": [f"The sheet {name!r} was read."] if len(names) > 1 else []}
    return frame


def _data_sheet(sheets: dict[str, Any]) -> tuple[str, Any]:
    """The one sheet that dwarfs the others, which hold notes or look-up tables."""
    sizes = {name: sheet.height * sheet.width for name, sheet in sheets.items()}
    large = [name for name, size in sizes.items() if size > max(sizes.values()) / 5]
    if len(large) > 1:
        raise InputError(f"Several sheets hold tables: {large}. Set book.reading.sheet.")
    name = max(sizes, key=sizes.__getitem__)
    return name, sheets[name]
