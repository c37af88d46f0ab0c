"""Totals in sentences."""

from typing import Any

import pandas as pd

from covermap.wording.numbers import amount, count

TOTALS_CAVEAT = (
    "Totals are estimates, checked by back-test, and no guarantee. They leave out catastrophes, "
    "and whatever else the book never showed. The mean caps claims too rare to expect in three "
    "such books; the high quantiles do not."
)


def describe_totals(totals: pd.DataFrame) -> list[str]:
    """The whole file's total, for the end of a quote run."""
    if totals.empty:
        return ["There are no totals: the book had too few claims, or no policy was quoted."]
    whole = totals.iloc[0]
    quantiles = whole[whole.index.str.startswith("quantile_")]
    listed = ", ".join(
        f"{str(name).removeprefix('quantile_')}%: {amount(value)}"
        for name, value in quantiles.items()
    )
    return [
        f"Expected total: "
        f"{amount(whole['mean'])}{f' (quantiles {listed})' * bool(listed)}. {TOTALS_CAVEAT}"
    ]


def share_held(sizes: list[dict[str, Any]]) -> float:
    return float(sum(s["held"] * s["groups"] for s in sizes) / sum(s["groups"] for s in sizes))


def backtest_sentence(sizes: list[dict[str, Any]]) -> str:
    """From the rows of `totals_backtest`."""
    if not sizes:
        return "Totals could not be back-tested: the book has too few claims."
    groups = sum(size["groups"] for size in sizes)
    breached = sum(size["above_99.5"] * size["groups"] for size in sizes)
    span = " to ".join(dict.fromkeys(count(sizes[end]["size"]) for end in (0, -1)))
    return (
        f"Of {count(groups)} unseen groups of {span} like policies, the 90% range for the total "
        f"held {share_held(sizes):.0%}, and {count(breached)} passed the 99.5% bound."
    )
