"""A batch of the user's rows, made ready as the refresh's own book was."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from covermap.book import (
    BaseModels,
    BookSchema,
    NewPolicies,
    ReadingSettings,
    Rows,
    prepare_policies,
)
from covermap.book.levelling import years_of
from covermap.features.encoding import Encoder, Features
from covermap.intervals.predictor import IntervalPredictor
from covermap.stats.conformal import exact
from covermap.trend.model import Index, Trend, year_of
from covermap.utils.arrays import Floats


@dataclass(frozen=True, eq=False)
class Batch:
    """All the `policies`, with their `reasons` for not being quoted; and the `rows` that have
    none.
    """

    policies: NewPolicies
    reasons: pd.Series
    rows: Rows
    X: Features
    years: Floats
    index: Index

    @property
    def point(self) -> Floats:
        """The champion's prediction, as the methods take it."""
        return self.rows.point * self.index.point


@dataclass(frozen=True)
class Pricer:
    """What a finished refresh needs to give a policy its predictions and its bounds."""

    schema: BookSchema
    models: BaseModels
    bins: Encoder
    ranges: dict[str, list[float]]
    predictor: IntervalPredictor
    trend: Trend
    reading: ReadingSettings
    as_at: date | None

    def prepare(self, raw: pd.DataFrame, first_row: int, *, with_outcomes: bool = False) -> Batch:
        policies = prepare_policies(
            raw,
            self.schema,
            self.models,
            self.reading,
            first_row,
            self.predictor.by,
            dated=with_outcomes or self.trend.is_applied,
            with_outcomes=with_outcomes,
        )
        rows = policies.rows
        reasons = policies.not_quoted.astype("str")
        # Methods were chosen to suit the book's prices, and so no lower one that is not positive.
        if self.schema.kind != "real":
            unpriced = (rows.point <= 0) & (rows.point < self.ranges[self.models.names[0]][0])
            reasons.iloc[rows.row[unpriced] - first_row] = "prediction not above zero"
            rows = rows.take(~unpriced)
        default = self.trend.next_year if self.as_at is None else year_of(self.as_at)
        years = np.where(np.isnan(own := years_of(rows)), default, own)
        return Batch(
            policies,
            reasons,
            rows,
            self.bins.encode(rows.X_with_groups),
            years,
            self.trend.at(years),
        )

    def bounds(self, batch: Batch) -> dict[float, tuple[Floats, Floats]]:
        """At each level, rising, for each row's own date."""
        table = self.predictor.predict_levels(batch.X, batch.point)
        levels = self.levels
        ends = (
            table[end].to_numpy().reshape(len(levels), len(batch.rows))
            for end in ("lower", "upper")
        )
        return {level: batch.index.carried(*own) for level, *own in zip(levels, *ends, strict=True)}

    @property
    def level(self) -> float:
        return float(1 - exact(self.predictor.alpha))

    @property
    def levels(self) -> list[float]:
        return sorted({self.level, *(float(exact(level)) for level in self.predictor.levels)})
