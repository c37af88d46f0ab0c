"""Ranges for the total outcome of a group of policies."""

from covermap.totals.backtest import backtest_totals
from covermap.totals.model import TotalsModel

__all__ = ["TotalsModel", "backtest_totals"]
