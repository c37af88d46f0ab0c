"""Paths on a disk, or on any storage that fsspec reaches, such as s3://bucket/runs."""

from os import PathLike
from pathlib import Path
from typing import Any, cast

from covermap.utils.errors import InputError

Location = str | PathLike[str]


def as_path(location: Location, storage_options: dict[str, Any] | None = None) -> Path:
    """A `Path`, or for a URL a `UPath`, which has the same methods."""
    if isinstance(location, str) and "://" in location:
        from upath import UPath  # slow to import, and most runs are local

        try:
            path = UPath(location, **(storage_options or {}))
            path.fs  # noqa: B018 - this imports the storage's own package
        except (ImportError, ValueError) as error:
            raise InputError(f"{location} cannot be reached. {error}") from error
        return cast(Path, path)
    return Path(location).expanduser() if isinstance(location, str) else _from_object(location)


def _from_object(location: Any) -> Path:
    return location if hasattr(location, "fs") else Path(location).expanduser()


def is_remote(path: Path) -> bool:
    return not isinstance(path, Path)


def absolute(path: Path, start: Path | None = None) -> Path:
    """The path in full. A relative one starts at `start`, or else in the working folder."""
    return path if is_remote(path) else ((start or Path.cwd()) / path).resolve()


def for_arrow(path: Any) -> tuple[str, Any]:
    """The path and the file system, as pyarrow takes them."""
    return (path.path, path.fs) if is_remote(path) else (str(path), None)


def forget_listings(path: Any) -> None:
    """fsspec remembers what a remote folder held, and would miss what others have added."""
    if is_remote(path):
        path.fs.invalidate_cache()
