"""The files of settings, read from a folder, an archive or object storage.

Nothing here goes through a glob, which would take the folder `Motor [2024]` for a pattern.
"""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

import fsspec
import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from covermap.utils.errors import InputError, suggest

DEFAULT_ENV, BASE_ENV = "local", "base"
KINDS = ("globals", "parameters", "catalog", "credentials", "logging")
_SUFFIXES = (".yml", ".yaml", ".json")
_ARCHIVES = {".zip": "zip", ".tar": "tar", ".tgz": "tar", ".gz": "tar"}


class ConfSource:
    """The environments in a conf folder, or in what `kedro package` made of one."""

    def __init__(self, location: str) -> None:
        self.location = location
        if protocol := _ARCHIVES.get(PurePosixPath(location).suffix):
            self.fs = fsspec.filesystem(protocol, fo=location, skip_instance_cache=True)
            top = self._names("")
            self.root = "conf" if "conf" in top else ""
        else:
            self.fs, self.root = fsspec.core.url_to_fs(location)

    def _names(self, folder: str) -> list[str]:
        if folder and not self.fs.isdir(folder):
            return []
        names = (PurePosixPath(path).name for path in self.fs.ls(folder, detail=False))
        return sorted(name for name in names if name and not name.startswith("."))

    def _path(self, *parts: str) -> str:
        return "/".join(filter(None, [self.root, *parts]))

    @property
    def environments(self) -> list[str]:
        return [name for name in self._names(self.root) if self.fs.isdir(self._path(name))]

    def files(self, env: str) -> dict[str, bytes]:
        """An environment's YAML and JSON files, by their paths within it."""
        return {name: self.fs.cat_file(self._path(env, name)) for name in self._walk(env, "")}

    def _walk(self, env: str, folder: str) -> Iterator[str]:
        for name in self._names(self._path(env, folder)):
            within = f"{folder}/{name}".removeprefix("/")
            if self.fs.isdir(self._path(env, within)):
                yield from self._walk(env, within)
            elif name.removesuffix(".txt").endswith(_SUFFIXES):  # as Notepad saves it
                yield within

    def refuse_strays(self, env: str, kinds: Iterable[str]) -> None:
        """Refuse settings that would be passed over in silence."""
        kinds = list(kinds)
        for name in self._walk(env, ""):
            is_read = kind_of(name, kinds) and not name.endswith(".txt")
            if not is_read and not name.endswith(".json"):
                remedy = suggest(name, [f"{kind}.yml" for kind in kinds])
                raise InputError(f"{self.location}/{env}/{name} would not be read. {remedy}")
        for name in self._names(self.root):
            if name.startswith(KINDS[:3]) and name.endswith(_SUFFIXES):
                raise InputError(
                    f"{self.location}/{name} would not be read. Move it into an environment's "
                    f"folder, such as {self.location}/{env}."
                )

    def load(self, env: str, kind: str) -> dict[str, Any]:
        """An environment's settings of one kind, with their ${...} still unresolved."""
        found: dict[str, Any] = {}
        for name in self._walk(env, ""):
            if kind_of(name, dict.fromkeys([*KINDS, kind])) == kind:
                shown = f"{self.location}/{env}/{name}"
                own = _parse(shown, self.fs.cat_file(self._path(env, name)))
                _add(found, own, shown, nested=kind == "parameters")
        return found


def kind_of(name: str, kinds: Iterable[str]) -> str | None:
    """As in Kedro: the file's name begins with the kind, or else that of a folder above it."""
    parts = PurePosixPath(name).parts[::-1]
    return next((kind for part in parts for kind in kinds if part.startswith(kind)), None)


def _parse(name: str, data: bytes) -> dict[Any, Any]:
    try:
        settings = OmegaConf.to_container(OmegaConf.create(data.decode("utf-8-sig")))
    except (UnicodeError, yaml.YAMLError, OmegaConfBaseException, AssertionError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise InputError(f"{name} is not valid YAML in UTF-8: {cause}") from error
    if not isinstance(settings, dict):
        raise InputError(f"{name} must hold settings, each as key: value.")
    return settings


def _add(found: dict[str, Any], own: dict[str, Any], file: str, nested: bool) -> None:
    """Two files of one environment may share a group of parameters, but no key."""
    for key, value in own.items():
        if nested and isinstance(value, dict) and isinstance(found.get(key), dict):
            _add(found[key], value, file, nested)
        elif key in found and not str(key).startswith("_"):
            raise InputError(f"{file} sets {key!r}, as another file beside it does. Keep one.")
        else:
            found[key] = value
