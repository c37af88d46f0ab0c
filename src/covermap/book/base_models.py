"""The models under review: the user's own predictions, or LightGBM and a GLM."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from covermap.book.glm import fit_glm
from covermap.book.schema import BookSchema
from covermap.book.table import PREDICTION, Rows, rows_of
from covermap.core.additive import Additive
from covermap.core.arrays import Floats, Ints
from covermap.core.boosting import MOST_ROWS, Trees, boost
from covermap.core.errors import InputError
from covermap.core.features import Category, Encoder, Features
from covermap.core.folds import sample, split
from covermap.core.parallel import parallel_map
from covermap.core.state import storable
from covermap.core.target import TWEEDIE_POWER, TargetKind

FITTED_NAMES = ["lightgbm", "glm"]
FOLDS = 3
MOST_ROWS_IN_A_FOLD = 100_000
BLOCK_ROWS = 50_000
MOST_LEVELS = 100
FEWEST_CLAIMANTS = 12
CAPPED_SHARE = 0.005
LARGEST_LOG_RELATIVITY = 12.0
OBJECTIVES = {"cost": "tweedie", "severity": "gamma", "count": "poisson", "real": "l2"}
BOOSTING: dict[str, Any] = {
    "learning_rate": 0.15,
    "num_leaves": 6,
    "lambda_l2": 100.0,
    "cat_smooth": 50.0,
    "cat_l2": 50.0,
    "poisson_max_delta_step": 0.1,
}
STREAM = 7_002


@storable("base model")
@dataclass(frozen=True, eq=False)
class _Model:
    """The rate for a typical exposure is centre + scale × (the score, or its exponential)."""

    additive: Additive
    trees: Trees | None
    has_log_link: bool
    centre: float
    scale: float

    def rate(self, X: Features) -> Floats:
        score = self.additive.predict(X.bins, np.zeros(len(X)))
        if self.trees:
            score += self.trees.predict(X)
        if self.has_log_link:
            score = np.exp(score.clip(-LARGEST_LOG_RELATIVITY, LARGEST_LOG_RELATIVITY))
        return self.centre + self.scale * score


@storable("base models")
@dataclass(frozen=True, eq=False)
class BaseModels:
    """The models' names, the champion first, and the models themselves if they were fitted here."""

    names: list[str]
    models: list[_Model]
    encoder: Encoder | None = None
    typical_exposure: float | None = None

    @property
    def fitted(self) -> bool:
        return bool(self.models)

    def rates(self, X: Features) -> Floats:
        """A row for each model: its outcomes at the typical exposure."""
        return np.array([model.rate(X) for model in self.models])

    def predict(self, X: pd.DataFrame, exposure: Floats | None = None) -> dict[str, Floats]:
        """Each model's expected outcome for these rows."""
        if self.encoder is None:
            raise InputError("The predictions are your own, so they must come as columns.")
        if (exposure is None) != (self.typical_exposure is None):
            raise InputError("Pass an exposure if, and only if, the models were fitted with one.")
        features = self.encoder.encode(X)
        weight = _relative(exposure, self.typical_exposure, len(X))
        blocks = np.array_split(np.arange(len(X)), len(X) // BLOCK_ROWS + 1)
        rates = parallel_map(lambda block: self.rates(features.take(block)), blocks)
        return dict(zip(self.names, np.hstack(rates) * weight, strict=True))


@dataclass(frozen=True, eq=False)
class PredictedBook:
    """The prepared book, and the models behind its predictions."""

    table: pd.DataFrame
    models: BaseModels


def fit_base_models(table: pd.DataFrame, schema: BookSchema, *, seed: int = 0) -> PredictedBook:
    """Give every row its predictions. No row's prediction has seen that row's outcome or id."""
    if schema.predictions:
        return PredictedBook(table, BaseModels(list(schema.predictions), []))
    training = _Training.of(rows_of(table, "training"), schema, seed)
    folds = split(training.clusters, [1] * FOLDS, [seed, STREAM])

    def fit(fold: int) -> tuple[BaseModels, Floats]:
        most_rows = MOST_ROWS if fold < 0 else MOST_ROWS_IN_A_FOLD
        models = training.fit(np.flatnonzero(folds != fold), most_rows)
        return models, models.rates(training.X.take(folds == fold))

    # No row is in fold -1, so its models learn from all.
    (models, _), *by_fold = parallel_map(fit, range(-1, FOLDS))
    is_training = (table["part"] == "training").to_numpy()
    others = Rows(table, np.flatnonzero(~is_training))
    totals = np.empty((len(FITTED_NAMES), len(table)))
    totals[:, ~is_training] = list(models.predict(others.X, others.exposure).values())
    for fold, (_, rates) in enumerate(by_fold):
        held_out = folds == fold
        totals[:, np.flatnonzero(is_training)[held_out]] = rates * training.weight[held_out]
    columns = {PREDICTION + name: own for name, own in zip(FITTED_NAMES, totals, strict=True)}
    return PredictedBook(table.assign(**columns), models)


def refit_base_models(rows: Rows, schema: BookSchema, *, seed: int = 0) -> BaseModels:
    """LightGBM and the GLM, fitted on just these rows."""
    return _Training.of(rows, schema, seed).fit(np.arange(len(rows)), MOST_ROWS)


@dataclass(frozen=True, eq=False)
class _Training:
    X: Features
    y: Floats
    weight: Floats
    clusters: Ints
    typical_exposure: float | None
    kind: TargetKind
    seed: int

    @classmethod
    def of(cls, rows: Rows, schema: BookSchema, seed: int) -> "_Training":
        frame = rows.X[schema.features]
        typical = None if rows.exposure is None else float(rows.exposure.mean())
        weight = _relative(rows.exposure, typical, len(rows))
        # A row that was drawn twice is still one policy.
        clusters = rows.row if rows.groups is None else rows.groups
        if schema.kind != "real" and not np.any(rows.y > 0):
            raise InputError(
                f"No training row has a positive {schema.target!r}, so no model can be fitted. "
                f"Use a larger book, or name your own book.predictions."
            )
        X = Encoder.learn(frame).encode(frame)
        return cls(X, rows.y, weight, clusters, typical, schema.kind, seed)

    def fit(self, places: Ints, most_rows: int) -> BaseModels:
        """Fit outcome per exposure, weighted by exposure, and balance the totals."""
        is_real = self.kind == "real"
        if not is_real and not np.any(self.y[places] > 0):
            places = np.arange(len(self.y))  # the book's only claims lie in the fold held out
        overall = self.y[places].sum() / self.weight[places].sum()
        places = sample(places, most_rows, [self.seed, STREAM])
        X, y, weight = self.X.take(places), self.y[places], self.weight[places]
        if is_real:
            centre, scale = overall, np.sqrt(np.mean((y - overall * weight) ** 2 / weight)) or 1.0
        else:
            y = _attritional(y)
            centre, scale = 0.0, y.sum() / weight.sum()
        rate = (y / weight - centre) / scale
        glm = fit_glm(X, rate, weight, TWEEDIE_POWER[self.kind])
        learners = [self._boost(X, rate, weight, self.clusters[places], glm), (glm, None)]
        some = sample(np.arange(len(X)), BLOCK_ROWS, self.seed)

        def balanced(additive: Additive, trees: Trees | None) -> _Model:
            model = _Model(additive, trees, not is_real, float(centre), float(scale))
            fitted = np.average(model.rate(X.take(some)), weights=weight[some])
            if is_real:
                return replace(model, centre=float(centre + overall - fitted))
            # Where recoveries outweigh the claims, the claims alone keep predictions positive.
            return replace(model, scale=float(scale * (overall if overall > 0 else scale) / fitted))

        models = [balanced(*learner) for learner in learners]
        return BaseModels(FITTED_NAMES, models, X.encoder, self.typical_exposure)

    def _boost(
        self, X: Features, rate: Floats, weight: Floats, clusters: Ints, glm: Additive
    ) -> tuple[Additive, Trees | None]:
        """Trees overfit a factor with hundreds of levels, so they take its effect from the GLM."""
        is_wide = [isinstance(f, Category) and f.n_bins > MOST_LEVELS for f in X.encoder.features]
        terms = [term for term, wide in zip(glm.terms, is_wide, strict=True) if wide]
        start = Additive(0.0, 0.0, terms, [1.0] * len(terms))
        if self.kind != "real" and len(np.unique(clusters[rate > 0])) < FEWEST_CLAIMANTS:
            return start, None
        trees = boost(
            X,
            rate,
            weight=weight,
            offset=start.predict(X.bins, np.zeros(len(X))),
            clusters=clusters,
            seed=self.seed,
            objective=OBJECTIVES[self.kind],
            feature_contri=[0.0 if wide else 1.0 for wide in is_wide],
            **BOOSTING,
        )
        return start, trees


def _attritional(y: Floats) -> Floats:
    """Outcomes without recoveries, and with the largest capped. Balancing restores the total."""
    return np.clip(y, 0, np.quantile(y[y > 0], 1 - CAPPED_SHARE, method="higher"))


def _relative(exposure: Floats | None, typical: float | None, n_rows: int) -> Floats:
    if exposure is None or typical is None:
        return np.ones(n_rows)
    # Rounded, so that the last digits left by a change of unit cannot move a tree's split.
    return (np.asarray(exposure) / typical).astype(np.float32).astype(float)
