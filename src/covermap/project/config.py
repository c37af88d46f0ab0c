"""The configuration loader. It checks every setting, and works in any folder.

Settings come in layers, each over the one before: covermap's defaults, conf/base, the
environment, and --params. They are written as for Kedro's OmegaConfigLoader. That one keeps its
state in OmegaConf's global resolvers and applies --params first, which reorders the models.
"""

import json
import re
import threading
import warnings
from collections.abc import Callable
from copy import deepcopy
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from kedro.config import AbstractConfigLoader
from kedro.framework.project import pipelines
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from omegaconf.resolvers import oc

from covermap.project.conf_files import BASE_ENV, DEFAULT_ENV, KINDS, ConfSource
from covermap.project.default_conf import DEFAULT_CONF
from covermap.project.environment import ENVIRONMENT, Environment
from covermap.project.parameters import Globals, Parameters
from covermap.project.validation import validated
from covermap.utils.errors import InputError, suggest

STORAGE = "storage"  # the credentials for a data_dir or a file on object storage
USERS_ROWS = ("raw_book", "new_policies", "outcomes")
_REFERENCE = re.compile(r"\$\{(globals:|runtime_params:)?\s*(\w+)")
_ABSENT: Any = object()
_RESOLVING = threading.RLock()  # every loader in the process shares OmegaConf's resolvers


class ConfigLoader(AbstractConfigLoader):
    """Each kind of configuration by its name, such as `config["catalog"]`.

    Attributes:
        parameters, paths: The checked contents of parameters.yml and globals.yml.
        config_patterns: The kinds of file. A plugin may add its own.
    """

    def __init__(
        self,
        conf_source: str,
        env: str | None = None,
        runtime_params: dict[str, Any] | None = None,
        *,
        config_patterns: dict[str, Any] | None = None,
        custom_resolvers: dict[str, Callable[..., Any]] | None = None,
        restrict_runtime_params_type_selection: bool = False,
    ) -> None:
        super().__init__(str(conf_source), env, runtime_params)
        self.config_patterns = {kind: [f"{kind}*"] for kind in KINDS} | (config_patterns or {})
        self._resolvers = custom_resolvers or {}
        self._source = ConfSource(str(conf_source))
        self._env = env or DEFAULT_ENV
        self._layers = self._find_layers()
        references = self._references()
        typed_globals = {*Globals.model_fields, *references["globals:"], *self._merged("globals")}
        self._typed_globals = typed_globals - {*Parameters.model_fields}
        self._own_names = set().union(*references.values()) - _OUR_NAMES
        self._globals = OmegaConf.create(self._with_typed("globals"))
        self["globals"] = self._resolved("globals", self._globals)
        self.paths = validated(Globals, self._ours(self["globals"]))
        self["globals"] |= self.paths.model_dump()
        self._globals = OmegaConf.create(_escaped(self["globals"]))
        if restrict_runtime_params_type_selection:
            self._refuse_typed_types()

    def __missing__(self, kind: str) -> dict[str, Any]:
        if kind not in self.config_patterns:
            raise KeyError(f"No files hold the configuration {kind!r}.")
        if kind == "parameters":
            return self._all_parameters | dict(self.parameters)
        found = self._resolved(kind, OmegaConf.create(self._merged(kind)))
        return self._completed(found) if kind == "catalog" else found

    @cached_property
    def _all_parameters(self) -> dict[str, Any]:
        return self._resolved("parameters", OmegaConf.create(self._with_typed("parameters")))

    @cached_property
    def parameters(self) -> Parameters:
        settings = self._ours(self._all_parameters)
        if set(settings) - set(Parameters.model_fields):  # a node of the user's may take them
            inputs = (name for pipeline in pipelines.values() for name in pipeline.inputs())
            used = {name.removeprefix("params:").split(".")[0] for name in inputs if ":" in name}
            settings = {k: v for k, v in settings.items() if k not in used - _OUR_NAMES}
        return validated(Parameters, settings)

    def _find_layers(self) -> list[tuple[ConfSource, str]]:
        source, known = self._source, self._source.environments
        if self.env and self.env not in [*known, BASE_ENV, DEFAULT_ENV]:
            remedy = suggest(self.env, known) if known else "`covermap init` drafts one."
            raise InputError(f"There is no environment {self.env!r} in {source.location}. {remedy}")
        layers = [(ConfSource(str(DEFAULT_CONF)), BASE_ENV)]
        is_checkout = Path(source.location).resolve() == DEFAULT_CONF
        for env in dict.fromkeys([BASE_ENV, self._env]):
            if not (is_checkout and env == BASE_ENV):
                source.refuse_strays(env, self.config_patterns)
                layers.append((source, env))
        return layers

    def _references(self) -> dict[str, set[str]]:
        """The variables that the files refer to, by resolver: ${globals:year}, or plain ${year}."""
        found: dict[str, set[str]] = {"": set(), "globals:": set(), "runtime_params:": set()}
        for source, env in self._layers:
            for data in source.files(env).values():
                for resolver, name in _REFERENCE.findall(data.decode(errors="replace")):
                    found[resolver].add(name)
        return found

    def _merged(self, kind: str) -> dict[str, Any]:
        layers = list(self._layers)
        if kind == "credentials":  # conf/local is the one folder that `kedro package` leaves out
            layers.insert(-1, (self._source, DEFAULT_ENV))
        merged: dict[str, Any] = {}
        for source, env in layers:
            own = source.load(env, kind)
            if kind == "parameters":
                # A group with every line commented out reads as null, and keeps its defaults.
                own = {
                    k: v
                    for k, v in own.items()
                    if v is not None or not isinstance(merged.get(k), dict)
                }
            merged = _overlaid(merged, own) if kind == "parameters" else merged | own
        return merged

    def _with_typed(self, kind: str) -> dict[str, Any]:
        typed = {
            key: value
            for key, value in self.runtime_params.items()
            if (key in self._typed_globals) == (kind == "globals")
        }
        return _overlaid(self._merged(kind), _escaped(typed))

    def _resolved(self, kind: str, config: DictConfig) -> dict[str, Any]:
        typed = OmegaConf.create(_escaped(self.runtime_params))
        resolvers: dict[str, Callable[..., Any]] = {
            "globals": partial(_look_up, self._globals, "globals.yml"),
            "runtime_params": partial(_look_up, typed, "--params"),
            "oc.env": oc.env,
            **self._resolvers,
        }
        with _RESOLVING, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # OmegaConf 2.4 renames this call, which 2.3 needs
            for name, resolver in resolvers.items():
                OmegaConf.register_new_resolver(name, resolver, replace=True)
            try:
                found: Any = OmegaConf.to_container(config, resolve=True)
            except OmegaConfBaseException as error:
                cause = str(error).splitlines()[0]
                raise InputError(f"{kind}.yml, at {error.full_key!r}: {cause}") from error
        return {key: value for key, value in found.items() if not str(key).startswith("_")}

    def _ours(self, settings: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in settings.items() if key not in self._own_names}

    def _completed(self, catalog: dict[str, Any]) -> dict[str, Any]:
        """The catalog with credentials for its storage, and with no preview of the user's rows."""
        if STORAGE in self["credentials"]:
            for entry in catalog.values():
                if str(entry.get("type")).startswith("covermap.project."):
                    entry.setdefault("credentials", STORAGE)
        for name in set(USERS_ROWS) & set(catalog):
            hidden = {"metadata": {"kedro-viz": {"layer": "inputs", "preview": False}}}
            catalog[name] = _overlaid(hidden, catalog[name])
        # Sessions share one hook object, so each catalog carries its own session's settings.
        environment = Environment(
            self._env,
            self.env is not None,
            self.parameters,
            self.paths,
            self.runtime_params,
            deepcopy(catalog),
            {k: v for k, v in self._ours(self._all_parameters).items() if k not in _OUR_NAMES},
        )
        entry = {
            "type": "covermap.project.environment.EnvironmentDataset",
            "path": ".",
            "environment": environment,
        }
        return catalog | {
            ENVIRONMENT: entry
            | ({"credentials": STORAGE} if STORAGE in self["credentials"] else {})
        }

    def _refuse_typed_types(self) -> None:
        """Where Kedro serves requests, a caller's parameters must not choose a dataset's class."""
        types = re.findall(r'"type": "([^"]*)"', json.dumps(self._merged("catalog")))
        if self.runtime_params and any("${" in name for name in types):
            raise InputError("In a service, a catalog entry's type cannot come from a variable.")


_OUR_NAMES = {*Globals.model_fields, *Parameters.model_fields}


def _look_up(config: DictConfig, where: str, name: str, default: Any = _ABSENT) -> Any:
    if (value := OmegaConf.select(config, name, default=default)) is _ABSENT:
        raise InputError(f"{name!r} is not in {where}.")
    return value


def _overlaid(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """Merged at every depth. Keys keep their first place, since the first model is the champion."""
    merged = dict(under)
    for key, value in over.items():
        are_groups = isinstance(value, dict) and isinstance(under.get(key), dict)
        merged[key] = _overlaid(under[key], value) if are_groups else value
    return merged


def _escaped(value: Any) -> Any:
    """A value that OmegaConf gives back unchanged, even if it holds ${."""
    if isinstance(value, dict):
        return {key: _escaped(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_escaped(item) for item in value]
    if value is None or isinstance(value, int | float):
        return value
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", str(value))
