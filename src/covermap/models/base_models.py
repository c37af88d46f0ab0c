"""The models under review: the user's own predictions, or LightGBM and a GLM."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from covermap.features.encoding import Encoder, Features
from covermap.models.members import Member, Outcomes, fit_members
from covermap.stats.target import TargetKind
from covermap.utils.arrays import Floats, Ints
from covermap.utils.errors import InputError
from covermap.utils.folds import sample
from covermap.utils.parallel import parallel_map
from covermap.utils.state import storable

FITTED_NAMES = ["lightgbm", "glm"]
EXPOSURE = "(exposure)"  # a feature too, since real outcomes grow less than in proportion to it
FOLDS = 3  # each is one more fit, and its models still see two thirds of the rows
MAX_ROWS_IN_A_FOLD = 100_000  # bounds the time
BLOCK_ROWS = 50_000  # predicted at once, which bounds the memory
MAX_LOG_RELATIVITY = 12.0  # far beyond any tariff; it only keeps the exponential finite
STREAM = 7_002


@storable("base model")
@dataclass(frozen=True, eq=False)
class _Model:
    """The rate is centre + scale × (the mean of the members' scores, or its exponential)."""

    members: list[Member]
    has_log_link: bool
    centre: float
    scale: float

    def rate(self, X: Features) -> Floats:
        score = np.sum([member.score(X) for member in self.members], axis=0) / len(self.members)
        if self.has_log_link:
            score = np.exp(score.clip(-MAX_LOG_RELATIVITY, MAX_LOG_RELATIVITY))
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
        """A row for each model: its outcomes for each typical exposure."""
        return np.array([model.rate(X) for model in self.models])

    def predict(self, X: pd.DataFrame, exposure: Floats | None = None) -> dict[str, Floats]:
        """Each model's expected outcome for these rows."""
        if self.encoder is None:
            raise InputError("The predictions are your own, so they must come as columns.")
        if (exposure is None) != (self.typical_exposure is None):
            raise InputError("Pass an exposure if, and only if, the models were fitted with one.")
        weight = _relative(exposure, self.typical_exposure, len(X))
        features = self.encoder.encode(X.assign(**{EXPOSURE: weight}))
        blocks = np.array_split(np.arange(len(X)), len(X) // BLOCK_ROWS + 1)
        rates = parallel_map(lambda block: self.rates(features.take(block)), blocks)
        return dict(zip(self.names, np.hstack(rates) * weight, strict=True))


@dataclass(frozen=True, eq=False)
class TrainingSet:
    X: Features
    y: Floats
    weight: Floats
    clusters: Ints
    typical_exposure: float | None
    kind: TargetKind
    seed: int

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        y: Floats,
        exposure: Floats | None,
        clusters: Ints,
        kind: TargetKind,
        seed: int,
    ) -> TrainingSet:
        typical = None if exposure is None else float(exposure.mean())
        weight = _relative(exposure, typical, len(y))
        frame = frame if exposure is None else frame.assign(**{EXPOSURE: weight})
        return cls(Encoder.learn(frame).encode(frame), y, weight, clusters, typical, kind, seed)

    def fit(self, places: Ints, max_rows: int) -> BaseModels:
        """Fit outcome per exposure, weighted by exposure, and balance the totals."""
        is_real = self.kind == "real"
        if not is_real and not np.any(self.y[places] > 0):
            places = np.arange(len(self.y))  # the book's only claims lie in the fold held out
        overall = float(self.y[places].sum() / self.weight[places].sum())
        places = sample(places, max_rows, [self.seed, STREAM])
        X = self.X.take(places)
        y = self.y[places]
        weight = self.weight[places]
        centre, scale = 0.0, float(np.maximum(y, 0).sum() / weight.sum())
        if is_real:
            centre = overall
            scale = float(np.sqrt(np.mean((y - overall * weight) ** 2 / weight))) or 1.0
        outcomes = Outcomes(
            X, (y - centre * weight) / scale, weight, self.clusters[places], self.kind
        )
        some = sample(np.arange(len(X)), BLOCK_ROWS, self.seed)

        def balanced(members: list[Member]) -> _Model:
            model = _Model(members, not is_real, float(centre), float(scale))
            fitted = np.average(model.rate(X.take(some)), weights=weight[some])
            if is_real:
                return replace(model, centre=float(centre + overall - fitted))
            # Where recoveries outweigh the claims, the claims alone keep predictions positive.
            return replace(model, scale=float(scale * (overall if overall > 0 else scale) / fitted))

        models = [balanced(members) for members in fit_members(outcomes, self.seed)]
        return BaseModels(FITTED_NAMES, models, X.encoder, self.typical_exposure)


def _relative(exposure: Floats | None, typical: float | None, n_rows: int) -> Floats:
    if exposure is None or typical is None:
        return np.ones(n_rows)
    # Rounded, so that the last digits left by a change of unit cannot move a tree's split.
    return (np.asarray(exposure) / typical).astype(np.float32).astype(float)
