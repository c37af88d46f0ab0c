"""Who wins where: local comparison of two or more models."""

from covermap.comparison.bias_variance import split_squared_loss
from covermap.comparison.certificate.scores import SCORES
from covermap.comparison.evaluation import Evaluation, evaluate_comparison, no_evaluation
from covermap.comparison.lift import double_lift
from covermap.comparison.maps.tallies import WinnerMaps
from covermap.comparison.model import (
    LOCALISERS,
    Comparison,
    SoleModel,
    check_localiser,
    compare_models,
)
from covermap.stats.losses import LOSSES, suited_loss
from covermap.wording.winners import CERTIFICATE_CAVEAT

__all__ = [
    "CERTIFICATE_CAVEAT",
    "LOCALISERS",
    "LOSSES",
    "SCORES",
    "Comparison",
    "Evaluation",
    "SoleModel",
    "WinnerMaps",
    "check_localiser",
    "compare_models",
    "double_lift",
    "evaluate_comparison",
    "no_evaluation",
    "split_squared_loss",
    "suited_loss",
]
