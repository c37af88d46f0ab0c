"""The manifest: written last and at once, it is what makes a run count."""

import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1
MANIFEST = "run_manifest.json"
_ID_FORMAT = "%Y-%m-%dT%H.%M.%S.%fZ"
_ID_PATTERN = "????-??-??T??.??.??.???Z"


def _folder(data_dir: Path) -> Path:
    return data_dir / "00_runs" / MANIFEST


def manifest_path(data_dir: Path, run_id: str) -> Path:
    return _folder(data_dir) / run_id / MANIFEST


def finished_ids(data_dir: Path) -> list[str]:
    """The runs that have a manifest, newest first."""
    found = _folder(data_dir).glob(f"{_ID_PATTERN}/{MANIFEST}")
    return sorted((path.parent.name for path in found), reverse=True)


def started_at(run_id: str) -> datetime:
    return datetime.strptime(run_id, _ID_FORMAT).replace(tzinfo=UTC)


def claim_id(data_dir: Path, wanted: str) -> str:
    """Reserve the first free id from the wanted one on, and after every earlier run's.

    Making a folder succeeds for one process only, so two runs never share an id.
    """
    folder = _folder(data_dir)
    folder.mkdir(parents=True, exist_ok=True)
    run_id = max([wanted, *(path.name for path in folder.glob(_ID_PATTERN))])
    while True:
        try:
            (folder / run_id).mkdir()
        except FileExistsError:
            later = started_at(run_id) + timedelta(milliseconds=1)
            run_id = later.strftime(_ID_FORMAT)[:-4] + "Z"
        else:
            return run_id


def describe_entry(data_dir: Path, path: Path) -> dict[str, Any]:
    """A saved file as the manifest lists it. The path is relative, so that data_dir can move."""
    _flush(path)
    return {"path": path.relative_to(data_dir).as_posix(), "bytes": path.stat().st_size}


def write_manifest(data_dir: Path, manifest: dict[str, Any]) -> None:
    path = manifest_path(data_dir, manifest["run_id"])
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(manifest, indent=2, allow_nan=False), encoding="utf-8")
    _flush(draft)
    draft.replace(path)


def _flush(path: Path) -> None:
    """Reach the disk now, so that after a power cut no manifest lists a short file."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())
