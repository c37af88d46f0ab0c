"""The bias and variance split, which refits the base models and so runs only on request."""

import numpy as np
import pandas as pd

from covermap.book import BaseModels, BookSchema, Rows, refit_base_models, rows_of, simulate_book
from covermap.comparison import bias_variance
from covermap.models.simulator import Truth
from covermap.pipelines.local_comparison.settings import ComparisonSettings
from covermap.utils.arrays import Floats
from covermap.utils.errors import InputError
from covermap.utils.folds import sample
from covermap.utils.parallel import parallel_map

MAX_TEST_ROWS = 200_000  # every refit's predictions are held at once


def true_law(schema: BookSchema, seed: int) -> Truth | None:
    """The truth behind a simulated book, or None for a real one."""
    return simulate_book(schema.n_rows, seed=seed).truth if schema.simulated else None


def split_squared_loss(
    prepared: pd.DataFrame,
    schema: BookSchema,
    models: BaseModels,
    settings: ComparisonSettings,
    seed: int,
) -> pd.DataFrame:
    """Refit on fresh outcomes where the book is simulated, and otherwise on bootstrap samples.

    The simulated book's tariffs were never fitted, so there too the base models are refitted.
    """
    if not settings.bias_variance_refits:
        return bias_variance.nothing()
    if not (models.fitted or schema.simulated):
        raise InputError(
            "The bias and variance split refits the models, and those in book.predictions cannot "
            "be refitted here. Set local_comparison.bias_variance_refits to 0, or pass your own "
            "refits to covermap.comparison.split_squared_loss."
        )
    training = rows_of(prepared, "training")
    test = rows_of(prepared, "test")
    test = test.take(sample(np.arange(len(test)), MAX_TEST_ROWS, seed))
    truth = true_law(schema, seed)

    def refit(draw: int) -> dict[str, Floats]:
        if truth is None:
            rows = _bootstrap(training, draw)
        else:
            rows = rows_of(prepared.assign(y=truth.draw(draw)[prepared["row"]]), "training")
        return refit_base_models(rows, schema, seed=draw).predict(test.X, test.exposure)

    refits = parallel_map(refit, range(seed + 1, seed + 1 + settings.bias_variance_refits))
    true_mean = None if truth is None else truth.mean[test.row]
    return bias_variance.split_squared_loss(
        test.X, test.y, refits, true_mean=true_mean, groups=test.groups
    )


def _bootstrap(rows: Rows, seed: int) -> Rows:
    """Whole ids, drawn with replacement."""
    ids = np.arange(len(rows)) if rows.groups is None else pd.factorize(rows.groups)[0]
    count = int(ids.max()) + 1
    copies = np.bincount(np.random.default_rng(seed).integers(count, size=count), minlength=count)
    return rows.take(np.repeat(np.arange(len(rows)), copies[ids]))
