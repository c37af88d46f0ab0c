"""Kedro's configuration loader, made to check every setting and to work in any folder."""

import re
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any

from kedro.config import OmegaConfigLoader

from covermap.core.errors import InputError, suggest
from covermap.project.default_conf import DEFAULT_CONF
from covermap.project.parameters import Globals, Parameters
from covermap.project.validation import validated

DEFAULT_ENV = "local"
_FILE_NAMES = ("globals", "parameters", "catalog", "credentials", "logging")
_REFERENCE = re.compile(r"\$\{(?:globals|runtime_params):\s*(\w+)")


class ConfigLoader(OmegaConfigLoader):
    """An environment over conf/base; where the folder has none, over the project's own."""

    def __init__(
        self, conf_source: str, env: str | None = None, runtime_params: dict[str, Any] | None = None
    ) -> None:
        conf, given = Path(conf_source), runtime_params or {}
        _check_folders(conf, env)
        self.own_names = _own_names(conf / (env or DEFAULT_ENV))
        # Kedro 1.7 calls what OmegaConf 2.4 deprecates, which is nothing that a user can mend.
        warnings.filterwarnings("ignore", r"register_new_resolver\(\) is deprecated")
        base = "base" if (conf / "base").is_dir() else str(DEFAULT_CONF / "base")
        super().__init__(
            conf_source,
            env,
            {key: value for key, value in given.items() if key not in Globals.model_fields},
            base_env=base,
            default_run_env=DEFAULT_ENV if (conf / DEFAULT_ENV).is_dir() else base,
            config_patterns={"globals": ["globals*"]},
            merge_strategy={"parameters": "soft"},
        )
        self.given_paths = {
            key: value for key, value in given.items() if key in Globals.model_fields
        }
        paths = validated(Globals, self._ours(self["globals"] | self.given_paths))
        self["globals"] |= {
            key: path and _expand_home(path) for key, path in paths.model_dump().items()
        }

    def __getitem__(self, key: str) -> dict[str, Any]:
        return dict(self.parameters) if key == "parameters" else super().__getitem__(key)

    @cached_property
    def parameters(self) -> Parameters:
        return validated(Parameters, self._ours(super().__getitem__("parameters")))

    def _ours(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Without the user's own variables, and the templates that Kedro marks by an underscore."""
        return {k: v for k, v in settings.items() if k not in self.own_names and str(k)[0] != "_"}

    @staticmethod
    def _soft_merge(
        config: dict[str, Any], env_config: dict[str, Any], env_path: str | None = None
    ) -> Any:
        # A group whose settings are all commented out reads as null, and keeps its defaults.
        emptied = [
            k for k, v in env_config.items() if v is None and isinstance(config.get(k), dict)
        ]
        return OmegaConfigLoader._soft_merge(config, env_config | {key: {} for key in emptied})

    def _is_hidden(self, path_str: str) -> bool:
        # The project's own files count even when it is installed in a folder such as .venv.
        return not Path(path_str).is_relative_to(DEFAULT_CONF / "base") and super()._is_hidden(
            path_str
        )


def _own_names(folder: Path) -> set[str]:
    """The variables that an environment's files refer to, such as ${globals:bucket}."""
    texts = (file.read_text("utf-8") for file in folder.glob("[!.]*.y*ml"))
    used = {name for text in texts for name in _REFERENCE.findall(text)}
    return used - {*Globals.model_fields, *Parameters.model_fields}


def _expand_home(path: str) -> str:
    return Path(path).expanduser().as_posix() if path.startswith("~") else path


def _check_folders(conf: Path, env: str | None) -> None:
    """Refuse settings that Kedro would pass over in silence."""
    if (conf / "base").is_dir() and not (conf / "base" / "catalog.yml").is_file():
        raise InputError(
            f"{conf / 'base'} would hide covermap's defaults. Rename it to {DEFAULT_ENV!r}, or to "
            f"a name that you then give with --env."
        )
    folder = conf / (env or DEFAULT_ENV)
    if env and not folder.is_dir():
        known = [path.name for path in conf.glob("[!.]*") if path.is_dir()]
        remedy = suggest(env, known) if known else "`covermap init` drafts one."
        raise InputError(f"There is no environment {env!r} in {conf}. {remedy}")
    for file in [*folder.glob("[!.]*.y*ml"), *folder.glob("[!.]*.y*ml.txt")]:
        if not file.name.startswith(_FILE_NAMES) or file.suffix == ".txt":  # as Notepad saves it
            remedy = suggest(file.name, [f"{name}.yml" for name in _FILE_NAMES])
            raise InputError(f"{file} would not be read. {remedy}")
