"""Every setting, and its type."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, NonNegativeInt, PositiveInt

from covermap.book import BookSettings, SplitSettings
from covermap.monitoring.settings import MonitorSettings
from covermap.pipelines.calibration.settings import CalibrationSettings
from covermap.pipelines.cc_select.settings import SelectionSettings
from covermap.pipelines.cvi_assessment.settings import AssessmentSettings
from covermap.pipelines.local_comparison.settings import ComparisonSettings
from covermap.pipelines.price_review.settings import PriceSettings
from covermap.quoting.settings import QuoteSettings
from covermap.utils.settings import Fraction, Section


def _expand_home(path: str) -> str:
    return Path(path).expanduser().as_posix() if path.startswith("~") else path


PathText = Annotated[str, AfterValidator(_expand_home)]


class Globals(Section):
    """globals.yml"""

    book_path: PathText | None
    quotes_path: PathText | None
    outcomes_path: PathText | None
    data_dir: PathText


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
    price_review: PriceSettings
    quote: QuoteSettings
    monitor: MonitorSettings
    compute: ComputeSettings
    refresh_id: str | None
    fail_if_under_covered: bool
