"""Every use of Kedro's private names. tests/project/test_kedro.py fails if a release drops one.

| Name | Why no public one serves |
|---|---|
| A dataset's `_filepath`, `_version` | Once the catalog exists, no public name holds these |
| A pipeline's `__dict__` | A hook is given the pipeline that will run, but cannot return another |

covermap's own datasets also override `_describe` and `_exists`, as Kedro asks them to.
"""

from pathlib import Path, PurePosixPath
from typing import Any

from kedro.io import AbstractVersionedDataset, Version
from kedro.pipeline import Pipeline

from covermap.utils.storage import for_arrow


def is_versioned(dataset: Any) -> bool:
    return isinstance(dataset, AbstractVersionedDataset) and dataset._version is not None


def version_asked_of(dataset: Any) -> str | None:
    """The version in `catalog.load(name, version=...)`."""
    return dataset._version and dataset._version.load


def pin_version(dataset: Any, file: Path, save_version: str | None) -> None:
    """Make one of Kedro's versioned datasets use this file, laid out as NAME/VERSION/NAME."""
    dataset._filepath = PurePosixPath(Path(for_arrow(file.parent.parent)[0]).as_posix())
    dataset._version = Version(file.parent.name, save_version)


def replace_nodes(pipeline: Pipeline, other: Pipeline) -> None:
    """Make the pipeline that the session is about to run hold the other's nodes."""
    pipeline.__dict__ = dict(other.__dict__)
