"""One batch of new policies, each with its interval, its flags and its winners."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from covermap.assessment.model import CoverageModel
from covermap.book.rates import with_rates
from covermap.comparison.model import Comparison, SoleModel
from covermap.distribution.calibrated import DistributionModel
from covermap.quoting.pricer import Batch, Pricer
from covermap.quoting.settings import QuoteSettings
from covermap.stats.conformal import exact
from covermap.trend.model import FAR_AHEAD
from covermap.utils.arrays import Floats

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

    pricer: Pricer
    never_missing: list[str]
    coverage: CoverageModel
    comparison: Comparison | SoleModel
    distribution: DistributionModel
    settings: QuoteSettings

    def quote(self, batch: Batch) -> pd.DataFrame:
        policies = batch.policies
        answers = self._answer(batch).set_axis(pd.Index(batch.rows.row))
        answers = answers.astype({"under_covered": "boolean", "unfamiliar": "boolean"})
        answers = answers.reindex(pd.Index(policies.row, name="row")).reset_index()
        if policies.id is not None:
            answers.insert(1, "id", policies.id.astype("str").array)
        return answers.assign(not_quoted=batch.reasons.array)

    def _answer(self, batch: Batch) -> pd.DataFrame:
        pricer, rows, X = self.pricer, batch.rows, batch.X
        bounds = pricer.bounds(batch)
        lower, upper = bounds[pricer.level]
        columns: dict[str, Any] = {"lower": lower, "point": rows.point, "upper": upper}
        for level in sorted(set(pricer.predictor.levels)):
            names = (f"{end}_{100 * level:.10g}" for end in ("lower", "upper"))
            columns |= zip(names, bounds[float(exact(level))], strict=True)
        columns |= {
            "level": pricer.level,
            "method": pricer.predictor.method,
            "interval_model": pricer.models.names[0],
            **({"trend_factor": batch.index.total} if pricer.trend.is_applied else {}),
            **self._from_the_distribution(batch),
        }
        scale = batch.index.outcome
        coverage = self.coverage.predict(X, lower / scale, upper / scale, batch.point)
        winners = self.comparison.predict(X, rows.predictions)
        parts = [
            pd.DataFrame(columns, index=X.index),
            coverage.astype({"segment": "str"}).rename(columns={"segment": "coverage_segment"}),
            self._unfamiliar(batch),
            winners[list(_WINNER_COLUMNS)].rename(columns=_WINNER_COLUMNS),
            pd.DataFrame(rows.predictions).add_prefix("prediction_"),
        ]
        answers = pd.concat(parts, axis=1)
        amounts = answers.filter(
            regex="^(lower|point|upper|quantile_|routed_prediction$|prediction_)"
        )
        return with_rates(answers, amounts.columns, rows.exposure, pricer.schema)

    def _from_the_distribution(self, batch: Batch) -> dict[str, Floats]:
        """Columns such as quantile_99 and chance_above_5000. An amount is a policy's total."""
        if not (self.settings.quantiles or self.settings.amounts):
            return {}
        laws = self.distribution.predict(batch.X, batch.point)
        scale = batch.index.outcome
        columns: dict[str, Floats] = {
            f"quantile_{100 * q:.10g}": scale * laws.quantile(q) for q in self.settings.quantiles
        }
        for amount in self.settings.amounts:
            columns[f"chance_above_{amount:.12g}"] = laws.chance_above(amount / scale)
            columns[f"excess_over_{amount:.12g}"] = scale * laws.expected_excess(amount / scale)
        return columns

    def _unfamiliar(self, batch: Batch) -> pd.DataFrame:
        """Unseen levels, values out of the book's range, gaps where it had none, and far dates."""
        pricer, X = self.pricer, batch.rows.X
        flags = pricer.bins.unfamiliar(X)
        flags[self.never_missing] |= X[self.never_missing].isna()
        for model, column in pricer.schema.predictions.items():
            (low, high), own = pricer.ranges[model], batch.rows.predictions[model]
            flags[column] = flags.get(column, False) | (own < low) | (own > high)
        if pricer.trend.is_applied and (column := pricer.schema.date or ""):
            flags[column] = flags.get(column, False) | (
                batch.years > pricer.trend.last_mature + FAR_AHEAD
            )
        flagged = flags.any(axis=1)
        names = [", ".join(flags.columns[row]) for row in flags[flagged].to_numpy()]
        listed = pd.Series(names, X.index[flagged], dtype="str").reindex(X.index)
        return pd.DataFrame({"unfamiliar": flagged, "unfamiliar_features": listed})
