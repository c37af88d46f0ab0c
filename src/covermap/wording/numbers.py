"""Numbers and names as they are printed."""

import math
import re
from collections.abc import Iterable

import numpy as np

ABSENT, UNBOUNDED = "–", "unbounded"


def percent(share: float | None) -> str:
    """One decimal, or two where one would hide how near the share is to none or all.

    >>> [percent(share) for share in (0.8965, 0.9951, 0.00002, 1, None)]
    ['89.6%', '99.51%', '< 0.01%', '100%', '–']
    """
    if share is None or math.isnan(share):
        return ABSENT
    margin = min(share, 1 - share)
    if 0 < margin < 0.0001:
        return "< 0.01%" if share < 0.5 else "> 99.99%"
    return f"{share:.{0 if margin <= 0 else 2 if margin < 0.01 else 1}%}"


def nominal(share: float) -> str:
    """A level that the user set, with every digit that was given."""
    return f"{100 * share:.10g}%"


def points(share: float) -> str:
    return f"{100 * share:.1f} points"


def number(value: float | None) -> str:
    """Three significant digits, and every digit before the point.

    >>> [number(value) for value in (12345.6, -0.012345, 1.5, 0.0, 1.6e-10, float("inf"))]
    ['12,346', '−0.0123', '1.50', '0', '1.6e-10', 'unbounded']
    """
    if value is None or math.isnan(value):
        return ABSENT
    if math.isinf(value):
        return UNBOUNDED
    size = abs(value)
    if 1e-5 <= size < 1e15:
        digits = f"{size:,.{max(2 - math.floor(math.log10(size)), 0)}f}"
    else:
        digits = np.format_float_scientific(size, precision=1, trim="-") if size else "0"
    return "−" * bool(value < 0) + digits


def fixed(value: float | None, digits: int = 3) -> str:
    if value is None or not math.isfinite(value):
        return number(value)
    return f"{value:z,.{digits}f}".replace("-", "−")


def count(value: float) -> str:
    return fixed(value, 0)


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else fixed(value)


def clip(text: str, most: int) -> str:
    """Cut from the middle, since long names often differ only at their ends.

    >>> clip("vehicle group, band 12", 12)
    'vehicle…d 12'
    """
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}"


def listed(names: Iterable[str], most: int = 5) -> str:
    """
    >>> listed("abc"), listed("abcd", most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    shown = [clip(name, 60) for name in names]
    if len(shown) > most:
        shown[most:] = [f"{len(shown) - most} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def amount(value: float | None) -> str:
    """An amount of money in brief, in whatever currency the book has.

    >>> [amount(value) for value in (1_020_000, -45_300, 950.4, 2.5e9)]
    ['1.02m', '−45.3k', '950', '2.50bn']
    """
    for unit, name in ((1e9, "bn"), (1e6, "m"), (1e4, "k")):
        if value is not None and unit <= abs(value) < math.inf:
            return number(value / (1e3 if name == "k" else unit)) + name
    return number(value)


def short_rule(rule: str, most: int = 4) -> str:
    """A long list of levels is cut between two of them, with a count of the rest.

    >>> short_rule("age < 30 and region in {a, b, c, d}", most=2)
    'age < 30 and region in {a, b and 2 more}'
    """

    def shortened(found: re.Match[str]) -> str:
        levels = found[1].split(", ")
        if len(levels) <= most + 1:
            return found[0]
        return f" in {{{', '.join(levels[:most])} and {len(levels) - most} more}}"

    return re.sub(r" in \{([^{}]*)\}", shortened, rule)
