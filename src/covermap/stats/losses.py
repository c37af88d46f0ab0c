"""Losses of a prediction: squared and absolute error, and the Tweedie deviances."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy.special import xlogy

from covermap.stats.target import TargetKind
from covermap.utils.arrays import Bools, Floats, refuse_rows
from covermap.utils.errors import InputError, check_choice
from covermap.utils.state import storable

LOSSES = ("squared", "absolute", "poisson", "gamma", "tweedie")

SUITED_LOSS: dict[TargetKind, str] = {
    "cost": "tweedie",
    "severity": "gamma",
    "count": "poisson",
    "real": "squared",
}


def suited_loss(kind: TargetKind, predictions: Mapping[str, Floats]) -> tuple[str, list[str]]:
    """The deviance for this kind of target, or else squared error and a note on why."""
    name = SUITED_LOSS[kind]
    undefined = [model for model, own in predictions.items() if own.min() <= 0]
    if name == "squared" or not undefined:
        return name, []
    return "squared", [
        f"Models are compared by squared error, not {Loss.named(name)} deviance: {undefined[0]} "
        f"predicts zero or less for some policies."
    ]


@storable("loss")
@dataclass(frozen=True)
class Loss:
    """Absolute error, or the Tweedie deviance of this power: 0 is squared error."""

    name: str
    power: float

    @classmethod
    def named(cls, name: str, power: float = 1.5) -> Loss:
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

    def check_sign(self, y: Floats, kind: TargetKind) -> None:
        """Refuse a deviance where negative outcomes are no recoveries."""
        if self.power and kind == "real":
            problem = f"The {self.name} loss allows a few recoveries, but y is negative"
            refuse_rows(
                y < 0, problem, "Use the squared loss or, if they are recoveries, kind cost."
            )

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
            level = predictions
            slope = -np.log(predictions)
            least = amount - xlogy(amount, amount)
        elif p == 2:
            level = np.log(predictions)
            slope = 1 / predictions
            least = np.log(y) + 1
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
            step = np.log(theirs / ours)
            slope = 2 * (y - ours) * ours ** (1 - self.power)
        else:
            step = theirs - ours
            slope = np.sign(y - ours) if self.name == "absolute" else 2 * (y - ours)
        return step, np.divide(self.gap(y, ours, theirs), step, out=slope, where=step != 0)
