"""The `cc_select` settings."""

from pydantic import PositiveFloat, PositiveInt

from covermap.utils.settings import Section


class SelectionSettings(Section):
    n_splits: PositiveInt
    under_weight: PositiveFloat
