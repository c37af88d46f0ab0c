"""The pack's tables as one Excel workbook. Like the pack, it holds no policy's row."""

import io
import math
from collections.abc import Iterator
from typing import Any

import pandas as pd
import xlsxwriter

from covermap.comparison import CERTIFICATE_CAVEAT
from covermap.report.answers import answers
from covermap.report.results import Results
from covermap.utils.display import MIN_SHOWN
from covermap.wording.numbers import UNBOUNDED

_CERTIFICATE = f"The realised columns are the certificate's. {CERTIFICATE_CAVEAT}"
_SMALL = "Levels with under five rows are left out, since they would describe single policies."
SHEET_ROWS = 1_000_000  # a longer table goes on in further sheets, as Excel has no more rows
SHEETS = {
    "price_levels": "Each model's actual over expected on the whole book, and whether to rebase.",
    "price_segments": "Confirmed mispriced segments of each model.",
    "price_tables": f"Actual over expected for each model, factor and level. {_SMALL}",
    "price_gaps": "Deviance and Gini of each model and of the best blend, against the champion.",
    "dislocation": "Who would move by over 10% and 20%, and their actual over expected.",
    "totals_backtest": "How often the ranges for totals held, by size of group.",
    "period_backtest": "Coverage by period, with and without the trend.",
    "level_verdicts": "The chosen method's verdict at each further level.",
    "refresh_changes": "The results of the previous refresh beside this one's.",
    "chosen_vs_baseline": "The chosen method beside the baseline, on the test rows.",
    "split_summary": "The training, calibration and test rows.",
    "exclusions": "Rows left out, counted by reason.",
    "data_quality": "What each column in use holds.",
    "model_summary": "Each model's actual over expected, Gini and lift.",
    "model_lift": "Actual and expected by band of each model's predicted rate.",
    "interval_summary": "Coverage, misses and width, for each method and level.",
    "coverage_segments": "Confirmed under-covered segments of each method.",
    "coverage_tables": f"Coverage for each method, factor and level. {_SMALL}",
    "cvi_summary": "CVI and its parts, ERT, the tests and the verdict.",
    "ert_table": "ERT under each loss, with bounds.",
    "eta_profile": "eta_hat from the worst covered to the best.",
    "eta_reliability": "Observed coverage by tenth of eta_hat.",
    "eta_drivers": "The features that drive eta_hat.",
    "ranking": "The methods in order, with the uncertainty of each gap.",
    "ranking_splits": "The values behind the ranking, split by split.",
    "methods_left_out": "Methods that do not suit the target.",
    "winner_segments": "Segments in which one model's expected loss is confirmed to be lowest.",
    "winner_models": f"Each model's mean loss, and the shares that it wins. {_CERTIFICATE}",
    "winner_rates": f"False winners across alpha. {CERTIFICATE_CAVEAT}",
    "winner_by_feature": f"Winners by band of each feature. {_CERTIFICATE}",
    "winner_grid": f"Winners by two features. {_CERTIFICATE}",
    "winner_projection": f"Winners in a PCA projection. {_CERTIFICATE}",
    "double_lift": "Outcomes and predictions by band of the challenger's ratio to the champion.",
    "bias_variance": "The gap in squared loss, split into bias and variance.",
    "drift_tests": "Tests for drift within the book.",
    "population_stability": "Each variable's shift since the previous refresh.",
}


def workbook(run: Any, provenance: dict[str, Any]) -> bytes:
    """The answers and a list of sheets, then one sheet for each table that has rows."""
    run = Results.of(run)
    tables = {name: table for name in SHEETS if len(table := _table(run, name))}
    book = "simulated book" if run.headline["simulated"] else "book"
    contents = [
        ("Run", f"{provenance['run_id']}: {run.headline['target']} in the {book}"),
        *(str(answer).split("\n", 1) for answer in answers(run).values()),
        *(("Note", note) for note in run.headline["notes"]),
        *((name, description) for name, _, description in _sheets(tables)),
    ]
    file = io.BytesIO()
    options = {"in_memory": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(file, options) as out:
        heading = out.add_format({"bold": True, "bottom": 1, "bg_color": "#e4e8ec"})
        wrapped = out.add_format({"text_wrap": True, "valign": "top"})
        sheet = out.add_worksheet("contents")
        sheet.set_column(0, 0, 36, wrapped)
        sheet.set_column(1, 1, 120, wrapped)
        _fill(sheet, pd.DataFrame(contents, columns=["topic or sheet", "content"]), heading)
        for name, table, description in _sheets(tables):
            sheet = out.add_worksheet(name)
            for place, column in enumerate(table):
                is_text = pd.api.types.is_string_dtype(table[column])
                longest = table[column].str.len().fillna(0).max() if is_text else 10
                sheet.set_column(place, place, min(max(longest, len(column)) + 3, 60))
            sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
            _fill(sheet, table, heading)
            if CERTIFICATE_CAVEAT in description:
                sheet.write_string(0, table.shape[1] + 1, description)
    return file.getvalue()


def _table(run: Results, name: str) -> pd.DataFrame:
    match name:
        case "exclusions":
            return run.exclusions.astype({"reason": str})
        case "coverage_tables":
            return run.coverage
        case "price_tables":
            return run.prices
        case "dislocation":
            return run[name][run[name]["n"] >= MIN_SHOWN]
    return run[name]


def _sheets(tables: dict[str, pd.DataFrame]) -> Iterator[tuple[str, pd.DataFrame, str]]:
    for name, table in tables.items():
        for part, start in enumerate(range(0, len(table), SHEET_ROWS), start=1):
            title = name if part == 1 else f"{name} {part}"
            yield title, table.iloc[start : start + SHEET_ROWS], SHEETS[name]


def _fill(sheet: Any, table: pd.DataFrame, heading: Any) -> None:
    """Each cell is written by its type, so that no text is taken for a formula or a link."""
    sheet.freeze_panes(1, 0)
    for place, column in enumerate(table):
        sheet.write_string(0, place, column, heading)
        for row, value in enumerate(table[column].tolist(), start=1):
            if isinstance(value, str):
                _write_text(sheet, row, place, value)
            elif isinstance(value, bool):
                sheet.write_boolean(row, place, value)
            elif pd.isna(value):
                continue
            elif isinstance(value, pd.Timestamp):
                sheet.write_datetime(row, place, value)
            elif math.isinf(value):
                sheet.write_string(row, place, UNBOUNDED)
            else:
                sheet.write_number(row, place, value)


def _write_text(sheet: Any, row: int, place: int, text: str) -> None:
    if text.startswith("<r>"):  # XlsxWriter would pass it on as markup; in pieces it is escaped
        sheet.write_rich_string(row, place, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(row, place, text)
