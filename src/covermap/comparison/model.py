"""Compare models locally: fit once, then name the winners for any policy."""

import warnings
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from covermap.comparison.certificate.by_law import ByLaw
from covermap.comparison.certificate.conformal import Certificate, Certification
from covermap.comparison.certificate.localisers import Kernel, Localiser, NearestRows
from covermap.comparison.certificate.scores import Score
from covermap.comparison.expected.confirmation import SEGMENT_COLUMNS, confirm_winners
from covermap.comparison.expected.segments import WinnerSegment, locate
from covermap.comparison.inputs import (
    CHAMPION,
    NOBODY,
    ComparedRows,
    Predictions,
    as_predictions,
    model_names,
    named,
    of_model,
)
from covermap.features.encoding import Encoder, Features, as_features, index_of
from covermap.stats.conformal import rows_needed
from covermap.stats.large_losses import check_cap
from covermap.stats.losses import SUITED_LOSS, Loss
from covermap.stats.mean_bounds import MIN_CLAIMS, count_claims
from covermap.stats.target import TargetKind, kind_for
from covermap.utils.arrays import Floats, as_floats, check_fraction
from covermap.utils.display import as_html, as_text
from covermap.utils.errors import CovermapWarning, InputError, check_choice
from covermap.utils.folds import split
from covermap.utils.state import storable
from covermap.wording.winners import CERTIFICATE_CAVEAT

LOCALISERS = ("boosted", "knn", "kernel")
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
    confirmed: list[WinnerSegment]
    segment_table: pd.DataFrame
    notes: list[str]

    @property
    def champion(self) -> str:
        return self.models[CHAMPION]

    @property
    def segments(self) -> pd.DataFrame:
        """The confirmed segments, which do not overlap.

        The winner's mean loss gap to its closest `rival` has large losses capped and loaded. Both
        models' actual over expected are as priced, and uncapped.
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

    def winners(self, X: Features, predictions: Floats, evidence: Certification) -> pd.DataFrame:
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
    weights: ArrayLike | None = None,
    kind: TargetKind | None = None,
    seed: int = 0,
    power: float = 1.5,
    score: str = "gap",
    localiser: str = "boosted",
    k: int | None = None,
    bandwidth: float | None = None,
    family_alpha: float = 0.05,
    cap: float | None = None,
) -> Comparison:
    """Learn where each model wins, from rows that none of the models was trained on.

    The expected winners rest on all the rows. For the certificate, one half fits the localiser and
    the other calibrates it. For a new row exchangeable with these,
    P(a realised winner is named, and does not have the least loss) <= alpha.

    Args:
        X, y: The features and the outcomes.
        alpha: The share of all rows on which a wrong realised winner may be named.
        seed: For the halves.
        predictions: Two or more models by name, on the scale of y. The first is the champion.
        loss: `squared`, `absolute`, `poisson`, `gamma` or `tweedie`.
        groups: Ids. Rows that share one stay in one half, and count as one draw.
        weights: Each row's weight in every mean loss, such as its exposure where y is a rate. The
            certificate is about single rows, and needs none.
        kind: `cost`, `severity`, `count` or `real`; by default, as y suggests.
        power: The power of the `tweedie` loss, from 1 to 2.
        score: `gap`, `log_ratio` or `standardised`. It shapes the certificate alone.
        localiser: `boosted`, `knn` or `kernel`.
        k: The neighbours of `knn`, and of the kernel's default bandwidth; by default ⌊√n⌋.
        bandwidth: The kernel's, where each numeric feature has a standard deviation of 1.
        family_alpha: The chance allowed that any segment names a wrong expected winner.
        cap: The cap on large losses behind the expected winners, as in `review_prices`.
    """
    check_fraction("alpha", alpha)
    check_fraction("family_alpha", family_alpha)
    check_localiser(localiser, k, bandwidth)
    models = model_names(predictions)
    measure = Loss.named(loss, power)
    rows = ComparedRows.checked(as_features(X), y, predictions, groups, models, measure, weights)
    kind = kind_for(rows.y, kind)
    measure.check_sign(rows.y, kind)
    check_cap(cap)
    certificate = certify(rows, measure, kind, alpha, seed, score, localiser, k, bandwidth)
    return compare_rows(rows, models, measure, kind, certificate, alpha, family_alpha, cap)


def certify(
    rows: ComparedRows,
    loss: Loss,
    kind: TargetKind,
    alpha: float,
    seed: int,
    score: str,
    localiser: str,
    k: int | None,
    bandwidth: float | None,
) -> Certificate:
    """Fit the localiser on one half of the ids, and calibrate it on the other."""
    if rows.clusters.min() == rows.clusters.max():
        raise InputError("A comparison splits the rows in two, so it needs two or more ids.")
    held_out = split(rows.clusters, [1, 1], seed) == 1
    first = rows.take(~held_out)
    scoring = Score.learn(score, loss, first.y, first.predictions)
    local: Localiser
    if localiser == "knn":
        local = NearestRows.fit(first, scoring, k, seed)
    elif localiser == "kernel":
        local = Kernel.fit(first, scoring, k, bandwidth, seed)
    else:
        local = ByLaw.fit(first, scoring, kind, seed)
    alphas = list(dict.fromkeys([alpha, *OTHER_ALPHAS]))
    return Certificate.calibrate(local, scoring, rows.take(held_out), alphas, seed)


def compare_rows(
    rows: ComparedRows,
    models: list[str],
    loss: Loss,
    kind: TargetKind,
    certificate: Certificate,
    alpha: float,
    family_alpha: float,
    cap: float | None,
) -> Comparison:
    """The expected winners on these rows, beside a certificate that may come from others."""
    confirmed, table = confirm_winners(rows, loss, kind, models, family_alpha, cap)
    notes = _notes(rows, kind, loss, certificate, alpha)
    for note in notes:
        warnings.warn(note, CovermapWarning, stacklevel=3)
    best = models[(loss(rows.y, rows.predictions) @ rows.weights).argmin()]
    encoder = rows.X.encoder
    return Comparison(models, best, alpha, loss, encoder, certificate, confirmed, table, notes)


def check_localiser(localiser: str, k: int | None, bandwidth: float | None) -> None:
    """Refuse an option that this localiser would ignore."""
    check_choice("localiser", localiser, LOCALISERS)
    if k is not None and not (isinstance(k, Integral) and k > 0 and localiser != "boosted"):
        raise InputError(f"k is a whole number above 0, for localiser knn or kernel; got {k!r}.")
    if bandwidth is not None and not (
        isinstance(bandwidth, Real) and bandwidth > 0 and localiser == "kernel"
    ):
        raise InputError(f"bandwidth is a number above 0, for localiser kernel; got {bandwidth!r}.")


def _notes(
    rows: ComparedRows, kind: TargetKind, loss: Loss, certificate: Certificate, alpha: float
) -> list[str]:
    notes = []
    if np.isinf(certificate.quantiles[0]):
        notes.append(
            f"No realised winner can be certified at alpha = {alpha:g}: that takes about "
            f"{2 * rows_needed(alpha):,} independent rows."
        )
    if count_claims(rows.y, rows.clusters) < MIN_CLAIMS:
        notes.append(
            f"No expected winner can be confirmed: fewer than {MIN_CLAIMS} independent "
            f"outcomes differ from zero."
        )
    if loss.name == "absolute" and kind != "real":
        notes.append(
            "The absolute loss rewards the median, which on a claims book lies below the mean. "
            "So even the expected winner may be a model that underprices: for prices, use the "
            f"{SUITED_LOSS[kind]} loss."
        )
    return notes
