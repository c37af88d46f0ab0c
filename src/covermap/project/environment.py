"""What one session was told. It travels in that session's catalog."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from kedro.io import AbstractDataset, CatalogProtocol, DatasetError

from covermap.project.parameters import Globals, Parameters
from covermap.runs.formats import plain
from covermap.utils.storage import absolute, as_path

ENVIRONMENT = "environment"


@dataclass(frozen=True)
class Environment:
    """The checked settings. `typed` holds those from --params, and `entries` the catalog's."""

    name: str
    is_named: bool
    parameters: Parameters
    paths: Globals
    typed: dict[str, Any]
    entries: dict[str, Any]
    own_parameters: dict[str, Any]  # those of the user's nodes
    project_path: Path = Path()
    storage_options: dict[str, Any] | None = field(default=None, repr=False)

    @staticmethod
    def of(catalog: CatalogProtocol) -> Environment:
        return catalog.load(ENVIRONMENT)

    def locate(self, location: str) -> Path:
        return absolute(as_path(location, self.storage_options), self.project_path)

    @property
    def data_dir(self) -> Path:
        return self.locate(self.paths.data_dir)

    @property
    def settings(self) -> dict[str, Any]:
        """The parameters as a manifest records them."""
        return self.parameters.model_dump(mode="json") | plain(self.own_parameters)


class EnvironmentDataset(AbstractDataset[None, Environment]):
    """Kedro makes `path` absolute, which tells it the project's folder."""

    def __init__(
        self, environment: Environment, path: str, credentials: dict[str, Any] | None = None
    ) -> None:
        self.environment = replace(
            environment, project_path=Path(path), storage_options=credentials
        )

    def load(self) -> Environment:
        return self.environment

    def save(self, data: None) -> None:
        raise DatasetError("The settings come from conf/ and --params.")

    def _describe(self) -> dict[str, Any]:
        return {"name": self.environment.name}
