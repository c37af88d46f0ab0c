"""The `cc_select` settings."""

from pydantic import PositiveFloat, PositiveInt

from covermap.pipelines.section import Section


class SelectionSettings(Section):
    n_splits: PositiveInt
    under_weight: PositiveFloat
