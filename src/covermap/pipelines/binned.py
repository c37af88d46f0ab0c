"""The features are binned once, and the bins travel with the prepared book."""

import numpy as np
import pandas as pd

from covermap.book import Rows, rows_of
from covermap.book.levelling import is_mature
from covermap.book.predictions import out_of_sample_parts
from covermap.book.schema import BookSchema
from covermap.comparison.inputs import ComparedRows
from covermap.features.encoding import Encoder, Features
from covermap.stats.losses import Loss
from covermap.trend.model import Trend

_BIN = "bin:"


def add_bins(book: pd.DataFrame) -> tuple[pd.DataFrame, Encoder]:
    """Bins come from the features alone, so every row may inform them."""
    X = rows_of(book.drop(columns="part")).X
    encoder = Encoder.learn(X)
    columns = [_BIN + name for name in encoder.names]
    bins = pd.DataFrame(encoder.encode(X).bins, book.index, columns, copy=False)
    return pd.concat([book, bins], axis=1), encoder


def binned_rows(prepared: pd.DataFrame, encoder: Encoder, *parts: str) -> tuple[Rows, Features]:
    """Some parts of the book, and their features as the library takes them, groups included."""
    rows = rows_of(prepared, *parts)
    bins = np.empty((len(encoder.names), len(rows)), np.uint16)
    for j, name in enumerate(encoder.names):
        bins[j] = rows.values(_BIN + name)
    return rows, Features(encoder, bins.T, rows.X_with_groups)


def compared_rows(rows: Rows, X: Features, loss: Loss) -> ComparedRows:
    models = list(rows.predictions)
    return ComparedRows.checked(X, rows.y, rows.predictions, rows.groups, models, loss)


def priced_rows(
    prepared: pd.DataFrame, encoder: Encoder, schema: BookSchema, trend: Trend
) -> tuple[Rows, Features]:
    """The rows that can judge a model: out of sample, and with no claims still coming in."""
    rows, X = binned_rows(prepared, encoder, *out_of_sample_parts(prepared, schema))
    mature = is_mature(rows, trend)
    return (rows, X) if mature.all() else (rows.take(mature), X.take(mature))
