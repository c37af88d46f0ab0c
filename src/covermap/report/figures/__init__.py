"""Figures of a refresh.

Each takes a loaded run, a Kedro catalog or a result of the library, and returns a `Picture`.
"""

from covermap.report.figures.coverage import coverage_by, cvi_parts, eta_hat
from covermap.report.figures.maps import (
    winner_map,
    winners_by_feature,
    winners_by_two,
    winners_in_projection,
)
from covermap.report.figures.models import double_lift, false_winners, lift, prices_by
from covermap.report.figures.picture import Picture

__all__ = [
    "Picture",
    "coverage_by",
    "cvi_parts",
    "double_lift",
    "eta_hat",
    "false_winners",
    "lift",
    "prices_by",
    "winner_map",
    "winners_by_feature",
    "winners_by_two",
    "winners_in_projection",
]
