"""The manifest: written last and at once, it is what makes a run count."""

import datetime
import hashlib
import json
import os
import re
from datetime import UTC
from pathlib import Path
from typing import Any

from covermap.utils.storage import forget_listings, is_remote

FORMAT_VERSION = 2
MANIFEST = "run_manifest.json"
REQUIRED_KEYS = {"format_version", "run_id", "kind", "env", "settings", "entries"}
_ID_FORMAT = "%Y-%m-%dT%H.%M.%S.%fZ"
_ID = re.compile(r"\d{4}-\d\d-\d\dT\d\d\.\d\d\.\d\d\.\d{3}Z")


def runs_folder(data_dir: Path) -> Path:
    """It holds a folder for each run that was ever started."""
    return data_dir / "00_runs" / MANIFEST


def manifest_path(data_dir: Path, run_id: str) -> Path:
    return runs_folder(data_dir) / run_id / MANIFEST


def started_ids(data_dir: Path) -> list[str]:
    """Every run's id, whether it finished or not, newest first."""
    folder = runs_folder(data_dir)
    forget_listings(folder)
    names = [path.name for path in folder.iterdir()] if folder.is_dir() else []
    return sorted(filter(_ID.fullmatch, names), reverse=True)


def started_at(run_id: str) -> datetime.datetime:
    return datetime.datetime.strptime(run_id, _ID_FORMAT).replace(tzinfo=UTC)


def id_at(moment: datetime.datetime) -> str:
    """Kedro's form of a version, to the millisecond."""
    return moment.strftime(_ID_FORMAT)[:-4] + "Z"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def describe_entry(data_dir: Path, path: Path) -> dict[str, Any]:
    """A saved file as the manifest lists it. The path is relative, so that data_dir can move."""
    _flush(path)
    relative = "/".join(path.parts[len(data_dir.parts) :])
    return {"path": relative, "bytes": path.stat().st_size, "sha256": checksum(path)}


def write_manifest(data_dir: Path, manifest: dict[str, Any]) -> None:
    """A disk needs a draft and a rename for that; object storage shows only whole files."""
    path = manifest_path(data_dir, manifest["run_id"])
    draft = path if is_remote(path) else path.with_suffix(".draft")
    draft.write_bytes(json.dumps(manifest, indent=2, allow_nan=False).encode())
    if draft != path:
        _flush(draft)
        draft.replace(path)


def _flush(path: Path) -> None:
    """Reach the disk now, so that after a power cut no manifest lists a short file."""
    if not is_remote(path):
        with path.open("rb+") as file:
            os.fsync(file.fileno())
