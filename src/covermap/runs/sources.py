"""The datasets that read the user's files. The project's hooks tell them how."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from kedro.io import AbstractDataset, DatasetError

from covermap.book import BookSettings, ReadingSettings, read_book, read_policies, simulate_book
from covermap.core.errors import InputError


class _Source(AbstractDataset[None, Any]):
    def __init__(self, *, filepath: str | None, metadata: Any = None) -> None:
        self.filepath, self.metadata = filepath, metadata

    def save(self, data: None) -> None:
        raise DatasetError("covermap never writes to the user's files.")

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self.filepath}


class BookDataset(_Source):
    """The book as it arrives; without a path, the simulated one."""

    book: BookSettings
    seed: int

    def load(self) -> pd.DataFrame:
        if self.filepath is None:
            return simulate_book(self.book.simulated_policies, seed=self.seed).table
        return read_book(self.filepath, reading=self.book.reading)


class NewPoliciesDataset(_Source):
    """Policies to quote, in batches. Parquet is streamed; CSV and Excel are read whole."""

    reading: ReadingSettings
    batch_rows: int

    def load(self) -> Iterator[pd.DataFrame]:
        if self.filepath is None:
            raise InputError("Name the policies to quote: --params quotes_path=FILE.")
        return read_policies(self.filepath, reading=self.reading, batch_rows=self.batch_rows)
