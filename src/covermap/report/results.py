"""The entries of one refresh, and the rows of them that a reader is shown."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from covermap.report.library_results import entries_of
from covermap.utils.display import MIN_SHOWN
from covermap.utils.errors import check_choice
from covermap.wording.numbers import nominal


class Results:
    """One way to read a `load_run` result, a Kedro catalog, a dict or a result of the library.

    Each entry is read once.
    """

    def __init__(self, source: Any) -> None:
        self._is_refresh = hasattr(source, "load") or isinstance(source, Mapping)
        if not self._is_refresh:
            source = entries_of(source)
        self._load = source.load if hasattr(source, "load") else source.__getitem__
        self._loaded: dict[str, Any] = {}

    @classmethod
    def of(cls, source: Any) -> Results:
        return source if isinstance(source, cls) else cls(source)

    def __getitem__(self, name: str) -> Any:
        if name not in self._loaded:
            self._loaded[name] = self._load(name)
        return self._loaded[name]

    @property
    def headline(self) -> dict[str, Any]:
        return self["headline"]

    @property
    def chosen(self) -> str:
        return self.headline["method"]

    @property
    def level(self) -> float:
        return 1 - self.headline["alpha"]

    @property
    def level_text(self) -> str:
        return nominal(self.level)

    @property
    def unit(self) -> str:
        """What a row is called. In a book of severities it is a claim, and no policy."""
        return "policies" if self.headline["kind"] in ("cost", "count") else "rows"

    @property
    def loss(self) -> str:
        name = self.headline["winners"]["loss"]
        return name.capitalize() if name in ("poisson", "tweedie") else name

    @property
    def has_exposure(self) -> bool:
        return bool(self["split_summary"]["exposure"].notna().any())

    @property
    def has_floor(self) -> bool:
        """Whether zeros force a floor under CVI that is large enough to print."""
        return round(self.headline["cvi_floor"], 3) > 0

    @property
    def has_drifted(self) -> bool:
        """In a way that the trend does not account for."""
        return self.headline["guarantee_in_doubt"] and not self.headline.get("drift_repaired")

    @property
    def winners_vary(self) -> bool:
        """Whether a map of the expected winners has more than one colour."""
        shares = self.headline["winners"].get("expected_share", {}).values()
        return 0 < max(shares, default=0) < 1

    @cached_property
    def roles(self) -> dict[str, str]:
        """The methods shown in detail: the chosen one, the user's own and the baseline."""
        roles = {self.chosen: "chosen" if self._is_refresh else "assessed"}
        roles |= {own["method"]: "yours" for own in self.headline["own_intervals"]}
        if baseline := self.headline["baseline"]:
            roles.setdefault(baseline["method"], "baseline")
        return roles

    def of_method(self, name: str, method: str | None = None) -> pd.DataFrame:
        """One method's rows of an entry; by default the chosen method's."""
        method = method or self.chosen
        check_choice("method", method, list(self["cvi_summary"]["method"]))
        table = self[name]
        return table[table["method"] == method]

    def by_method(self, name: str) -> pd.DataFrame:
        """An entry with the methods shown in detail first, and the rest in order of rank."""
        order = dict.fromkeys([*self.roles, *self["ranking"]["predictor_name"]])
        places = {method: place for place, method in enumerate(order)}
        return self[name].sort_values("method", key=lambda m: m.map(places), kind="stable")

    @cached_property
    def coverage(self) -> pd.DataFrame:
        """`coverage_tables` without the groups that are small enough to describe one policy."""
        table = self["coverage_tables"]
        return table[table["n"] >= MIN_SHOWN]

    def coverage_of(self, method: str, *tables: str) -> pd.DataFrame:
        rows = self.coverage
        return rows[(rows["method"] == method) & rows["table"].isin(tables)]

    @cached_property
    def prices(self) -> pd.DataFrame:
        """`price_tables`, likewise."""
        table = self["price_tables"]
        return table[table["n"] >= MIN_SHOWN]

    def most_mispriced_factor(self) -> str:
        """The one with the most money clearly beyond the champion's rebased prices."""
        champion = self.headline["winners"]["champion"]
        rows = self.prices[self.prices["model"] == champion]
        factors = rows[rows["table"] != "prediction"]
        clear = (factors["rebased_low"] - 1).clip(lower=0) * factors["expected"]
        money = clear.groupby(factors["variable"], sort=False).sum()
        return str(money.idxmax()) if money.any() else "prediction"

    def weakest_groups(self, method: str | None = None) -> pd.DataFrame:
        """For each feature, the group whose coverage has the lowest upper bound; weakest first."""
        groups = self.coverage_of(method or self.chosen, "feature")
        return groups.sort_values("coverage_high", kind="stable").drop_duplicates("variable")

    def telling_features(self) -> list[str]:
        """The chosen method's main driver, then those that spread any shown method's coverage."""
        drivers = self["eta_drivers"]
        drivers = drivers[drivers["method"].isin(list(self.roles))]
        ordered = drivers.sort_values("spread", ascending=False, kind="stable")["feature"]
        ordered = pd.concat([self.of_method("eta_drivers")["feature"].head(1), ordered])
        features = self.coverage_of(self.chosen, "feature")["variable"]
        return list(dict.fromkeys([*ordered[ordered.isin(features)], *features]))

    @cached_property
    def exclusions(self) -> pd.DataFrame:
        counts = self["excluded_rows"]["reason"].value_counts()
        return counts[counts > 0].rename("n").reset_index()
