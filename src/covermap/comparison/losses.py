"""Losses, and the scores that compare one model's loss with the best of the others'."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy.special import xlogy

from covermap.core.arrays import Bools, Floats, refuse_rows
from covermap.core.errors import InputError, check_choice
from covermap.core.state import storable
from covermap.core.target import MOST_RECOVERIES, TargetKind

LOSSES = ("squared", "absolute", "poisson", "gamma", "tweedie")
SCORES = ("gap", "log_ratio", "standardised")
SUITED_LOSS: dict[TargetKind, str] = {
    "cost": "tweedie",
    "severity": "gamma",
    "count": "poisson",
    "real": "squared",
}


def suited_loss(
    kind: TargetKind, y: Floats, predictions: Mapping[str, Floats]
) -> tuple[str, list[str]]:
    """The deviance for this kind of target, or else squared error and a note on why."""
    name = SUITED_LOSS[kind]
    undefined = [
        f"{model} predicts zero or less" for model, p in predictions.items() if p.min() <= 0
    ]
    if np.any(y <= 0) if name == "gamma" else np.mean(y < 0) > MOST_RECOVERIES:
        undefined.append("outcomes fall outside its range")
    if name == "squared" or not undefined:
        return name, []
    why = f"{undefined[0]} for some policies"
    return "squared", [
        f"Models are compared by squared error, not {Loss.named(name)} deviance: {why}."
    ]


@storable("loss")
@dataclass(frozen=True)
class Loss:
    """Absolute error, or the Tweedie deviance of this power: 0 is squared error."""

    name: str
    power: float

    @classmethod
    def named(cls, name: str, power: float = 1.5) -> "Loss":
        check_choice("loss", name, LOSSES)
        if name == "tweedie" and not (isinstance(power, Real) and 1 <= power <= 2):
            raise InputError(f"The tweedie loss needs a power from 1 to 2; got {power!r}.")
        return cls(name, {"poisson": 1.0, "gamma": 2.0, "tweedie": float(power)}.get(name, 0.0))

    def __str__(self) -> str:
        return self.name.capitalize() if self.name in ("poisson", "tweedie") else self.name

    def undefined(self, predictions: Floats) -> Bools:
        """Where a prediction has no loss: a deviance needs it above zero."""
        return (predictions <= 0) & bool(self.power)

    def check_outcomes(self, y: Floats) -> None:
        """Refuse outcomes at which the loss is not defined."""
        if self.power == 2:
            problem = f"The {self.name} loss needs outcomes above zero, but y is not"
            refuse_rows(y <= 0, problem, "Use the tweedie loss, with a power under 2.")

    def check_sign(self, y: Floats) -> None:
        """Refuse a deviance where negative outcomes are too many to be recoveries."""
        if self.power and np.mean(y < 0) > MOST_RECOVERIES:
            problem = f"The {self.name} loss allows a few recoveries, but y is negative"
            refuse_rows(y < 0, problem, "Use the squared or the absolute loss.")

    def __call__(self, y: Floats, predictions: Floats) -> Floats:
        """Each model's loss; the first axis of `predictions` runs over the models.

        A deviance has no value at a recovery, but the gap between two is linear in y and carries
        on below zero. There the gaps are exact, and the least loss is the least at y = 0.

        >>> Loss.named("squared")(np.array([1.0]), np.array([[0.0], [3.0]])).ravel()
        array([1., 4.])
        """
        if self.name == "absolute":
            return np.abs(y - predictions)
        if not self.power:
            return (y - predictions) ** 2
        amount, p = np.maximum(y, 0), self.power
        if p == 1:
            level, slope, least = predictions, -np.log(predictions), amount - xlogy(amount, amount)
        elif p == 2:
            level, slope, least = np.log(predictions), 1 / predictions, np.log(y) + 1
        else:
            level, slope = predictions ** (2 - p) / (2 - p), predictions ** (1 - p) / (p - 1)
            least = amount ** (2 - p) / ((2 - p) * (p - 1))
        halves = level + y * slope
        if (y < 0).any():
            least = np.where(y < 0, halves.min(axis=0) - level.min(axis=0), least)
        return 2 * np.maximum(halves - least, 0)

    def gap(self, y: Floats, ours: Floats, theirs: Floats) -> Floats:
        """Our loss minus theirs: negative favours ours."""
        losses = self(y, np.array([ours, theirs]))
        return losses[0] - losses[1]

    def factors(self, y: Floats, ours: Floats, theirs: Floats) -> tuple[Floats, Floats]:
        """The gap as a product: how far the models disagree, times how the outcome fell.

        The second factor rises with y, and exists where the models agree too. So the whole book
        can show how large it gets.
        """
        if self.power:
            step, slope = np.log(theirs / ours), 2 * (y - ours) * ours ** (1 - self.power)
        else:
            step = theirs - ours
            slope = np.sign(y - ours) if self.name == "absolute" else 2 * (y - ours)
        return step, np.divide(self.gap(y, ours, theirs), step, out=slope, where=step != 0)


@storable("comparison-score")
@dataclass(frozen=True)
class Score:
    """A model's loss against the best other's. Every variant has the sign of their gap."""

    name: str
    loss: Loss
    epsilon: float

    @classmethod
    def learn(cls, name: str, loss: Loss, y: Floats, predictions: Floats) -> "Score":
        """The score with an ε that follows the unit of the loss."""
        check_choice("score", name, SCORES)
        losses = loss(y, predictions)
        return cls(name, loss, 1e-3 * float(np.median(losses) or losses.mean() or 1))

    def __call__(self, y: Floats, predictions: Floats) -> Floats:
        """Each model's score: negative where it alone has the least loss."""
        losses = self.loss(y, predictions)
        others = np.array([np.delete(losses, m, axis=0).min(axis=0) for m in range(len(losses))])
        if self.name == "log_ratio":
            return np.log(losses + self.epsilon) - np.log(others + self.epsilon)
        if self.name == "standardised":
            return (losses - others) / (losses + others + self.epsilon)
        return losses - others
