"""The distribution of a group's total outcome."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.features.encoding import Encoder, Features, as_features
from covermap.stats.clustered import overdispersion
from covermap.stats.mean_bounds import count_claims
from covermap.stats.target import TargetKind, kind_for
from covermap.totals.claims import ClaimsLaw, Sizes
from covermap.totals.shared_error import SharedError
from covermap.totals.simulation import Draws
from covermap.utils.arrays import Floats, Ints, as_column, as_floats, check_fraction, check_seed
from covermap.utils.errors import InputError
from covermap.utils.folds import as_clusters, repeated, sample, split
from covermap.utils.options import HasOptions
from covermap.utils.parallel import parallel_map
from covermap.utils.state import storable

QUANTILES = (0.05, 0.5, 0.95, 0.995)
WHOLE = "all policies"
MIN_CLAIMS = 10  # with fewer, no spread of claims can be learnt
MAX_ROWS = 50_000  # for the sizes' terms. The level and the tail use every row
# A book that lacks large claims understates both its level and that level's error. Doubling the
# variance brought the ranges for large groups up to their level on real books.
LEVEL_ALLOWANCE = 2
MAX_GROUPS = 20_000  # each takes a few milliseconds


@storable("totals-model")
@dataclass(eq=False)
class TotalsModel(HasOptions):
    """Ranges for totals. They are estimates, to be checked by `backtest_totals`, and no guarantee.

    They allow for the luck of the claims, a Pareto tail, the error in the fitted mean, and model
    error that like policies share. They leave out whatever the rows never showed: catastrophes,
    events that hit many policies at once, and a change in the world.

    Args:
        seed: For the folds and the draws.
        kind: `cost`, `severity`, `count` or `real`; by default, as the outcomes suggest.
    """

    seed: int = 0
    _: KW_ONLY
    kind: TargetKind | None = None
    encoder: Encoder | None = field(default=None, repr=False)
    law: ClaimsLaw | None = field(default=None, repr=False)
    error: SharedError | None = field(default=None, repr=False)
    design_effect: float = field(default=1.0, repr=False)

    def fit(self, X: Any, y: ArrayLike, point: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from rows whose predictions are out of sample. `groups` are ids."""
        check_seed(self.seed)
        X = as_features(X)
        y = as_floats("y", y, X.index)
        point = as_floats("point", point, X.index)
        clusters = as_clusters(groups, X.index)
        kind = kind_for(y, self.kind)
        if reason := too_few_claims(y, clusters, kind):
            raise InputError(reason)
        # Claims are dealt evenly, so that each half has some.
        claimants = np.bincount(clusters, y > 0)[clusters] > 0
        fold = np.empty(len(y), np.intp)
        for rows in (claimants, ~claimants):
            fold[rows] = split(clusters[rows], [1, 1], self.seed)

        def fit(k: int) -> Sizes:
            rows = sample(np.flatnonzero(fold != k), MAX_ROWS, self.seed)
            return Sizes.fit(X.take(rows), y[rows], point[rows], clusters[rows], kind)

        halves = parallel_map(fit, range(2))
        by_half = np.array([sizes(X, point) for sizes in halves])
        unseen = np.where(fold == 0, *by_half)
        self.encoder = X.encoder
        self.law = ClaimsLaw.learn(halves, y, unseen, by_half.mean(axis=0))

        terms, (_, size, spread) = self.law.terms(*unseen), unseen
        errors = self.law.residuals.body_of(y, size, spread) - terms["body"]
        ids = repeated(clusters, np.arange(len(y)))
        stake = terms["at_stake"]
        self.design_effect = overdispersion(errors, float(errors @ errors), ids)
        fitted = terms["body_variance"].sum() + terms[
            "large_square"
        ].sum() * self.law.residuals.lesser_excesses(0, 2)
        level = LEVEL_ALLOWANCE * fitted * self.design_effect / stake.sum() ** 2
        self.error = SharedError.learn(X, errors, stake, fold, float(level))
        return self

    def predict(
        self,
        X: Any,
        point: ArrayLike,
        by: ArrayLike | None = None,
        quantiles: Sequence[float] = QUANTILES,
        *,
        tail_means: Sequence[float] = (),
        amounts: Sequence[float] = (),
        premium: ArrayLike | None = None,
        loss_ratios: Sequence[float] = (),
    ) -> pd.DataFrame:
        """A row for each label of `by`, or one for all the policies.

        Returns `n`, `mean`, and a column for each quantile, named by the number itself; then:
            tail_mean_Q: The mean of the worst 1 − Q of totals, for each of `tail_means`.
            chance_above_A: The chance that the total passes A, for each of `amounts`.
            premium, chance_loss_ratio_above_R: With `premium`, for each of `loss_ratios`.
        """
        X = as_features(X, self._fitted()[0])
        if len(loss_ratios) and premium is None:
            raise InputError("loss_ratios needs each policy's premium. Pass premium.")
        labels = pd.Series(WHOLE, X.index) if by is None else as_column("by", by, X.index)
        terms = self.terms(X, as_floats("point", point, X.index))
        if premium is not None:
            terms["premium"] = as_floats("premium", premium, X.index)
        return self.ranges(self.sums(X, terms, labels), quantiles, tail_means, amounts, loss_ratios)

    def terms(
        self,
        X: Features,
        point: Floats,
        frequency: Floats | float = 1.0,
        severity: Floats | float = 1.0,
    ) -> dict[str, Floats]:
        """What each policy adds to its group, with claims this much more frequent and larger."""
        law = self._fitted()[1]
        chance, size, spread = law.sizes(X, point)
        raised = np.minimum(chance * frequency, 1)
        # What a chance near 1 cannot take comes as more claims on the same policy.
        scale = severity * frequency * chance / raised
        return {"n": np.ones(len(point)), **law.terms(raised, size * scale, spread * scale)}

    def sums(self, X: Features, terms: dict[str, Floats], labels: pd.Series) -> pd.DataFrame:
        """A row for each label. The sums of several batches add up."""
        group, names = pd.factorize(labels, use_na_sentinel=False)
        check_groups(len(names))
        sums = {name: np.bincount(group, values, len(names)) for name, values in terms.items()}
        mix = self._fitted()[2].cells.sums(X, terms["at_stake"], group, len(names))
        table = pd.concat([pd.DataFrame(sums), pd.DataFrame(mix).add_prefix("mix:")], axis=1)
        return table.set_axis(pd.Index(names, name=labels.name)).sort_index(key=_in_order)

    def ranges(
        self,
        sums: pd.DataFrame,
        quantiles: Sequence[float],
        tail_means: Sequence[float] = (),
        amounts: Sequence[float] = (),
        loss_ratios: Sequence[float] = (),
    ) -> pd.DataFrame:
        """The table of `predict`, from `sums`. A `mean_error` there adds to the model's error."""
        for level in (*quantiles, *tail_means):
            check_fraction("Each quantile", level)
        (_, law, error) = self._fitted()
        draws = Draws.make(self.seed)
        records = []
        mixes = sums.filter(like="mix:")
        groups = sums.drop(columns=mixes.columns).to_dict("records")
        for group, mix in zip(groups, mixes.to_numpy(), strict=True):
            own: dict[Any, float] = group | {
                "body_variance": group["body_variance"] * self.design_effect
            }
            variance = (
                error.variance(mix, own["at_stake"])
                + (own.get("mean_error", 0) / own["at_stake"]) ** 2
            )
            totals = np.sort(draws.totals(own, law.residuals, variance, law.is_amount))
            record: dict[Any, Any] = {"n": round(own["n"]), "mean": own["mean"]}
            record |= zip(quantiles, np.quantile(totals, quantiles), strict=True)
            record |= {
                f"tail_mean_{q:g}": totals[int(q * len(totals)) :].mean() for q in tail_means
            }
            record |= {
                f"chance_above_{amount:.12g}": np.mean(totals > amount) for amount in amounts
            }
            if "premium" in own:
                record["premium"] = premium = own["premium"]
                for ratio in loss_ratios:
                    chance = np.mean(totals > ratio * premium) if premium > 0 else np.nan
                    record[f"chance_loss_ratio_above_{ratio:g}"] = chance
            records.append(record)
        return pd.DataFrame(records, sums.index, None if records else ["n", "mean", *quantiles])

    def _fitted(self) -> tuple[Encoder, ClaimsLaw, SharedError]:
        if self.encoder is None or self.law is None or self.error is None:
            raise InputError("The model is not fitted. Call fit first.")
        return self.encoder, self.law, self.error


def too_few_claims(y: Floats, clusters: Ints, kind: TargetKind) -> str | None:
    """Why no model can be fitted to these rows, if none can."""
    count = count_claims(y if kind == "real" else np.maximum(y, 0), clusters)
    return (
        f"Totals need {MIN_CLAIMS} policies with a claim, and there are {count}."
        if count < MIN_CLAIMS
        else None
    )


def check_groups(count: int) -> None:
    if count > MAX_GROUPS:
        raise InputError(
            f"There are {count:,} groups to total, and the limit is {MAX_GROUPS:,}. Use wider "
            f"groups or, for single policies, DistributionModel."
        )


def _in_order(labels: pd.Index) -> pd.Index:
    """Labels of mixed types sort as text."""
    return labels.astype(str) if labels.dtype == object else labels
