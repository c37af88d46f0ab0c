"""What a quote run reports, counted batch by batch."""

from collections import Counter
from collections.abc import Iterable

import pandas as pd

COUNTED = ["not_quoted", "under_covered", "unfamiliar"]


def describe_quotes(batches: Iterable[pd.DataFrame], refresh_id: str) -> list[str]:
    rows = under_covered = unfamiliar = 0
    reasons: Counter[str] = Counter()
    for batch in batches:
        rows += len(batch)
        under_covered += int(batch["under_covered"].sum())
        unfamiliar += int(batch["unfamiliar"].sum())
        reasons.update(batch["not_quoted"].value_counts().to_dict())
    return [
        f"Quoted {rows - reasons.total():,} of {rows:,} policies with refresh {refresh_id}.",
        *(f"Not quoted, and kept with empty bounds: {n:,} ({why})." for why, n in reasons.items()),
        f"In an under-covered segment: {under_covered:,}.",
        f"With a level or a value that the book never had: {unfamiliar:,}.",
    ]
