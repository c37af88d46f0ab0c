"""A run's hold on its id, and the removal of what stopped runs have left.

Beside its manifest, a run keeps two small files. CLAIMED stays for ever, so that no id is used
twice. RUNNING lists the folders that the run saves in, and goes when it ends. On a disk the run
also holds a lock, which the system frees if the process is killed.
"""

import datetime
import json
import os
import shutil
from collections.abc import Iterable
from datetime import UTC
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from covermap.runs.manifest import MANIFEST, id_at, runs_folder, started_at, started_ids
from covermap.utils.storage import forget_listings, is_remote

CLAIMED, RUNNING, LOCK = "claimed", "running.json", "lock"
# Object storage has no locks, so there a run is given up only after longer than any takes.
LONGEST_RUN = datetime.timedelta(hours=24)


class Claim:
    """The first free id from now on, and after every earlier run's, since clocks get set back."""

    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir
        self.run_id = max([id_at(datetime.datetime.now(UTC)), *started_ids(data_dir)[:1]])
        while not self._take():
            self.run_id = id_at(started_at(self.run_id) + datetime.timedelta(milliseconds=1))
        self._lock = None if is_remote(data_dir) else _lock_of(self._folder)
        if self._lock:
            self._lock.acquire()

    @property
    def _folder(self) -> Path:
        return runs_folder(self.data_dir) / self.run_id

    def _take(self) -> bool:
        """Making a folder, or a file that must be new, succeeds for one process only."""
        try:
            if not is_remote(self._folder):
                self._folder.mkdir(parents=True)
            elif self._folder.exists():
                return False
            with (self._folder / CLAIMED).open("xb") as file:
                file.write(self.run_id.encode())
        except FileExistsError:
            return False
        return True

    def announce(self, files: Iterable[Path]) -> None:
        """Record where the run will save, before it saves anything."""
        folders = ["/".join(file.parent.parts[len(self.data_dir.parts) :]) for file in files]
        (self._folder / RUNNING).write_bytes(json.dumps(folders).encode())

    def release(self) -> None:
        """End the run. Without a manifest, its files go too."""
        _clear(self.data_dir, self._folder)
        if self._lock:
            self._lock.release()


def remove_stopped_runs(data_dir: Path) -> None:
    """Remove the files of runs that were killed. Those under way are left alone."""
    for running in list(runs_folder(data_dir).glob(f"*/{RUNNING}")):
        folder = running.parent
        if is_remote(folder):
            if datetime.datetime.now(UTC) - started_at(folder.name) > LONGEST_RUN:
                _clear(data_dir, folder)
        elif os.access(folder, os.W_OK):
            try:
                with _lock_of(folder).acquire(timeout=0):
                    _clear(data_dir, folder)
            except Timeout:
                continue  # its process is alive


def _lock_of(folder: Path) -> FileLock:
    return FileLock(folder / LOCK, thread_local=False)


def _clear(data_dir: Path, folder: Path) -> None:
    forget_listings(folder)
    running = folder / RUNNING
    if not running.exists():
        return
    # An unfinished list was cut short by the kill, before anything was saved.
    if not (folder / MANIFEST).exists() and (listed := running.read_bytes()).endswith(b"]"):
        for own in (data_dir / name for name in json.loads(listed)):
            if own.name == folder.name and own.is_dir():
                _remove_folder(own)
    running.unlink()


def _remove_folder(folder: Any) -> None:
    if is_remote(folder):
        folder.fs.rm(folder.path, recursive=True)
    else:
        shutil.rmtree(folder)
