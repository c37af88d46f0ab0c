"""What a quote run reports, counted batch by batch."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import pandas as pd

from covermap.wording.coverage import level_of
from covermap.wording.winners import CERTIFICATE_CAVEAT

COUNTED = ["not_quoted", "under_covered", "unfamiliar", "point", "upper"]


def describe_quotes(
    batches: Iterable[pd.DataFrame], headline: dict[str, Any], refresh: str, as_at: str | None
) -> list[str]:
    """The plain lines that end a quote run."""
    rows = under_covered = unfamiliar = below = 0
    reasons: Counter[str] = Counter()
    for batch in batches:
        rows += len(batch)
        under_covered += int(batch["under_covered"].sum())
        unfamiliar += int(batch["unfamiliar"].sum())
        below += int((batch["upper"] < batch["point"]).sum())
        reasons.update(batch["not_quoted"].value_counts().to_dict())
    return [
        f"Quoted {rows - reasons.total():,} of {rows:,} policies with refresh {refresh}.",
        f"The intervals are {headline['method']}'s at {level_of(headline)}, around the model "
        f"{headline['winners']['champion']}."
        + " They do not belong to the routed prediction."
        * bool(headline["winners"].get("routed_share")),
        *_carried(headline.get("trend"), as_at),
        *(f"Not quoted, and kept with empty bounds: {n:,} ({why})." for why, n in reasons.items()),
        *[
            f"Intervals that are [0, 0], or end below the expected outcome: {below:,}. "
            f"They are no basis for a price; refresh at a higher level."
        ]
        * bool(below),
        f"In an under-covered segment: {under_covered:,}.",
        f"With a level, a value or a date far from any that the book had: {unfamiliar:,}.",
        *([CERTIFICATE_CAVEAT] if headline["winners"]["compared"] else []),
    ]


def _carried(trend: dict[str, Any] | None, as_at: str | None) -> list[str]:
    if not (trend and trend["applied"]):
        return []
    return [
        f"Bounds and totals are carried to each policy's date at {trend['applied']:+.1%} a year; "
        f"one with no date is quoted as at {as_at or trend['as_at']}. The predictions are not: "
        f"multiply them by trend_factor."
    ]
