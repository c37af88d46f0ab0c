"""Where the settings lie: covermap's defaults, in the wheel or the checkout, and the user's."""

import re
from pathlib import Path

_OURS = re.compile(rb"\b(book_path|book|raw_book|data_dir)\W?\s*:")
_PACKAGE = Path(__file__).resolve().parents[1]
DEFAULT_CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


def project_folder() -> Path:
    """The nearest folder, from the working one upwards, that holds covermap's settings."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        files = (file for file in (folder / "conf").glob("*/*.y*ml") if file.is_file())
        if any(_OURS.search(file.read_bytes()) for file in files):
            return folder
    return here
