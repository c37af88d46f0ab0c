"""What made a run: the packages, and covermap's own code."""

import hashlib
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

import covermap
from covermap.runs.run import Run

PACKAGES = ("kedro", "kedro-datasets", "lightgbm", "numpy", "pandas", "pyarrow",
            "scikit-learn", "scipy")  # fmt: skip
_PACKAGE = Path(__file__).resolve().parents[1]


@cache
def package_versions() -> dict[str, str]:
    others = {name: version(name) for name in PACKAGES}
    return {"python": platform.python_version(), "covermap": covermap.__version__, **others}


@cache
def code_digest() -> str:
    """Of the library. Two commits can share a version number, and give different results."""
    digest = hashlib.sha256()
    for file in sorted(_PACKAGE.glob("*/**/*.py")):
        # Users add pipelines of their own.
        if file.relative_to(_PACKAGE).parts[0] != "pipelines":
            digest.update(file.read_text("utf-8").encode())
    return digest.hexdigest()[:16]


def is_todays_work(run: Run) -> bool:
    """Whether this very covermap made the run, so that its results can stand beside new ones."""
    made_by = run.manifest["packages"]["covermap"], run.manifest.get("code")
    return made_by == (package_versions()["covermap"], code_digest())
