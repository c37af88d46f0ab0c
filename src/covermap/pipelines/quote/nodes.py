"""Each batch of new policies is quoted alone, so no answer depends on the rows around it."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from joblib import cpu_count

from covermap.assessment.model import CoverageModel
from covermap.book import BaseModels, BookSchema, ReadingSettings, Rows, prepare_policies
from covermap.comparison import Comparison, SoleModel
from covermap.core.conformal import exact
from covermap.core.errors import InputError
from covermap.core.features import Encoder, Features
from covermap.core.parallel import parallel_map
from covermap.intervals import IntervalPredictor

log = logging.getLogger(__name__)
MOST_BATCHES_AT_ONCE = 8  # bounds the memory on a machine with many cores
_WINNER_COLUMNS = {
    "realised_winner": "realised_winner",
    "expected_winner": "expected_winner",
    "segment": "winner_segment",
    "routed_model": "routed_model",
    "routed_prediction": "routed_prediction",
}


@dataclass(frozen=True)
class Quoter:
    """All that a finished refresh knows about a policy."""

    schema: BookSchema
    models: BaseModels
    bins: Encoder
    never_missing: list[str]
    ranges: dict[str, list[float]]
    predictor: IntervalPredictor
    coverage: CoverageModel
    comparison: Comparison | SoleModel
    reading: ReadingSettings

    def quote(self, batch: pd.DataFrame, first_row: int) -> pd.DataFrame:
        policies = prepare_policies(
            batch, self.schema, self.models, self.reading, first_row, self.predictor.by
        )
        rows, reasons = policies.rows, policies.not_quoted.astype("str")
        # Methods were chosen to suit the book's prices, and so no lower one that is not positive.
        if self.schema.kind != "real":
            unpriced = (rows.point <= 0) & (rows.point < self.ranges[self.models.names[0]][0])
            reasons.iloc[rows.row[unpriced] - first_row] = "prediction not above zero"
            rows = rows.take(~unpriced)
        answers = self._answer(rows).set_axis(pd.Index(rows.row))
        answers = answers.astype({"under_covered": "boolean", "unfamiliar": "boolean"})
        answers = answers.reindex(pd.Index(policies.row, name="row")).reset_index()
        if policies.id is not None:
            answers.insert(1, "id", policies.id.astype("str").array)
        return answers.assign(not_quoted=reasons.array)

    def _answer(self, rows: Rows) -> pd.DataFrame:
        X = self.bins.encode(rows.X_with_groups)
        interval = self.predictor.predict(X, rows.point)
        coverage = self.coverage.predict(X, interval["lower"], interval["upper"], rows.point)
        winners = self.comparison.predict(X, rows.predictions)
        basis = {
            "level": float(1 - exact(self.predictor.alpha)),
            "method": self.predictor.method,
            "interval_model": self.models.names[0],
        }
        parts = [
            interval,
            self._further_levels(X, rows),
            pd.DataFrame(basis, index=X.index),
            coverage.astype({"segment": "str"}).rename(columns={"segment": "coverage_segment"}),
            self._unfamiliar(rows),
            winners[list(_WINNER_COLUMNS)].rename(columns=_WINNER_COLUMNS),
            pd.DataFrame(rows.predictions).add_prefix("prediction_"),
        ]
        return pd.concat(parts, axis=1)

    def _further_levels(self, X: Features, rows: Rows) -> pd.DataFrame:
        """Columns such as lower_99.5 and upper_99.5."""
        columns = {}
        if levels := sorted(set(self.predictor.levels)):
            bounds = self.predictor.predict_levels(X, rows.point)
            for level in levels:
                own = bounds[np.isclose(bounds["level"], level, rtol=0, atol=1e-12)]
                for end in ("lower", "upper"):
                    columns[f"{end}_{100 * level:.10g}"] = own[end].to_numpy()
        return pd.DataFrame(columns, index=X.index)

    def _unfamiliar(self, rows: Rows) -> pd.DataFrame:
        """Unseen levels, values out of the book's range, and gaps where the book had none."""
        X = rows.X
        flags = self.bins.unfamiliar(X)
        flags[self.never_missing] |= X[self.never_missing].isna()
        for model, column in self.schema.predictions.items():
            (low, high), own = self.ranges[model], rows.predictions[model]
            flags[column] = flags.get(column, False) | (own < low) | (own > high)
        flagged = flags.any(axis=1)
        names = [", ".join(flags.columns[row]) for row in flags[flagged].to_numpy()]
        listed = pd.Series(names, X.index[flagged], dtype="str").reindex(X.index)
        return pd.DataFrame({"unfamiliar": flagged, "unfamiliar_features": listed})


def quote_policies(
    batches: Iterable[pd.DataFrame] | pd.DataFrame,
    schema: BookSchema,
    models: BaseModels,
    bins: Encoder,
    quality: pd.DataFrame,
    ranges: dict[str, list[float]],
    predictor: IntervalPredictor,
    coverage_models: dict[str, CoverageModel],
    comparison: Comparison | SoleModel,
    reading: ReadingSettings,
) -> Iterator[pd.DataFrame]:
    """The quotes in pieces, which are made as the dataset writes them.

    A catalog entry that replaces `new_policies` may give one whole table.
    """
    complete = set(quality.loc[quality["missing"] == 0, "column"])
    never_missing = [name for name in bins.names if name in complete]
    coverage = coverage_models[predictor.method]
    quoter = Quoter(
        schema, models, bins, never_missing, ranges, predictor, coverage, comparison, reading
    )
    return _quote_in_turn(quoter, [batches] if isinstance(batches, pd.DataFrame) else batches)


def _quote_in_turn(quoter: Quoter, batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    numbered = _with_first_rows(batches)
    while some := list(islice(numbered, min(cpu_count(), MOST_BATCHES_AT_ONCE))):
        if done := some[0][1]:
            log.info("%14s%s policies done", "", f"{done:,}")
        yield from parallel_map(lambda pair: quoter.quote(*pair), some)


def _with_first_rows(batches: Iterable[pd.DataFrame]) -> Iterator[tuple[pd.DataFrame, int]]:
    first_row = 0
    for batch in batches:
        if len(batch):
            yield batch, first_row
            first_row += len(batch)
    if not first_row:
        raise InputError("There are no policies to quote: the file has no rows.")
