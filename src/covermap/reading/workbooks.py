"""Find the table in a workbook.

`attrs["unusable"]` names the columns whose cells cannot be trusted, and `attrs["merged"]` those
that were filled down. Either matters only if the column is given a role.
"""

import io
import re
import zipfile
from functools import reduce
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd

from covermap.features.encoding import label
from covermap.reading.layout import OLD_SHEET_ROWS, SHEET_ROWS, TOP_ROWS, header_row, refuse_cut_off
from covermap.reading.limits import MAX_EXCEL_BYTES, check_limit, check_shape
from covermap.reading.settings import ReadingSettings
from covermap.reading.signatures import refuse_other_formats
from covermap.utils.errors import InputError, check_choice

DWARFED = 5  # a sheet this many times smaller than the largest holds notes or a look-up table
_FORMULA = re.compile(
    rb'<c r="([A-Z]+)\d+"([^>]*)>\s*<f(?:[^>]*/>|[^>]*>[^<]*</f>)\s*(?:<v>([^<]*)</v>)?'
)


def read_excel(path: Path, reading: ReadingSettings) -> pd.DataFrame:
    from python_calamine import CalamineError, CalamineWorkbook

    check_limit("It has {} bytes", path.stat().st_size, MAX_EXCEL_BYTES, "Save it as Parquet.")
    data = path.read_bytes()
    refuse_other_formats(data, expected="Excel")
    can_merge = path.suffix.lower() != ".ods"  # the reader cannot see that format's merged cells
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            sheets = {
                n: workbook.get_sheet_by_name(n, load_merged_cells=can_merge)
                for n in _sheets_to_try(workbook, reading)
            }
            name = _data_sheet(sheets)
            check_shape(sheets[name].height, sheets[name].width)
            grid = sheets[name].to_python()
    except CalamineError as error:
        raise InputError(f"It is no workbook that opens without a password: {error}") from error
    header = header_row(grid[:TOP_ROWS])
    top, left = sheets[name].start or (0, 0)
    is_old = path.suffix.lower() == ".xls"
    refuse_cut_off(top + len(grid), OLD_SHEET_ROWS if is_old else SHEET_ROWS)
    labels = [label(cell).strip() for cell in grid[header]]
    merged = _fill_merged_cells(grid, sheets[name], header)
    cells = pd.DataFrame(grid[header + 1 :], columns=range(len(labels)), dtype=object)
    frame = cells.where(cells != "", None).infer_objects().set_axis(labels, axis=1)
    unstored = _columns_of_unstored_formulas(data, name)
    problem = "holds formulas with no stored value. Open the workbook in Excel, and save it."
    frame.attrs = {
        "notes": [f"The sheet {name!r} was read."] if len(sheets) > 1 else [],
        "merged": [labels[place] for place in merged],
        "unusable": {own: problem for j, own in enumerate(labels, left) if j in unstored},
    }
    return frame


def _sheets_to_try(workbook: Any, reading: ReadingSettings) -> list[str]:
    """The sheet that was named, or else those that the user sees."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    if reading.sheet:
        check_choice("book.reading.sheet", reading.sheet, workbook.sheet_names)
        return [reading.sheet]
    return [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]


def _data_sheet(sheets: dict[str, Any]) -> str:
    """The one sheet that dwarfs the others, and shares its header with none of them."""
    sizes = {name: sheet.height * sheet.width for name, sheet in sheets.items()}
    if not any(sizes.values()):
        raise InputError("It is empty. If the book is on a hidden sheet, set book.reading.sheet.")
    large = [name for name, size in sizes.items() if size > max(sizes.values()) / DWARFED]
    tops = (
        {n: s.to_python(nrows=TOP_ROWS) for n, s in sheets.items() if sizes[n]}
        if len(sheets) > 1
        else {}
    )
    headers = {name: top[header_row(top)] for name, top in tops.items()}
    large += [name for name in headers if name not in large and headers[name] == headers[large[0]]]
    if len(large) > 1:
        raise InputError(f"Several sheets hold tables: {large}. Set book.reading.sheet.")
    return large[0]


def _fill_merged_cells(grid: list[list[Any]], sheet: Any, header: int) -> list[int]:
    """Copy each merged cell to the rows that it spans. Gives the columns that had any."""
    top, left = sheet.start
    columns = set()
    for (first, column), (last, _) in sheet.merged_cell_ranges or []:
        first, last, column = first - top, last - top, column - left
        if header < first < min(last, len(grid) - 1) and 0 <= column < len(grid[first]):
            columns.add(column)
            for row in grid[first + 1 : last + 1]:
                row[column] = grid[first][column]
    return sorted(columns)


def _columns_of_unstored_formulas(data: bytes, sheet: str) -> set[int]:
    """Programs that write formulas cannot work them out, and store nothing or 0 as the value."""
    if not zipfile.is_zipfile(file := io.BytesIO(data)):
        return set()
    archive = zipfile.ZipFile(file)
    if "xl/workbook.xml" not in archive.namelist():
        return set()
    index = archive.read("xl/workbook.xml")
    placeholders = (b"", b"0") if b'fullCalcOnLoad="1"' in index else (b"",)
    stored: dict[bytes, bool] = {}
    for letters, attributes, value in _FORMULA.findall(_sheet_xml(archive, index, sheet)):
        is_stored = value not in placeholders or b't="str"' in attributes
        stored[letters] = stored.get(letters, False) or is_stored
    return {_column_number(letters) for letters, any_value in stored.items() if not any_value}


def _sheet_xml(archive: zipfile.ZipFile, index: bytes, sheet: str) -> bytes:
    entries = ElementTree.fromstring(index).iterfind(".//{*}sheet")
    entry = next(entry for entry in entries if entry.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(own.attrib["Target"] for own in links if own.get("Id") == link)
    return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _column_number(letters: bytes) -> int:
    """
    >>> _column_number(b"A"), _column_number(b"AB")
    (0, 27)
    """
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0) - 1
