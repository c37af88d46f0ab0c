"""Which method to advise, given the ranking by CVI.

The lowest CVI may belong to a method that under-covers some policies: where coverage moves in
steps, as on counts, the step below the level is often the nearer one. It is then passed over.
"""

import pandas as pd

from covermap.assessment.examination import Examiner
from covermap.assessment.thresholds import MATERIAL
from covermap.selection.trials import Trials

# Looser than a verdict's level. Passing over a sound method costs little, and advising one that
# the test rows then fail costs much.
DOUBT = 0.2
LESS_SHORT = 0.7  # of the first method's mean shortfall; the estimate varies by about that much
DEFAULT = "distributional"  # on real tables and simulated laws, the best or near it


def order_of_preference(ranking: pd.DataFrame, default: str | None) -> list[str]:
    """The ranking, but the default first unless it is clearly beaten.

    Between methods that the pool cannot tell apart, the lowest CVI is a toss of a coin, and
    another seed would change it.
    """
    names = list(ranking["predictor_name"])
    is_unbeaten = default in set(ranking.loc[ranking["could_be_best"], "predictor_name"])
    return sorted(names, key=lambda name: not (is_unbeaten and name == default))


def first_sound(
    ranked: dict[str, Trials], examiner: Examiner, alpha: float
) -> tuple[str, dict[str, str]]:
    """The method to advise, and the verdict on the pool of each one that was tested.

    The first is advised unless it is in doubt and a sound one exists. A sound method passes the
    test, and falls clearly less short: one that passes by luck is no better.
    """
    shortfall = {name: trials.splits["shortfall"].mean() for name, trials in ranked.items()}
    first, verdicts = next(iter(ranked)), {}
    for name, trials in ranked.items():
        if name != first and shortfall[name] > LESS_SHORT * shortfall[first]:
            continue
        evidence = examiner.examine(trials.outcomes, trials.eta, alpha)[0]
        verdicts[name] = str(evidence.verdict)
        is_material = evidence.suspect_coverage < 1 - (1 + MATERIAL) * alpha
        is_doubtful = name != DEFAULT and evidence.p_under < DOUBT and is_material
        if evidence.verdict != "under-covered" and not is_doubtful:
            return name, verdicts
    return next((name for name in verdicts if verdicts[name] != "under-covered"), first), verdicts
