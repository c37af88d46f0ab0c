import numpy as np
import pytest

from covermap.book import SplitSettings, split_book
from covermap.utils.errors import InputError

PRICED = {"predictions": {"current": "price"}}


@pytest.fixture
def split(clean):
    def run(raw, settings=None, seed=0, **roles):
        settings = SplitSettings(**{"cross_fit": False} if settings is None else settings)
        return split_book(clean(raw, settings, **roles).table, settings, seed=seed)

    return run


@pytest.fixture
def renewals(book):
    return book.assign(policy_id=np.arange(600) // 3)


def test_a_random_split_has_the_shares_and_follows_the_seed(book, split):
    first = split(book)
    assert list(first.summary["n"]) == [240, 180, 180]
    assert first.table["part"].equals(split(book).table["part"])
    assert not first.table["part"].equals(split(book, seed=1).table["part"])


def test_a_small_book_is_cross_fitted_unless_shares_are_given(book, split):
    assert list(split(book, {}).summary["n"]) == [600, 600, 600]
    assert split(book, {"test": 0.5}).summary["n"].sum() == 600


def test_a_random_split_keeps_an_id_together(renewals, split):
    table = split(renewals).table
    assert table.groupby("id")["part"].nunique().max() == 1


def test_out_of_time_parts_follow_each_other_and_need_a_date(book, split):
    book.loc[0, "start_date"] = None
    summary = split(book, {"method": "out_of_time"}).summary
    assert all(summary["last_date"][:2].to_numpy() < summary["first_date"][1:].to_numpy())
    assert summary["n"].sum() == 599
    np.testing.assert_allclose(summary["share"], [0.4, 0.3, 0.3], atol=0.01)
    with pytest.raises(InputError, match=r"book\.date"):
        split(book, {"method": "out_of_time"}, date=None)


def test_nothing_is_learnt_from_after_the_stated_dates(renewals, split):
    table = split(renewals, {"calibration_from": "2024-03-01", "test_from": "2024-08-01"}).table
    last = table.groupby("part", observed=True)["date"].max().astype(str)
    assert last["training"] < "2024-03-01" <= last["calibration"] < "2024-08-01"


def test_the_users_column_is_followed_row_by_row(book, renewals, split):
    given = ["Train", "validation", "TEST"] * 200
    table = split(book.assign(fold=given), {"column": "fold"}).table
    assert list(table["part"]) == ["training", "calibration", "test"] * 200
    assert (
        split(renewals.assign(fold=given), {"column": "fold"}).table["part"].equals(table["part"])
    )
    with pytest.raises(InputError, match="copies of one row"):
        split(book.loc[book.index.repeat(3)].assign(fold=given * 3), {"column": "fold"})
    with pytest.raises(InputError, match="holds 'x'"):
        split(book.assign(fold="x"), {"column": "fold"})


def test_rows_that_may_have_trained_the_users_model_never_calibrate(book, split):
    raw, is_train = book.assign(fold=["train", "test"] * 300), book.index % 2 == 0
    assert set(split(raw, {"column": "fold"}, **PRICED).table["part"][is_train]) == {"training"}
    assert set(split(raw, {"column": "fold"}).table["part"][~is_train]) == {"test"}


def test_marked_rows_and_their_ids_are_set_aside(renewals, split):
    raw = renewals.assign(seen=np.where((renewals.index % 3 == 0) & (renewals.index < 300), 1, 0))
    table = split(raw, trained_on="seen", **PRICED).table
    assert list(table["part"] == "set_aside") == [True] * 300 + [False] * 300


def test_a_part_too_small_to_use_is_refused(book, split):
    with pytest.raises(InputError, match="at least 20"):
        split(book.assign(policy_id=book.index % 40))
