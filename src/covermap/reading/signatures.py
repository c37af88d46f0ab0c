"""Name a file's real format, so that no error blames its encoding."""

import re
from pathlib import Path

from covermap.utils.errors import InputError

_EXPORT = "Export it as CSV, Parquet or Excel."
_UNPACK = "Unpack it or, if it holds CSV, give it the suffix of its compression."
# How each format's files begin, what it is called, and the remedy.
_FORMATS = {
    rb"PAR1": ("Parquet", "Give it the suffix .parquet."),
    rb"PK\x03\x04": ("an Excel workbook or a zip archive", "Give it the suffix .xlsx or .zip."),
    rb"\xd0\xcf\x11\xe0": ("an old or locked Excel workbook", "Save it as .xlsx, unlocked."),
    rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!": ("compressed", _UNPACK),
    rb".{257}ustar": ("a tar archive", "Unpack it."),
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*": ("a SAS data set", _EXPORT),
    rb"RD[ABX][23]\n|X\n\0\0": ("R data", _EXPORT),
    rb"<stata_dta>": ("a Stata data set", _EXPORT),
    rb"\$FL[23]": ("an SPSS data set", _EXPORT),
    rb"ARROW1|FEA1": ("a Feather (Arrow) file", _EXPORT),
    rb"ORC[\0-\x1f]|Obj\x01": ("an ORC or Avro file", _EXPORT),
    rb"SQLite format": ("an SQLite database", "Query it through the catalog entry raw_book."),
    rb"\x89HDF": ("an HDF5 file", _EXPORT),
    rb"\x80[\x02-\x05]": ("a Python pickle", _EXPORT),
    rb"%PDF": ("a PDF document", _EXPORT),
    rb"(?i:\s*<(?:!doctype|html|table|\?xml))": ("an HTML or XML document", _EXPORT),
    rb'\s*(?:\[\s*)?\{\s*"': ("JSON", _EXPORT),
}
_SUFFIXES = {
    **dict.fromkeys([".rds", ".rda", ".rdata"], "R data"),
    ".sas7bdat": "a SAS data set",
    ".dta": "a Stata data set",
}
SIGNATURE_BYTES = 512


def refuse_other_formats(data: bytes, expected: str) -> None:
    """Refuse bytes that begin as a known format other than the expected one."""
    for signature, (name, remedy) in _FORMATS.items():
        if expected not in name and re.match(signature, data[:SIGNATURE_BYTES], re.DOTALL):
            raise InputError(f"It is {name}, not {expected}. {remedy}")


def refuse_other_suffixes(path: Path) -> None:
    """Some formats are compressed as a whole, or have no fixed beginning."""
    if name := _SUFFIXES.get(path.suffix.lower()):
        raise InputError(f"It is {name}. {_EXPORT}")
