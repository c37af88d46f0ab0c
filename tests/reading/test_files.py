import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covermap.book import ReadingSettings, fingerprint, read_book, read_policies
from covermap.reading import limits
from covermap.reading.cells import Cells, read_numbers
from covermap.reading.dates import read_periods_and_dates
from covermap.reading.settings import SPREADSHEET_DAY_ZERO
from covermap.utils.errors import InputError


def csv(book, **options):
    return book.to_csv(index=False, lineterminator="\n", **options)


def money(book, point, thousands):
    marks = str.maketrans({",": thousands, ".": point})
    return book.assign(
        amount=[f"{value:,.2f} €".translate(marks) for value in book["amount"]],
        value=[f"{value:,}".translate(marks) for value in book["value"]],
    )


CONTINENTAL = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"}
SAVED = {
    "plain": lambda b: csv(b).encode(),
    "byte-order mark": lambda b: csv(b).encode("utf-8-sig"),
    "windows": lambda b: csv(b).replace("\n", "\r\n").encode("cp1252"),
    "old mac": lambda b: csv(b).replace("\n", "\r").encode(),
    "unicode text": lambda b: csv(b, sep="\t").encode("utf-16"),
    "decomposed accents": lambda b: csv(b).replace("è", "e\u0300").encode(),
    "continental": lambda b: csv(b, **CONTINENTAL).encode(),
    "everything at once": lambda b: (
        "Book, as at May;;\n\n" + csv(money(b, ",", "."), **CONTINENTAL) + ";;;;;;;\n"
    ).encode("cp1252"),
    "thousands commas": lambda b: csv(money(b, ".", ",")).encode(),
    "thousands spaces": lambda b: csv(money(b, ",", "\u202f"), **CONTINENTAL).encode(),
    "day first": lambda b: csv(b, date_format="%d/%m/%y").encode(),
    "month first": lambda b: csv(b, date_format="%m/%d/%Y %I:%M %p").encode(),
    "month names": lambda b: csv(b, date_format="%d%b%Y").encode(),
    "compact dates": lambda b: csv(b, date_format="%Y%m%d").encode(),
    "header style": lambda b: csv(b.rename(columns=lambda c: f" {c.title()} ")).encode(),
    "empty rows": lambda b: csv(b).replace("\n000007", "\n\n  \n,,,,,,,\n000007").encode(),
    "rows end in a comma": lambda b: csv(b).replace("\n", ",\n").replace(",\n", "\n", 1).encode(),
    "header ends in a comma": lambda b: csv(b).replace("\n", ",\n", 1).encode(),
    "footer": lambda b: (csv(b) + "\n(600 rows affected)\n").encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_csv_as_people_save_it_gives_the_clean_result(way, book, clean, tmp_path):
    (tmp_path / "book [1].CSV").write_bytes(SAVED[way](book))
    table = clean(read_book(tmp_path / "book [1].CSV")).table
    pd.testing.assert_frame_equal(table, clean(book).table)
    assert table["id"][7] == "000007"
    assert {"NA", "None"} < set(table["x:region"])


def test_parquet_and_excel_give_the_clean_result(book, clean, tmp_path):
    book.set_index("policy_id").to_parquet(tmp_path / "book.parquet")
    partly_text = book.astype({"amount": object})
    partly_text.loc[::2, "amount"] = [f"{v:.2f}".replace(".", ",") for v in book["amount"][::2]]
    with pd.ExcelWriter(tmp_path / "book.xlsx", engine="openpyxl") as writer:
        pd.DataFrame({"Notes": ["Draft"]}).to_excel(writer, sheet_name="Notes")
        partly_text.to_excel(writer, sheet_name="Data", index=False, startrow=3, startcol=1)
        writer.sheets["Data"]["A1"] = "Motor book"
    for name in ("book.parquet", "book.xlsx"):
        pd.testing.assert_frame_equal(clean(read_book(tmp_path / name)).table, clean(book).table)


def test_two_sheets_of_data_need_a_choice(book, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path, engine="openpyxl") as writer:
        book[:50].to_excel(writer, sheet_name="2023")
        book[50:120].to_excel(writer, sheet_name="2024")
    with pytest.raises(InputError, match=r"book\.reading\.sheet"):
        read_book(path)
    assert len(read_book(path, ReadingSettings(sheet=2023))) == 50


def test_another_code_page_is_read_when_named(tmp_path):
    (tmp_path / "b.csv").write_bytes("town,n\nŁódź,1\n".encode("cp1250"))
    assert "book.reading.encoding" in read_book(tmp_path / "b.csv").attrs["notes"][0]
    assert read_book(tmp_path / "b.csv", ReadingSettings(encoding="cp1250"))["town"][0] == "Łódź"


def test_ambiguous_numbers_name_the_setting_that_settles_them(book, clean, tmp_path):
    whole = money(book.assign(amount=book["amount"].round()), ",", ".")
    whole = whole.assign(amount=book["amount"].astype(int), exposure=1, price=1)
    (tmp_path / "b.csv").write_text(csv(whole, sep=";"), encoding="utf-8")
    raw = read_book(tmp_path / "b.csv")
    with pytest.raises(InputError, match=r"'value'.*book\.reading\.decimal"):
        clean(raw)
    assert list(clean(raw, reading={"decimal": ","}).table["x:value"]) == list(book["value"])


def test_ambiguous_dates_name_the_setting_that_settles_them(book, clean):
    raw = book.assign(start_date="01/02/2024")
    with pytest.raises(InputError, match=r"book\.reading\.day_first"):
        clean(raw)
    assert clean(raw, reading={"day_first": True}).table["date"][0].month == 2
    raw.loc[5, "start_date"] = "01/13/2024"
    with pytest.raises(InputError, match="disagree"):
        clean(raw, reading={"day_first": True})


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.csv", b"", "empty"),
        ("b.csv", b"a,b,c\n1,2,3,\n4,5,6,7\n", "more cells than its header"),
        ("b.csv", b"a,b,c\n1,2,3\n4,5,6\n7,8", "cut-off"),
        ("b.csv", b"a,b,c\n1,2,3\n4,5,6\n7;8;9\n", "separator"),
        ("b.csv", b'a,b,c\n1,2,x\n1,2,"x\n4,5,y\n7,8,z"\n1,2,x\n', "quotation mark"),
        ("b.csv", bytes(range(256)), "not text"),
        ("b.xlsx", b"a,b\n1,2\n", "no workbook"),
        ("b.parquet", b"a,b\n1,2\n", "cannot be read"),
        ("b.csv", None, "There is no file"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(name, content, cause, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_book(tmp_path / name)


def test_a_book_past_the_limit_is_refused_on_reading(book, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    book.to_parquet(tmp_path / "b.parquet")
    book.to_csv(tmp_path / "b.csv")
    for name in ("b.parquet", "b.csv"):
        with pytest.raises(InputError, match="600 rows, and the limit is 100"):
            read_book(tmp_path / name)


def test_a_parquet_folder_keeps_its_partitions_and_refuses_a_lost_column(book, tmp_path):
    folder = tmp_path / "book"
    book.assign(zone=np.repeat(["0800", "0900"], 300)).to_parquet(folder, partition_cols=["zone"])
    (folder / "_SUCCESS").touch()
    batches = list(read_policies(folder, batch_rows=200))
    assert [len(batch) for batch in batches] == [200, 100, 200, 100]
    pd.testing.assert_frame_equal(pd.concat(batches, ignore_index=True), read_book(folder))
    assert set(read_book(folder)["zone"]) == {"0800", "0900"}
    book.drop(columns="age").to_parquet(folder / "zone=0900" / "more.parquet")
    with pytest.raises(InputError, match="'age'"):
        read_book(folder)


def test_the_fingerprint_follows_every_cell_and_not_the_memory_layout(book):
    assert fingerprint(pd.concat([book[:100], book[100:]])) == fingerprint(book)
    for column, value in {"region": "x", "amount": 0.01, "start_date": pd.NaT}.items():
        changed = book.copy()
        changed.loc[300, column] = value
        assert fingerprint(changed) != fingerprint(book)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.sampled_from([",.", ".,", " ,"]))
def test_amounts_survive_any_spelling(pennies, marks):
    spelt = [f"£{p / 100:,.2f}".translate(str.maketrans(",.", marks)) for p in pennies]
    found = read_numbers(Cells.of(pd.Series(spelt)))
    assert not found.ambiguous.any()
    assert list(found.values(swap=False)) == [p / 100 for p in pennies]


@pytest.mark.parametrize("cell", ["1,23,4", "1.2.3", "12 34", "4O", "about 3", "1-2", "£"])
def test_a_near_number_is_not_read_as_one(cell):
    assert read_numbers(Cells.of(pd.Series([cell]))).unreadable[0]


@pytest.mark.parametrize(
    "cell", ["45322", "2024/1/31", "Jan 31, 2024", "31st January 2024", "2024-01-31T00:00+01:00"]
)
def test_other_spellings_of_a_date(cell):
    seconds = read_periods_and_dates(Cells.of(pd.Series([cell])), SPREADSHEET_DAY_ZERO).values(
        swap=False
    )
    assert seconds[0] == pd.Timestamp("2024-01-31").timestamp()


@pytest.mark.parametrize(
    "values", [["321", "1.234", "5.670"], ["0", *(f"{n}.111" for n in range(1, 20))]]
)
def test_dots_that_look_like_thousands_are_not_taken_for_decimals(values, book, clean, tmp_path):
    raw = book.assign(value=np.resize(values, 600), amount=book["amount"].astype(int), exposure=1)
    (tmp_path / "b.csv").write_text(csv(raw, sep="\t"), encoding="utf-8")
    raw = read_book(tmp_path / "b.csv")
    with pytest.raises(InputError, match=r"'value'.*book\.reading\.decimal"):
        clean(raw)
    assert clean(raw, reading={"decimal": ","}).table["x:value"][1] > 1000
    assert clean(raw.assign(exposure="0.5")).table["x:value"][1] < 2
    for decimals in (["1", "1.125"], ["1.000", "1.250"]):
        assert clean(raw.assign(value=decimals * 300)).table["x:value"][1] < 2


def test_a_true_or_false_target_is_one_or_zero(book, clean, tmp_path):
    claimed = book["amount"] > 0
    book.assign(amount=claimed, region=book["age"] > 40).to_csv(tmp_path / "b.csv")
    cleaned = clean(read_book(tmp_path / "b.csv"))
    assert list(cleaned.table["y"]) == list(claimed.astype(float))
    assert cleaned.schema.types["region"] == "category"
