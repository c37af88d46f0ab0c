"""The figures beside the advice: the gaps between the models, who would move, and the money."""

from dataclasses import astuple
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from covermap.comparison.inputs import CHAMPION
from covermap.pricing.advice import Adviser, Choice
from covermap.pricing.rows import PricedRows
from covermap.pricing.segments import POWER
from covermap.stats.binomial import Z_95
from covermap.stats.clustered import variance_of_sum
from covermap.stats.gini import gini, gini_influence
from covermap.utils.arrays import Floats
from covermap.utils.display import typed

MOVE_EDGES = [-0.2, -0.1, 0.1, 0.2]
MOVES = ["down over 20%", "down 10% to 20%", "within 10%", "up 10% to 20%", "up over 20%"]
MAX_TIMES_THE_ROWS = 100  # a gap that needs more is none worth waiting for
GAP_COLUMNS: dict[str, Any] = {
    "tariff": str,
    **dict.fromkeys(["deviance", "deviance_gap", "deviance_gap_low", "deviance_gap_high"], float),
    **dict.fromkeys(["uncapped_gap", "uncapped_gap_low", "uncapped_gap_high"], float),
    **dict.fromkeys(["gini", "gini_gap", "gini_gap_low", "gini_gap_high"], float),
}
DISLOCATION_COLUMNS: dict[str, Any] = {
    **{"move": str, "n": int, "share": float, "change": float},
    **dict.fromkeys(["champion_ae", "champion_low", "champion_high"], float),
    **dict.fromkeys(["proposal_ae", "proposal_low", "proposal_high"], float),
}


def gaps_table(adviser: Adviser, tariffs: dict[str, Floats]) -> pd.DataFrame:
    """Each rebased tariff less the champion: lower is better in deviance, and higher in Gini."""
    book, records = adviser.book, []
    n = len(book.rows)
    y = book.large.loaded
    champion = book.shapes[CHAMPION]
    exposure = np.ones(n) if book.exposure is None else book.exposure
    champions_gini = gini(y, champion, exposure)
    for name, tariff in tariffs.items():
        capped, uncapped = (adviser.gains(tariff, champion, own).gap(n) for own in (y, book.rows.y))
        index, margin = gini(y, tariff, exposure), np.nan
        if np.isfinite(index):
            influence = gini_influence(y, tariff, exposure) - gini_influence(y, champion, exposure)
            margin = Z_95 * np.sqrt(variance_of_sum(influence, book.rows.repeats))
        gap = index - champions_gini
        deviances = adviser.total_loss(tariff) / n, *astuple(capped), *astuple(uncapped)
        records.append((name, *deviances, index, gap, gap - margin, gap + margin))
    return typed(records, GAP_COLUMNS)


def dislocation(book: PricedRows, proposal: Floats) -> pd.DataFrame:
    """Who would move, at an unchanged total. A move is a share, so it needs prices above zero."""
    champion = book.shapes[CHAMPION]
    if champion.min() <= 0:
        return typed([], DISLOCATION_COLUMNS)
    move = np.searchsorted(MOVE_EDGES, np.round(proposal / champion - 1, 9) * (1 - 1e-12))
    n = np.bincount(move, minlength=len(MOVES))
    columns = {"move": MOVES, "n": n, "share": n / len(move)}
    columns["change"] = np.bincount(move, proposal - champion, len(MOVES))
    for name, tariff in (("champion", champion), ("proposal", proposal)):
        ratios = book.experience(book.large.loaded, tariff).by(move, len(MOVES))
        columns |= ratios.against_the_rest().columns(f"{name}_ae", name)
    return typed(columns, DISLOCATION_COLUMNS)


def mispricing_removed(book: PricedRows, choice: Choice) -> float:
    """Σ (truth − price)₊ under the champion, less that under the proposal.

    The truth is not known. It is taken to be the routed tariff if that is advised, and otherwise
    the best blend.
    """
    truth = choice.proposal if choice.advice == "route" else choice.blend
    before, after = (
        np.maximum(truth - own, 0).sum() for own in (book.shapes[CHAMPION], choice.proposal)
    )
    return float(before - after)


def rows_to_decide(adviser: Adviser, choice: Choice) -> int | None:
    """n ((z for the level + z for the power) / z)², if the gap seen so far is the true one."""
    z = adviser.gains(choice.proposal, adviser.book.shapes[CHAMPION]).z
    times = ((Z_95 + ndtri(POWER)) / max(abs(z), 1e-9)) ** 2
    if times > MAX_TIMES_THE_ROWS:
        return None
    return int(float(f"{max(times, 2) * len(adviser.book.rows):.2g}"))
