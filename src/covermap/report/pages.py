"""What every HTML page shares: escaping, number formats and inline bars."""

import base64
import hashlib
import math
import re
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from covermap.wording import numbers as wording

LONGEST_TEXT = 900
FORMATS = ("percent", "nominal", "points", "number", "amount", "fixed", "count", "p_value")


def render(template: str, **values: Any) -> str:
    pages = Environment(
        loader=PackageLoader("covermap.report"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
        finalize=_bounded,
    )
    pages.filters |= {
        name: getattr(wording, name) for name in (*FORMATS, "clip", "listed", "short_rule")
    }
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    pages.filters["records"] = _records
    pages.filters["svg"] = lambda picture: Markup(picture.inline_svg())
    pages.globals |= {"Scale": Scale, "ABSENT": wording.ABSENT, "INFINITY": math.inf, **values}
    # The page's policy lets this one script run, by its hash, and nothing reach the network.
    script = _unindented((files("covermap.report") / "templates/pack.js").read_text("utf-8"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    pages.globals |= {
        "script": Markup(script),
        "policy": f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'",
    }
    return _unindented(pages.get_template(template).render())


def _unindented(text: str) -> str:
    return re.sub(r"\n\s+", "\n", text).strip()


@dataclass(frozen=True)
class Scale:
    """The range of a table's inline bars."""

    low: float
    high: float

    @classmethod
    def over(cls, *values: Any) -> Scale:
        known = pd.concat(map(pd.Series, values)).astype(float)
        known = known[known.abs() < math.inf]
        return cls(known.min(), known.max())

    def at(self, value: float) -> str:
        share = (value - self.low) / ((self.high - self.low) or 1)
        return f"{4 + 92 * min(max(share, 0), 1):.1f}%"


def _bounded(value: Any) -> Any:
    is_plain_text = isinstance(value, str) and not isinstance(value, Markup)
    return wording.clip(value, LONGEST_TEXT) if is_plain_text else value


def _records(table: pd.DataFrame, most: int | None = None) -> list[dict[str, Any]]:
    return table.iloc[:most].to_dict("records")
