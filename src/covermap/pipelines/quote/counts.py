"""What a quote run reports, counted batch by batch."""

from collections import Counter
from collections.abc import Iterable

import pandas as pd

from covermap.comparison import CERTIFICATE_CAVEAT
from covermap.pipelines.summary.sentences import level_of
from covermap.runs import Run

COUNTED = ["not_quoted", "under_covered", "unfamiliar"]


def describe_quotes(batches: Iterable[pd.DataFrame], refresh: Run) -> list[str]:
    """The plain lines that end a quote run."""
    headline = refresh["headline"]
    rows = under_covered = unfamiliar = 0
    reasons: Counter[str] = Counter()
    for batch in batches:
        rows += len(batch)
        under_covered += int(batch["under_covered"].sum())
        unfamiliar += int(batch["unfamiliar"].sum())
        reasons.update(batch["not_quoted"].value_counts().to_dict())
    return [
        f"Quoted {rows - reasons.total():,} of {rows:,} policies with refresh {refresh.run_id}, "
        f"of {refresh.book_name}.",
        f"The intervals are {headline['method']}'s at {level_of(headline)}, around the model "
        f"{headline['winners']['champion']}. They do not belong to the routed prediction.",
        *(f"Not quoted, and kept with empty bounds: {n:,} ({why})." for why, n in reasons.items()),
        f"In an under-covered segment: {under_covered:,}.",
        f"With a level or a value that the book never had: {unfamiliar:,}.",
        *([CERTIFICATE_CAVEAT] if headline["winners"]["compared"] else []),
    ]
