"""The scores that compare one model's loss with the best of the others'."""

from dataclasses import dataclass

import numpy as np

from covermap.stats.losses import Loss
from covermap.utils.arrays import Floats
from covermap.utils.errors import check_choice
from covermap.utils.state import storable

SCORES = ("gap", "log_ratio", "standardised")


@storable("comparison-score")
@dataclass(frozen=True)
class Score:
    """A model's loss against the best other's. Every variant has the sign of their gap."""

    name: str
    loss: Loss
    epsilon: float

    @classmethod
    def learn(cls, name: str, loss: Loss, y: Floats, predictions: Floats) -> Score:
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
