"""Results as tables of a fixed shape, and as text for a terminal or a notebook."""

from html import escape
from typing import Any

import pandas as pd

MIN_SHOWN = 5  # a smaller group would describe single policies
_FIGURES = "{:.4g}".format


def typed(rows: Any, columns: dict[str, Any]) -> pd.DataFrame:
    """Records or a table with just these columns and types, even if there are no rows."""
    return pd.DataFrame(rows, columns=list(columns)).astype(columns).reset_index(drop=True)


def as_text(sentences: list[str], table: pd.DataFrame) -> str:
    shown = [table.to_string(index=False, float_format=_FIGURES)] if len(table) else []
    return "\n".join([sentences[0], *shown, *sentences[1:]])


def as_html(sentences: list[str], table: pd.DataFrame) -> str:
    first, *rest = (f"<p>{escape(sentence)}</p>" for sentence in sentences)
    shown = table.to_html(index=False, float_format=_FIGURES) if len(table) else ""
    # These classes keep a notebook from reading the $ in a user's names as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{first}{shown}{"".join(rest)}</div>'
