"""The trend in sentences, from `Trend.describe`."""

from typing import Any

import pandas as pd


def trend_sentences(trend: dict[str, Any]) -> list[str]:
    """Nothing is said where no trend was sought."""
    if trend["source"] == "none":
        return []
    parts = {
        name: trend[name] for name in ("frequency", "severity") if pd.notna(trend[name]["estimate"])
    }
    seen = " and ".join(f"{name} {_growth(rate)}" for name, rate in parts.items())
    seen = f" Beyond what the predictions hold, the book shows {seen} a year." if seen else ""
    if trend["source"] == "given":
        lines = [
            f"Quotes are carried to their dates at your trend of {trend['applied']:+.1%} "
            f"a year.{seen}"
        ]
    elif trend["applied"]:
        lines = [
            f"Quotes are carried to their dates at a confirmed trend of "
            f"{trend['applied']:+.1%} a year.{seen}"
        ]
    elif parts:
        lines = [f"No rising trend is confirmed, so none is applied.{seen}"]
    else:
        lines = [
            "No trend is applied: it takes a year of dates, and enough claims, to estimate one."
        ]
    if trend["applied"] and trend["source"] == "estimated" and trend["periods"] == 2:
        lines.append(
            "That rests on two periods, so one bad year would look the same. Consider giving your "
            "own calibration.trend."
        )
    if start := trend["immature_from"]:
        lines.append(
            f"Outcomes from {start} ({trend['immature_share']:.0%} of the rows) are clearly lower, "
            f"and may still be coming in, so quotes and the price review rest on the rows "
            f"before. To leave them out of "
            f"everything, set split.immature_from; if they are final, set "
            f"calibration.trend to none."
        )
    return lines


def _growth(rate: dict[str, float]) -> str:
    bounds = (
        f" [{rate['low']:+.1%}, {rate['high']:+.1%}]"
        if pd.notna(rate["high"]) and rate["high"] < 100
        else ""
    )
    return f"{rate['estimate']:+.1%}{bounds}".replace("-", "−")
