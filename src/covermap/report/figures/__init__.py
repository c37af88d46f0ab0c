"""Figures of a refresh. Each takes a loaded run or a Kedro catalog, and returns a `Picture`."""

from covermap.report.figures.coverage import coverage_by, cvi_parts, eta_hat
from covermap.report.figures.maps import (
    winner_map,
    winners_by_feature,
    winners_by_two,
    winners_in_projection,
)
from covermap.report.figures.models import double_lift, false_winners, lift
from covermap.report.figures.picture import Picture

__all__ = [
    "Picture",
    "coverage_by",
    "cvi_parts",
    "double_lift",
    "eta_hat",
    "false_winners",
    "lift",
    "winner_map",
    "winners_by_feature",
    "winners_by_two",
    "winners_in_projection",
]
