"""Files as warehouses, spreadsheets and other locales write them."""

import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from books import MOTOR_ROLES, motor

from covermap.book import BookSettings, ReadingSettings, clean_book, read_book
from covermap.utils.errors import InputError

BOOK = motor(1_500, frequency=0.4)


def cleaned(path, **roles):
    return clean_book(read_book(path), BookSettings(**MOTOR_ROLES | roles)).table


def assert_whole(path, **roles):
    table = cleaned(path, **roles)
    assert (len(table), table["y"].sum()) == pytest.approx((len(BOOK), BOOK["amount"].sum()))
    assert table.notna().all().all()


@pytest.mark.parametrize(
    "levels", ["MALMÖ GÖTEBORG ÖREBRO VÄSTERÅS UMEÅ LULEÅ VÄXJÖ UPPSALA", "≥2000cc <2000cc"]
)
def test_utf8_is_utf8(levels, tmp_path):
    for seed in range(10):
        book = motor(500, seed).assign(
            region=np.random.default_rng(seed).choice(levels.split(), 500)
        )
        book[["policy", "age", "region", "vehicle"]].to_csv(tmp_path / "book.csv", index=False)
        assert set(read_book(tmp_path / "book.csv")["region"]) == set(levels.split())


def test_dollars_with_thousands(tmp_path):
    dollars = BOOK["amount"].round().astype(int)
    BOOK[["age", "region", "vehicle"]].assign(amount=dollars.map("${:,}".format)).to_csv(
        tmp_path / "book.csv", index=False
    )
    assert cleaned(tmp_path / "book.csv", exposure=None)["y"].sum() == dollars.sum()


@pytest.mark.parametrize("name", ["book.csv.gz", "book.zip", "book.csv.bz2", "book.csv.xz"])
def test_compressed(name, tmp_path):
    BOOK.to_csv(tmp_path / name, index=False)
    assert len(cleaned(tmp_path / name)) == len(BOOK)


def test_a_note_with_commas_and_a_line_break(tmp_path):
    notes = np.where(
        BOOK.index == 700, "Called, no answer,\nwrote on 1, 2, 3, 4, 5, 6, 7, 8, 9 May", "none"
    )
    BOOK.assign(note=notes).to_csv(tmp_path / "book.csv", index=False)
    assert len(cleaned(tmp_path / "book.csv")) == len(BOOK)


def test_subtotals_without_a_label(tmp_path):
    blocks = [
        pd.concat([rows, pd.DataFrame([{"region": region, **rows[["expo", "amount"]].sum()}])])
        for region, rows in BOOK.groupby("region")
    ]
    pd.concat(blocks).to_csv(tmp_path / "book.csv", index=False)
    assert_whole(tmp_path / "book.csv", id="policy")


def test_merged_cells(tmp_path):
    BOOK.set_index(["region", "policy"]).sort_index().to_excel(tmp_path / "book.xlsx")
    assert_whole(tmp_path / "book.xlsx")


def test_a_hidden_sheet_is_not_the_book(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx", engine="xlsxwriter") as workbook:
        BOOK.to_excel(workbook, sheet_name="this year", index=False)
        motor(9_000).to_excel(workbook, sheet_name="last year", index=False)
        workbook.sheets["last year"].very_hidden()
    assert len(cleaned(tmp_path / "book.xlsx")) == len(BOOK)


def test_a_delta_table_keeps_replaced_files(tmp_path):
    (tmp_path / "_delta_log").mkdir()
    for version, action in enumerate(
        [
            '{"add":{"path":"0.parquet"}}',
            '{"remove":{"path":"0.parquet"}}\n{"add":{"path":"1.parquet"}}',
        ]
    ):
        BOOK.to_parquet(tmp_path / f"{version}.parquet")
        (tmp_path / "_delta_log" / f"{version:020d}.json").write_text(action)
    with pytest.raises(InputError, match="Delta format"):
        read_book(tmp_path)


def test_a_linked_partition(tmp_path):
    for folder, rows in {"book/half=1": BOOK[:750], "elsewhere": BOOK[750:]}.items():
        (tmp_path / folder).mkdir(parents=True)
        rows.to_parquet(tmp_path / folder / "part.parquet")
    (tmp_path / "book/half=2").symlink_to(tmp_path / "elsewhere")
    assert len(cleaned(tmp_path / "book")) == len(BOOK)


def test_a_named_encoding_is_used_as_it_is(tmp_path):
    BOOK.assign(region="Łódź").to_csv(tmp_path / "book.csv", index=False, encoding="utf-8-sig")
    raw = read_book(tmp_path / "book.csv", ReadingSettings(encoding="utf-8-sig"))
    assert (raw.columns[0], raw["region"][0]) == ("policy", "Łódź")


def test_two_levels_of_subtotal_above_their_rows(tmp_path):
    blocks = []
    for region, rows in BOOK.groupby("region"):
        blocks.append(pd.DataFrame([{"region": region, **rows[["expo", "amount"]].sum()}]))
        for vehicle, own in rows.groupby("vehicle"):
            total = {"region": region, "vehicle": vehicle, **own[["expo", "amount"]].sum()}
            blocks += [pd.DataFrame([total]), own]
    pd.concat(blocks).to_csv(tmp_path / "book.csv", index=False)
    assert_whole(tmp_path / "book.csv", id="policy")


def test_policies_with_gaps_are_no_subtotals():
    gaps = BOOK.assign(age=BOOK["age"].mask(BOOK.index % 7 == 0))
    assert len(clean_book(gaps, BookSettings(**MOTOR_ROLES | {"target": "claims"})).table) == len(
        BOOK
    )


def test_warehouse_types(tmp_path):
    n, ids = len(BOOK), [None, *range(2**63, 2**63 + len(BOOK) - 1)]
    columns = {
        "code": pa.array(map(Decimal, BOOK["vehicle"].tolist()), pa.decimal128(38, 10)),
        "id": pa.array(ids, pa.uint64()),
        "town": pa.array(["Växjö".encode()] * n),
        "hash": pa.array([b"\xff\x00"] * n),
        "ends": pa.array([datetime.datetime(9999, 12, 31)] * n),
    }
    pq.write_table(pa.table(columns), tmp_path / "b.parquet", use_deprecated_int96_timestamps=True)
    raw = read_book(tmp_path / "b.parquet")
    assert raw["code"].tolist() == BOOK["vehicle"].tolist()
    assert raw["id"][1:].tolist() == ids[1:]
    assert (raw["town"][0], raw["ends"][0].year) == ("Växjö", 9999)
    assert list(read_book(tmp_path / "b.parquet", columns=["Code"])) == ["code"]


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_formulas_without_values_are_refused_only_where_they_are_used(engine, tmp_path):
    BOOK.assign(band="=B2+1").to_excel(tmp_path / "book.xlsx", index=False, engine=engine)
    assert_whole(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match=r"'band'.*no stored value"):
        cleaned(tmp_path / "book.xlsx", features=["band"])


def test_a_sheet_that_ends_on_excels_last_row(tmp_path):
    workbook = openpyxl.Workbook()
    for row, cells in {2**20 - 1: ["age", "amount"], 2**20: [30, 5]}.items():
        for column, value in enumerate(cells, start=1):
            workbook.active.cell(row, column, value)
    workbook.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="cut off"):
        read_book(tmp_path / "book.xlsx")


def test_a_header_keeps_its_version_number(tmp_path):
    BOOK.rename(columns={"price": "Tariff 2.0", "age": 2024}).to_excel(
        tmp_path / "b.xlsx", index=False
    )
    assert {"Tariff 2.0", "2024"} <= set(read_book(tmp_path / "b.xlsx"))


@pytest.mark.parametrize(
    ("writer", "name"),
    [
        ("to_parquet", "Parquet"),
        ("to_feather", "Feather"),
        ("to_stata", "Stata"),
        ("to_json", "JSON"),
        ("to_html", "HTML"),
    ],
)
def test_another_format_is_named(writer, name, tmp_path):
    getattr(BOOK, writer)(tmp_path / "book.csv", **{"version": 118} if name == "Stata" else {})
    with pytest.raises(InputError, match=name):
        read_book(tmp_path / "book.csv")


def dates_of(cells, **reading):
    book = BOOK.assign(start=pd.Series(cells).iloc[BOOK.index % len(cells)].array)
    settings = BookSettings(**MOTOR_ROLES, date="start", reading=reading)
    return clean_book(book, settings).table["date"][: len(cells)].dt.strftime("%Y-%m-%d").tolist()


@pytest.mark.parametrize(
    "cells",
    [
        ["2019Q4", "2020Q1"],
        ["Q4 2019", "Q1-20"],
        ["Oct-19", "Jan-20"],
        ["October 2019", "01/2020"],
        ["2019M10", "2020H1"],
        ["2019-10-01T00:00:00+02:00", "2020-01-01 23:30-05:00"],
        pd.to_datetime(["2019-10-01", "2020-01-01"]).tz_localize("Europe/Paris"),
        pd.PeriodIndex(["2019Q4", "2020Q1"], freq="Q"),
        [43739, 43831],
    ],
    ids=str,
)
def test_periods_and_zoned_dates_keep_their_meaning(cells):
    assert dates_of(cells) == ["2019-10-01", "2020-01-01"]


@pytest.mark.parametrize(("origin", "days"), [("sas", [21823, 21915]), ("r", [18170, 18262])])
def test_day_numbers_need_their_origin(origin, days):
    with pytest.raises(InputError, match="day_zero"):
        dates_of(days)
    assert dates_of(days, day_zero=origin) == ["2019-10-01", "2020-01-01"]


def test_subtotals_and_a_grand_total_at_the_foot(tmp_path):
    sums = BOOK.groupby("region", as_index=False)[["expo", "amount"]].sum()
    total = sums[["expo", "amount"]].sum().to_frame().T
    pd.concat([BOOK, sums, total]).to_csv(tmp_path / "book.csv", index=False)
    assert_whole(tmp_path / "book.csv")


def test_euros_with_dots_are_not_outvoted_by_other_columns(tmp_path):
    euros = BOOK["amount"].map("€{:,.0f}".format).str.replace(",", ".")
    BOOK.assign(amount=euros).to_csv(tmp_path / "book.csv", index=False)
    with pytest.raises(InputError, match="two different numbers"):
        cleaned(tmp_path / "book.csv")


def test_financial_years_are_years_and_a_leading_short_year_is_refused():
    assert dates_of(["2009/10", "2010/11"]) == ["2009-01-01", "2010-01-01"]
    with pytest.raises(InputError, match="not clearly"):
        dates_of(["20/01/15", "20/12/03", "21/03/28"])
