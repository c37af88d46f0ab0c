import numpy as np
import pandas as pd
import pytest

from covermap.book import ReadingSettings, prepare_policies, read_book, rows_of
from covermap.utils.errors import InputError
from covermap.utils.state import from_state, to_state

FEATURES = ["age", "region", "value", "doors", "start_date"]


@pytest.fixture
def continental(book, prepare, tmp_path):
    """A book where a row alone is ambiguous: 12.500, 01/02/2024, and 3 doors beside 5+."""
    spelt = book.assign(
        value=[f"{v:,}".replace(",", ".") for v in book["value"]], doors=["3", "5+"] * 300
    )
    spelt.to_csv(tmp_path / "b.csv", sep=";", decimal=",", date_format="%d/%m/%Y", index=False)
    raw = read_book(tmp_path / "b.csv")
    schema, table, models = prepare(raw, features=FEATURES)
    return raw, from_state(to_state(schema)), table, models


def test_a_row_gets_the_books_answer_alone_or_in_any_batch(continental):
    raw, schema, table, models = continental
    test = rows_of(table, "test")
    new = raw.drop(columns="amount").rename(columns=str.upper).iloc[:, ::-1]
    together = prepare_policies(new, schema, models).rows
    np.testing.assert_array_equal(together.point[test.row], test.point)
    for row in range(8):
        alone = prepare_policies(new.iloc[[row]], schema, models, first_row=row).rows
        assert (alone.row[0], alone.point[0]) == (row, together.point[row])
        assert list(alone.X.iloc[0]) == list(together.X.iloc[row])


def test_a_file_in_another_format_is_not_read_as_the_book_was(continental, book):
    raw, schema, _, models = continental
    new = raw[:1].assign(value="12.500", exposure="0.5", start_date="2024-01-02")
    with pytest.raises(InputError, match=r"book\.reading\.decimal"):
        prepare_policies(new, schema, models)
    told = prepare_policies(new, schema, models, ReadingSettings(decimal="."))
    assert told.rows.X["value"][0] == 12.5


def test_a_batch_never_settles_what_the_book_left_open(book, prepare):
    schema, _, models = prepare(book, features=["age", "start_date"])
    new = book[:2].assign(start_date=["01/02/2024", "25/02/2024"])
    with pytest.raises(InputError, match=r"row 40: .*book\.reading\.day_first"):
        prepare_policies(new, schema, models, first_row=40)


def test_rows_that_cannot_be_priced_keep_their_place_and_reason(book, prepare):
    schema, _, models = prepare(book, groups=["price"])
    new = book[:3].assign(exposure=[1, 0, 1], region=["unseen", "NA", None]).drop(columns="price")
    found = prepare_policies(new, schema, models, first_row=10)
    assert list(found.not_quoted.fillna("")) == ["", "exposure not above zero", ""]
    assert list(found.id) == ["000000", "000001", "000002"]
    assert list(found.rows.row) == [10, 12]
    assert np.all(found.rows.point > 0)
    assert len(prepare_policies(new[1:2], schema, models).rows) == 0
    with pytest.raises(InputError, match="Missing column 'age'"):
        prepare_policies(new.drop(columns="age"), schema, models)


def test_own_rates_and_codes_are_read_as_in_the_book(book, prepare):
    raw = book.assign(rate=book["price"] / book["exposure"])
    roles = {"predictions": {"own": "rate"}, "prediction_basis": "rate", "categories": ["age"]}
    schema, table, models = prepare(raw, **roles)
    new = prepare_policies(raw.astype({"age": float}).astype({"age": str}), schema, models).rows
    np.testing.assert_allclose(new.point, book["price"])
    pd.testing.assert_frame_equal(new.X, rows_of(table).X)


@pytest.mark.parametrize(
    ("levels", "given", "read"),
    [
        (["01", "10"], [1, 10, 2], ["01", "10", "2"]),
        ([True, False], [1, 0, "yes"], ["True", "False", "True"]),
        (["0", "1"], ["TRUE", "false", "01"], ["1", "0", "1"]),
        (["West", "Far East"], ["WEST", "far  east", "East"], ["West", "Far East", "East"]),
        (["ab", "AB", "01", "001"], ["AB", "Ab", "1"], ["AB", "Ab", "1"]),
        (["N", "S"], ["n", "0", "False"], ["N", "0", "False"]),
    ],
)
def test_a_code_saved_differently_is_the_books_level(levels, given, read, book, prepare):
    raw = book.assign(region=levels * (600 // len(levels)))
    schema, _, models = prepare(raw, categories=["region"])
    new = prepare_policies(raw[:3].assign(region=given), schema, models)
    assert list(new.rows.X["region"]) == read
