"""The features are binned once, and the bins travel with the prepared book."""

import numpy as np
import pandas as pd

from covermap.book import Rows, rows_of
from covermap.core.features import Encoder, Features

_BIN = "bin:"


def add_bins(book: pd.DataFrame) -> tuple[pd.DataFrame, Encoder]:
    """Bins come from the features alone, so every row may inform them."""
    X = rows_of(book.drop(columns="part")).X
    encoder = Encoder.learn(X)
    columns = [_BIN + name for name in encoder.names]
    bins = pd.DataFrame(encoder.encode(X).bins, book.index, columns, copy=False)
    return pd.concat([book, bins], axis=1), encoder


def binned_rows(prepared: pd.DataFrame, encoder: Encoder, part: str) -> tuple[Rows, Features]:
    """One part of the book, and its features as the library takes them, groups included."""
    rows, places = rows_of(prepared, part), np.flatnonzero(prepared["part"] == part)
    bins = np.array([prepared[_BIN + name].to_numpy()[places] for name in encoder.names])
    return rows, Features(encoder, bins.T, rows.X_with_groups)
