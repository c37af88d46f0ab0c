"""Compare models locally: fit once, then name the winners for any policy."""

import warnings
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.comparison.boosted import Boosted
from covermap.comparison.certificate import CERTIFICATE_CAVEAT, Certificate, Evidence
from covermap.comparison.expected import SEGMENT_COLUMNS, find_segments
from covermap.comparison.inputs import (
    NOBODY,
    Observed,
    Predictions,
    as_predictions,
    model_names,
    named,
    of_model,
)
from covermap.comparison.localisers import Kernel, Localiser, Neighbours
from covermap.comparison.losses import SUITED_LOSS, Loss, Score
from covermap.comparison.mean_bounds import FEWEST_CLAIMS, count_claims
from covermap.comparison.segments import Segment, locate
from covermap.core.arrays import Floats, as_floats, check_fraction
from covermap.core.conformal import rows_needed
from covermap.core.display import as_html, as_text
from covermap.core.errors import CovermapWarning, InputError, check_choice
from covermap.core.features import Encoder, Features, as_features, index_of
from covermap.core.folds import split
from covermap.core.state import storable
from covermap.core.target import target_kind

LOCALISERS = ("boosted", "knn", "kernel")
CHAMPION = 0
OTHER_ALPHAS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)  # calibrated too, for evaluation


@storable("comparison")
@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Who wins where, as learnt by `compare_models`.

    Attributes:
        models: The models' names. The first is the champion.
        global_winner: The model with the least mean loss on the rows given; the earliest if tied.
        notes: Sentences on what these rows or this loss cannot show.
    """

    models: list[str]
    global_winner: str
    alpha: float
    loss: Loss
    encoder: Encoder
    certificate: Certificate
    confirmed: list[Segment]
    segment_table: pd.DataFrame
    notes: list[str]

    @property
    def champion(self) -> str:
        return self.models[CHAMPION]

    @property
    def segments(self) -> pd.DataFrame:
        """The confirmed segments, which do not overlap.

        `n` and `share` count all the rows given. The winner's mean loss gap to its closest
        `rival`, its bounds and both models' actual over expected come from the held-out half.
        """
        return self.segment_table.astype(SEGMENT_COLUMNS)

    def predict(self, X: Any, predictions: Predictions) -> pd.DataFrame:
        """The winners for each row, which do not depend on the other rows.

        Returns a table with X's index, in which a missing winner means "abstain":
            realised_winner: Certified to have the least loss on the next outcome. It is no
                advice on price.
            expected_winner, segment: The model confirmed to have the least expected loss over
                the row's segment, and the segment's rule.
            routed_model, routed_prediction: The expected winner, or else the champion.
            candidate, bound, p_value: The model put up for the certificate, and the upper bound
                on its score. It wins where bound < 0, which is where p_value <= alpha.

        Under a deviance, a row with a prediction of zero or less has no winner.
        """
        X = as_features(X, self.encoder)
        table = as_predictions(predictions, self.models, X.index)
        # Any equal stand-ins make a tie, and a tie is never certified.
        comparable = np.where(self.loss.undefined(table).any(axis=0), 1.0, table)
        return self.winners(X, table, self.certificate(X, comparable))

    def winners(self, X: Features, predictions: Floats, evidence: Evidence) -> pd.DataFrame:
        """The table of `predict`, from checked inputs and the certificate's evidence on them."""
        segment, expected = locate(self.confirmed, X)
        undefined = self.loss.undefined(predictions).any(axis=0)
        segment[undefined] = expected[undefined] = NOBODY
        routed = np.where(expected == NOBODY, CHAMPION, expected)
        columns = {
            "realised_winner": named(evidence.winner(self.alpha), self.models),
            "expected_winner": named(expected, self.models),
            "segment": named(segment, [str(found) for found in self.confirmed]),
            "routed_model": named(routed, self.models),
            "routed_prediction": of_model(predictions, routed),
            "candidate": named(evidence.local.candidate, self.models),
            "bound": evidence.bounds[self.alpha],
            "p_value": evidence.p_value,
        }
        return pd.DataFrame(columns).set_axis(X.index)

    def _sentences(self) -> list[str]:
        return [
            f"Comparison of {', '.join(self.models)} under {self.loss} loss. "
            f"Least mean loss: {self.global_winner}.",
            *([] if self.confirmed else ["No segment has a confirmed expected winner."]),
            *self.notes,
            CERTIFICATE_CAVEAT,
        ]

    def __repr__(self) -> str:
        return as_text(self._sentences(), self.segments)

    def _repr_html_(self) -> str:
        return as_html(self._sentences(), self.segments)


@storable("sole-model")
@dataclass(frozen=True)
class SoleModel:
    """What stands in for a comparison where there is one model."""

    champion: str

    def predict(self, X: Any, predictions: Predictions) -> pd.DataFrame:
        """The columns of `Comparison.predict`. Every row abstains and goes to the champion."""
        index, names = index_of(X), [self.champion]
        nobody = named(np.full(len(index), NOBODY), names)
        columns = {
            **dict.fromkeys(["realised_winner", "expected_winner", "segment"], nobody),
            "routed_model": named(np.full(len(index), CHAMPION), names),
            "routed_prediction": as_floats(self.champion, predictions[self.champion], index),
            "candidate": nobody,
            "bound": np.nan,
            "p_value": np.nan,
        }
        return pd.DataFrame(columns).set_axis(index)


def compare_models(
    X: Any,
    y: ArrayLike,
    predictions: Predictions,
    *,
    loss: str = "squared",
    alpha: float = 0.1,
    groups: ArrayLike | None = None,
    seed: int = 0,
    power: float = 1.5,
    score: str = "gap",
    localiser: str = "boosted",
    k: int | None = None,
    bandwidth: float | None = None,
    family_alpha: float = 0.05,
) -> Comparison:
    """Learn where each model wins, from rows that none of the models was trained on.

    One half of the rows fits the localiser and proposes segments; the other calibrates the
    certificate and confirms the segments. For a new row exchangeable with these,
    P(a realised winner is named, and does not have the least loss) <= alpha.

    Args:
        predictions: Two or more models by name, on the scale of y. The first is the champion.
        loss: `squared`, `absolute`, `poisson`, `gamma` or `tweedie`.
        groups: Ids. Rows that share one stay in one half, and count as one draw.
        power: The power of the `tweedie` loss, from 1 to 2.
        score: `gap`, `log_ratio` or `standardised`. It shapes the certificate alone.
        localiser: `boosted`, `knn` or `kernel`.
        k: The neighbours of `knn`, and of the kernel's default bandwidth; by default ⌊√n⌋.
        bandwidth: The kernel's, where each numeric feature has a standard deviation of 1.
        family_alpha: The chance allowed that any segment names a wrong expected winner.
    """
    check_fraction("alpha", alpha)
    check_fraction("family_alpha", family_alpha)
    check_localiser(localiser, k, bandwidth)
    models, measure = model_names(predictions), Loss.named(loss, power)
    rows = Observed.checked(as_features(X), y, predictions, groups, models, measure)
    measure.check_sign(rows.y)
    if rows.clusters.max() < 1:
        raise InputError("A comparison splits the rows in two, so it needs two or more ids.")

    held_out = split(rows.clusters, [1, 1], seed) == 1
    first = rows.take(~held_out)
    scoring = Score.learn(score, measure, first.y, first.predictions)
    local: Localiser
    if localiser == "knn":
        local = Neighbours.fit(first, scoring, k, seed)
    elif localiser == "kernel":
        local = Kernel.fit(first, scoring, k, bandwidth, seed)
    else:
        local = Boosted.fit(first, scoring, seed)
    alphas = list(dict.fromkeys([alpha, *OTHER_ALPHAS]))
    certificate = Certificate.calibrate(local, scoring, rows.take(held_out), alphas, seed)
    confirmed, table = find_segments(rows, held_out, measure, models, family_alpha, seed)

    notes = _notes(rows, measure, certificate, alpha)
    for note in notes:
        warnings.warn(note, CovermapWarning, stacklevel=2)
    best = models[measure(rows.y, rows.predictions).mean(axis=1).argmin()]
    encoder = rows.X.encoder
    return Comparison(models, best, alpha, measure, encoder, certificate, confirmed, table, notes)


def check_localiser(localiser: str, k: int | None, bandwidth: float | None) -> None:
    """Refuse an option that this localiser would ignore."""
    check_choice("localiser", localiser, LOCALISERS)
    if k is not None and not (isinstance(k, Integral) and k > 0 and localiser != "boosted"):
        raise InputError(f"k is a whole number above 0, for localiser knn or kernel; got {k!r}.")
    if bandwidth is not None and not (
        isinstance(bandwidth, Real) and bandwidth > 0 and localiser == "kernel"
    ):
        raise InputError(f"bandwidth is a number above 0, for localiser kernel; got {bandwidth!r}.")


def _notes(rows: Observed, loss: Loss, certificate: Certificate, alpha: float) -> list[str]:
    notes = []
    if np.isinf(certificate.quantiles[0]):
        notes.append(
            f"No realised winner can be certified at alpha = {alpha:g}: that takes about "
            f"{2 * rows_needed(alpha):,} independent rows."
        )
    if count_claims(rows.y, rows.clusters) < FEWEST_CLAIMS:
        notes.append(
            f"No expected winner can be confirmed: fewer than {FEWEST_CLAIMS} independent "
            f"outcomes differ from zero."
        )
    if loss.name == "absolute" and target_kind(rows.y) != "real":
        notes.append(
            "The absolute loss rewards the median, which on a claims book lies below the mean. "
            "So even the expected winner may be a model that underprices: for prices, use the "
            f"{SUITED_LOSS[target_kind(rows.y)]} loss."
        )
    return notes
