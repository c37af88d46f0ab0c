import io
import shutil
import subprocess

import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook


def opened(run):
    return openpyxl.load_workbook(io.BytesIO(run["validation_tables"]))


def test_sheets_hold_the_stored_tables(refresh):
    sheets = pd.read_excel(
        io.BytesIO(refresh["validation_tables"]), sheet_name=None, engine="openpyxl"
    )
    for name in ("ranking", "cvi_summary", "interval_summary", "model_lift", "double_lift"):
        pd.testing.assert_frame_equal(sheets[name], refresh[name], check_dtype=False)
    assert set(sheets) - {"contents"} <= set(sheets["contents"]["topic or sheet"])
    assert not any("row" in table for table in sheets.values())


def test_names_stay_text_and_no_policy_is_named(awkward, awkward_names):
    cells = [cell for sheet in opened(awkward) for row in sheet.iter_rows() for cell in row]
    assert not any(cell.data_type in "fe" or cell.hyperlink for cell in cells)
    texts = {cell.value for cell in cells if cell.data_type == "s"}
    assert {*awkward_names, "@theirs $", "unbounded"} <= texts
    assert not any("POL-" in text for text in texts)


def test_the_certificate_never_stands_without_its_caveat(refresh):
    sheets = {sheet.title: " ".join(str(c.value) for c in sheet[1]) for sheet in opened(refresh)}
    certified = [top for top in sheets.values() if "realised_" in top or "false_winner" in top]
    assert len(certified) == 5
    assert all("no advice on price" in top for top in certified)


def test_every_method_and_model_has_every_level(refresh):
    sheets = pd.read_excel(io.BytesIO(refresh["validation_tables"]), None, engine="openpyxl")
    for name in ("coverage_tables", "price_tables"):
        assert len(sheets[name]) == (refresh[name]["n"] >= 5).sum()


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_opens_every_sheet_and_runs_no_formula(awkward, awkward_names, tmp_path):
    command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    command += ["--convert-to", "ods", "--outdir", tmp_path, awkward.path("validation_tables")]
    subprocess.run(command, capture_output=True, check=True, timeout=120)
    saved = CalamineWorkbook.from_path(tmp_path / "validation_tables.ods")
    assert saved.sheet_names == opened(awkward).sheetnames
    prices = saved.get_sheet_by_name("price_tables", load_merged_cells=False).to_python()
    assert any(awkward_names[2] in row for row in prices)
