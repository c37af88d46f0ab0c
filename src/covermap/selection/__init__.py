"""CC-Select: choose the interval method whose conditional coverage strays least."""

from covermap.selection.choice import Selection, cc_select

__all__ = ["Selection", "cc_select"]
