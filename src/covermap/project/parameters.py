"""Every setting, and its type."""

from pydantic import NonNegativeInt, PositiveInt

from covermap.book import BookSettings, SplitSettings
from covermap.pipelines.calibration.settings import CalibrationSettings
from covermap.pipelines.cc_select.settings import SelectionSettings
from covermap.pipelines.cvi_assessment.settings import AssessmentSettings
from covermap.pipelines.local_comparison.settings import ComparisonSettings
from covermap.pipelines.section import Fraction, Section


class Globals(Section):
    """globals.yml"""

    book_path: str | None
    quotes_path: str | None
    data_dir: str


class ComputeSettings(Section):
    cores: PositiveInt | None
    dask_scheduler: str | None
    quote_batch_rows: PositiveInt


class Parameters(Section):
    """parameters*.yml"""

    alpha: Fraction
    gamma: Fraction
    seed: NonNegativeInt
    book: BookSettings
    split: SplitSettings
    calibration: CalibrationSettings
    cvi_assessment: AssessmentSettings
    cc_select: SelectionSettings
    local_comparison: ComparisonSettings
    compute: ComputeSettings
    refresh_id: str | None
    fail_if_under_covered: bool
