"""CSV, Parquet and Excel files as tables. What the cells mean is decided in `columns`."""

import csv
import hashlib
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from covermap.book.cells import TEXT, is_blank
from covermap.book.limits import MOST_CSV_BYTES, MOST_EXCEL_BYTES, check_limit, check_shape
from covermap.book.settings import ReadingSettings
from covermap.core.errors import InputError, check_choice

PARQUET = (".parquet", ".pq", ".parq")
EXCEL = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# One-byte code pages cannot be told apart reliably, so any other has to be named.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
SEPARATORS = ",;\t|"
TOP_ROWS = 200


def read_book(path: str | Path, reading: ReadingSettings | None = None) -> pd.DataFrame:
    """The table in a file, or in a folder of Parquet files, without titles and empty rows.

    CSV cells stay text. `attrs` holds the `separator`, and `notes` on the reading.
    """
    path, reading = Path(path).expanduser(), reading or ReadingSettings()
    with _naming(path):
        if _is_parquet(path):
            dataset = _parquet(path)
            check_shape(dataset.count_rows(), len(dataset.schema))
            return _to_frame(dataset.to_table())
        read = _read_excel if path.suffix.lower() in EXCEL else _read_csv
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
    from pyarrow.parquet import ParquetFile

    with _naming(path):
        dataset = _parquet(path)
        # File by file, since a dataset's scanner reads ahead without bound.
        for fragment in dataset.get_fragments():
            from_folders = pa.dataset.get_partition_keys(fragment.partition_expression)
            with ParquetFile(fragment.path, pre_buffer=False, buffer_size=2**20) as file:
                for batch in file.iter_batches(batch_rows):
                    yield _to_frame(batch).assign(**from_folders)


def fingerprint(raw: pd.DataFrame) -> str:
    """A SHA-256 digest of the table's names and cells."""
    digest = hashlib.sha256()
    for name, column in raw.items():
        digest.update(f"{name!r}:{len(column)}".encode())
        if column.dtype.kind in "fiubM":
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


def _parquet(path: Path) -> Any:
    from pyarrow.dataset import dataset

    found = dataset(path, format="parquet", partitioning="hive")
    if not found.files:
        raise InputError("The folder holds no Parquet files.")
    # Left alone, a dataset takes the first file's columns for those of all.
    schemas = [found.schema, *(part.physical_schema for part in found.get_fragments())]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    return dataset(path, schema=schema, format="parquet", partitioning="hive")


def _to_frame(table: Any) -> pd.DataFrame:
    # Without pandas' metadata, a saved index is a column like any other.
    types = {pa.string(): TEXT, pa.large_string(): TEXT, pa.int64(): pd.Int64Dtype()}
    frame: pd.DataFrame = table.to_pandas(
        ignore_metadata=True, date_as_object=False, types_mapper=types.get
    )
    return frame


def _read_csv(path: Path, reading: ReadingSettings) -> pd.DataFrame:
    from pyarrow import csv as arrow_csv

    check_limit("It has {} bytes", path.stat().st_size, MOST_CSV_BYTES, "Save it as Parquet.")
    data, notes = _as_utf8(path.read_bytes(), reading.encoding)
    lines = list(islice(io.StringIO(data[: 2**22].decode(errors="ignore"), newline=""), TOP_ROWS))
    separator = reading.separator or max(SEPARATORS, key=lambda mark: _regularity(lines, mark))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    top, ends = zip(*[([], 0), *((row, reader.line_num) for row in reader)], strict=True)
    header = _header_row(top)
    start, places = len("".join(lines[: ends[header]]).encode()), range(len(top[header]))
    check_shape(0, len(places))
    remarks: list[str] = []

    def skip_remarks(line: Any) -> str:
        if line.actual_columns == 1 and line.text.strip():
            remarks.append(line.text.strip())
        return "skip" if line.actual_columns == 1 else "error"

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
        notes.append(f"Lines without a separator were skipped: {len(remarks):,}, {remarks[0]!r}.")
    frame = _to_frame(table).set_axis([name.strip() for name in top[header]], axis=1)
    frame.attrs = {"separator": separator, "notes": notes}
    return frame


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
    return next(place for place, count in enumerate(filled) if count > 0.7 * usual)


def _read_excel(path: Path, reading: ReadingSettings) -> pd.DataFrame:
    from python_calamine import CalamineError, CalamineWorkbook

    check_limit("It has {} bytes", path.stat().st_size, MOST_EXCEL_BYTES, "Save it as Parquet.")
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            names = workbook.sheet_names
            if reading.sheet:
                check_choice("book.reading.sheet", reading.sheet, names)
                names = [reading.sheet]
            name, sheet = _data_sheet({name: workbook.get_sheet_by_name(name) for name in names})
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


def _without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    empty = np.arange(len(frame))
    for _, column in frame.items():
        empty = empty[is_blank(column if len(empty) == len(frame) else column.iloc[empty])]
    return frame.drop(index=empty).reset_index(drop=True) if len(empty) else frame
