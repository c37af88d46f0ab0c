"""Order the candidates, and say how sure the order is."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from covermap.assessment.indices import standard_error
from covermap.selection.trials import Trials
from covermap.stats.binomial import CONFIDENCE
from covermap.utils.arrays import Ints

AVERAGED = (
    *("cvi", "cvi_u", "cvi_o", "cvi_band", "criterion"),
    *("shortfall", "coverage", "width", "interval_score"),
)
# A tie is a gap too small to matter. In a small pool, a gap within the noise may be a large one.
NEGLIGIBLE_SHARE, NEGLIGIBLE_GAP = 0.05, 0.001
SAME_SHORTFALL = 1e-4  # a hundredth of a point


def rank(trials: dict[str, Trials], clusters: Ints | None) -> pd.DataFrame:
    """Lowest mean criterion first; among ties, less under-coverage and then narrower intervals."""
    table = pd.DataFrame(
        {"predictor_name": name}
        | {f"mean_{column}": own.splits[column].mean() for column in AVERAGED}
        | {"sd_cvi": own.splits["cvi"].std()}
        for name, own in trials.items()
    )
    lowest = trials[table["predictor_name"][table["mean_criterion"].idxmin()]]
    gap = table["mean_criterion"] - table["mean_criterion"].min()
    errors = [_gap_error(own, lowest, clusters) for own in trials.values()]
    margin = ndtri((1 + CONFIDENCE) / 2) * np.array(errors)
    negligible = max(NEGLIGIBLE_SHARE * table["mean_criterion"].min(), NEGLIGIBLE_GAP)
    table = table.assign(gap=gap, gap_low=gap - margin, gap_high=gap + margin)
    table = table.assign(
        tied=gap <= negligible, could_be_best=gap <= np.maximum(margin, negligible)
    )

    tied = table[table["tied"]]
    safest = tied[tied["mean_shortfall"] <= tied["mean_shortfall"].min() + SAME_SHORTFALL]
    best = safest["mean_width"].idxmin()
    order = [best, *table.drop(best).sort_values("mean_criterion", kind="stable").index]
    return table.loc[order].reset_index(drop=True).assign(rank=np.arange(1, len(table) + 1))


def _gap_error(own: Trials, lowest: Trials, clusters: Ints | None) -> float:
    """The splits overlap, so their spread is the least of it: the outcomes' noise is added."""
    between_splits = (own.splits["criterion"] - lowest.splits["criterion"]).to_numpy().var()
    of_rows = standard_error(own.loss - lowest.loss, clusters)
    of_outcomes = standard_error(own.evidence - lowest.evidence, clusters) / np.sqrt(2)
    return float(np.sqrt(between_splits / len(own.splits) + of_rows**2 + of_outcomes**2))
