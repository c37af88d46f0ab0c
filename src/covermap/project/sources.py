"""The datasets that read the user's files. The project's hooks tell them how."""

from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

import pandas as pd
from kedro.io import AbstractDataset, DatasetError

from covermap.book.settings import BookSettings
from covermap.models.simulator import simulate_book
from covermap.reading.files import read_book, read_policies
from covermap.utils.errors import InputError
from covermap.utils.storage import as_path

# The table that `covermap.refresh` was given, for the session that it starts.
GIVEN_BOOK: ContextVar[pd.DataFrame | None] = ContextVar("book", default=None)


class Source(AbstractDataset[None, Any]):
    """A file of the user's. `columns` are those in use, or None for all."""

    def __init__(
        self,
        *,
        filepath: str | None,
        credentials: dict[str, Any] | None = None,
        metadata: Any = None,
    ) -> None:
        self.filepath, self.credentials, self.metadata = filepath, credentials, metadata
        self.book = BookSettings()
        self.columns: list[str] | None = None

    def save(self, data: None) -> None:
        raise DatasetError("covermap never writes to the user's files.")

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self.filepath}


class BookDataset(Source):
    """The book as it arrives: a caller's frame, a file or, without either, the simulated one."""

    seed = 0
    frame: pd.DataFrame | None = None

    def load(self) -> pd.DataFrame:
        if self.frame is not None:
            return self.frame.copy(deep=False)
        if self.filepath is None:
            return simulate_book(self.book.simulated_policies, seed=self.seed).table
        return read_book(as_path(self.filepath, self.credentials), self.book.reading, self.columns)


class PoliciesDataset(Source):
    """Policies in batches. Parquet is streamed; CSV and Excel are read whole."""

    batch_rows = 100_000

    def load(self) -> Iterator[pd.DataFrame]:
        if self.filepath is None:
            raise InputError("No file of policies is named. Set its path in globals.yml.")
        path = as_path(self.filepath, self.credentials)
        return read_policies(path, self.book.reading, self.batch_rows, self.columns)
