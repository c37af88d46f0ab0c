"""Open what format 1 stored. No other module knows its names."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from covermap.comparison.certificate.by_law import DRAW_WEIGHTS, mean_of_models, scores_of_draws
from covermap.comparison.certificate.localisers import LocalScores
from covermap.comparison.certificate.scores import Score
from covermap.features.encoding import Features, Number
from covermap.learners.boosting import Trees
from covermap.utils.arrays import Floats
from covermap.utils.state import storable


def migrate_state(state: Any) -> Any:
    """A fitted object's JSON from format 1, as today's classes take it."""
    if isinstance(state, list):
        return [migrate_state(item) for item in state]
    if not isinstance(state, dict) or state.get("is") == "array":
        return state
    state = {key: migrate_state(value) for key, value in state.items()}
    if change := _CHANGES.get(state.get("is", "")) if "fields" in state else None:
        change(state["fields"])
    return state


def _interval_predictor(fields: dict[str, Any]) -> None:
    """It knew only whether its target was real. Nothing that is fitted asks for more."""
    fields["fitted_kind"] = {True: "real", False: "cost", None: None}[fields.pop("real")]
    if fields["method"] == "distributional" and fields["learnt"]:
        fields["learnt"]["items"] += [["max_step", 0.4], ["parameter_bins", []]]


def _base_model(fields: dict[str, Any]) -> None:
    """It had one member."""
    trees = fields.pop("trees")
    parts = {"additives": [fields.pop("additive")], "trees": [trees] if trees else []}
    fields["members"] = [{"is": "base member", "fields": parts}]


_CHANGES: dict[str, Callable[[dict[str, Any]], None]] = {
    "interval-predictor": _interval_predictor,
    "base model": _base_model,
}


# Format 1's localiser had a boosted law of its own. No `Law` gives the same numbers, so these
# classes still read it. Nothing fits them.


@storable("boosted-term")
@dataclass(frozen=True, eq=False)
class _BoostedTerm:
    start: float
    trees: Trees | None

    def __call__(self, X: Features) -> Floats:
        return self.start + (self.trees.predict(X) if self.trees else np.zeros(len(X)))


@storable("boosted-guides")
@dataclass(frozen=True, eq=False)
class _Guides:
    logged: bool
    unit: float
    bins: list[Number]


@storable("boosted-localiser")
@dataclass(frozen=True, eq=False)
class _BoostedLocaliser:
    """y is zero, or else location + spread × one of `residuals`, in logs for amounts."""

    score: Score
    guides: _Guides
    blend: Floats
    claim: _BoostedTerm | None
    location: _BoostedTerm
    spread: _BoostedTerm
    residuals: Floats
    least_scale: float

    def __call__(self, X: Features, predictions: Floats, alphas: list[float]) -> LocalScores:
        logged, unit = self.guides.logged, self.guides.unit
        scaled = np.log(np.maximum(predictions / unit, 1e-4)) if logged else predictions / unit
        guides = [mean_of_models(scaled), *(scaled[1:] - scaled[0])]
        for bins, values in zip(self.guides.bins, guides, strict=True):
            X = X.with_number(bins, values)
        location = sum(w * own for w, own in zip(self.blend, guides, strict=True)) + self.location(
            X
        )
        spread = np.exp(self.spread(X))
        chance = expit(self.claim(X)) if self.claim else np.ones(len(X))

        def draw(block: slice) -> tuple[Floats, Floats]:
            y = location[block, None] + spread[block, None] * self.residuals
            return unit * (np.exp(np.minimum(y, 50)) if logged else y), chance[
                block, None
            ] * DRAW_WEIGHTS

        zero = 1 - chance if self.claim else None
        return scores_of_draws(draw, zero, self.score, predictions, alphas, self.least_scale)
