"""The result of an assessment."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from covermap.assessment.evidence import Verdict
from covermap.assessment.indices import ert_table
from covermap.assessment.model import CoverageModel
from covermap.assessment.outcomes import Outcomes
from covermap.assessment.rows import AssessedRows
from covermap.assessment.tables import grouped_coverage, summarise, tabulate
from covermap.features.bands import quantile_bands
from covermap.learners.boosting import boost
from covermap.utils.arrays import Bools, Floats
from covermap.utils.display import as_html, as_text
from covermap.wording.coverage import assessment_sentences

MAX_DRIVER_ROWS = 8_000  # enough to rank the features
SHOWN = ["rule", "n", "coverage", "coverage_low", "coverage_high", "miss_below", "miss_above"]


@dataclass(frozen=True, eq=False, repr=False)
class CoverageAssessment:
    """With t = 1 − α, and `eta_hat` each row's out-of-fold chance of being covered:

    - `cvi` is mean |eta_hat − t|, and equals `cvi_u + cvi_o + cvi_band`.
    - `cvi_fair` is the part of it that the outcomes bear out. `cvi_low` and `cvi_high` bound the
      true CVI, at about 95%.
    - `pi_minus` is the share of rows below (1 − γ)t, `cmu` their mean shortfall from t, and `cvi_u`
      the product. `pi_plus`, `cmo` and `cvi_o` are the same above (1 + γ)t.
    - `cvi_floor` is the part of any method's CVI that the chance of no claim forces.
    - `ert` is the L1 excess risk; `ert_table` has every loss and side, with 95% bounds.
    - `p_value` tests η ≡ t, and `p_under` tests η ≥ t everywhere.
    - `suspect_coverage` is the observed coverage where `p_under` looked, or overall if lower.
    - `detectable_shortfall` is what these rows could show on a tenth of the book, with 80% power.
    - `segments` lists the confirmed under-covered segments, and `flagged` marks their rows.

    - `verdict` concludes from `p_under`; `marginal_coverage` is over the `n` rows with outcomes.
    - `model` gives `eta_hat` for new policies, and `notes` says what these rows cannot show.

    Rows with no outcome have an `eta_hat` and a flag, and count in nothing else.
    """

    alpha: float
    gamma: float
    n: int
    marginal_coverage: float
    cvi: float
    cvi_fair: float
    cvi_low: float
    cvi_high: float
    cvi_u: float
    cvi_o: float
    cvi_band: float
    pi_minus: float
    pi_plus: float
    cmu: float
    cmo: float
    cvi_floor: float
    ert: float
    p_value: float
    p_under: float
    verdict: Verdict
    suspect_coverage: float
    detectable_shortfall: float
    eta_hat: Floats
    flagged: Bools
    segments: pd.DataFrame
    notes: list[str]
    model: CoverageModel
    _rows: AssessedRows = field(kw_only=True)
    _outcomes: Outcomes = field(kw_only=True)

    @cached_property
    def _eta(self) -> Floats:
        return self.eta_hat[self._outcomes.observed.rows]

    @cached_property
    def ert_table(self) -> pd.DataFrame:
        outcomes = self._outcomes
        return ert_table(self._eta, outcomes.covered, self.alpha, outcomes.observed.repeats)

    @cached_property
    def worst_slab_coverage(self) -> float:
        """Coverage in the worst slab of a tenth of the rows, on rows that did not pick it."""
        return self._rows.slabs.worst_coverage(self._outcomes.covered)

    @property
    def interval_score(self) -> float:
        """Winkler's score; lower is better."""
        return self._outcomes.interval_score(self.alpha)

    @cached_property
    def tables(self) -> pd.DataFrame:
        """Observed coverage by group; see `coverage_tables`."""
        return tabulate(self._rows.X, self._outcomes, self._rows.point, self._rows.by)

    @cached_property
    def reliability(self) -> pd.DataFrame:
        """Observed coverage in each decile of `eta_hat`, beside the decile's mean `eta_hat`."""
        bands = quantile_bands(self._eta)
        found = grouped_coverage(self._outcomes, bands.codes, len(bands.labels))
        kept = {name: found[name] for name in ("n", "coverage", "coverage_low", "coverage_high")}
        return pd.DataFrame({"eta_hat": np.bincount(bands.codes, self._eta) / found["n"], **kept})

    @cached_property
    def profile(self) -> pd.DataFrame:
        """`eta_hat` at each `share` of the book, from the worst covered to the best."""
        shares = (np.arange(200) + 0.5) / 200
        return pd.DataFrame({"share": shares, "eta_hat": np.quantile(self._eta, shares)})

    @cached_property
    def drivers(self) -> pd.DataFrame:
        """Each feature's `share` of what a tree model of `eta_hat` explains, largest first.

        `spread` is the standard deviation of `eta_hat` that this share stands for.
        """
        X = self._rows.X
        gains = np.zeros(len(self._rows.X.encoder.names))
        if len(gains) and self._eta.std() > 0:
            options: dict[str, Any] = {"rounds": 25, "learning_rate": 0.3, "objective": "l2"}
            trees = boost(X, self._eta, max_rows=MAX_DRIVER_ROWS, **options)
            gains = trees.booster.feature_importance("gain")
        share = gains / (gains.sum() or 1)
        table = {"feature": X.encoder.names, "share": share, "spread": share**0.5 * self._eta.std()}
        return pd.DataFrame(table).sort_values("share", ascending=False, ignore_index=True)

    def summary(self) -> dict[str, Any]:
        """Every single figure: one row of `cvi_summary`."""
        values = {f.name: getattr(self, f.name) for f in fields(self)}
        whole = summarise(self._outcomes, self.alpha)
        l1 = self.ert_table.iloc[0]
        del whole["n"], whole["coverage"], whole["exposure"]
        return {
            **{k: v for k, v in values.items() if isinstance(v, int | float | str)},
            **{"ert_low": float(l1["ert_low"]), "ert_high": float(l1["ert_high"])},
            **whole,
            "worst_slab_coverage": self.worst_slab_coverage,
        }

    def _remarks(self) -> list[str]:
        return [*assessment_sentences(vars(self)), *self.notes]

    def __repr__(self) -> str:
        return as_text(self._remarks(), self.segments[SHOWN])

    def _repr_html_(self) -> str:
        return as_html(self._remarks(), self.segments[SHOWN])
