import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from covermap.book import BookSettings, SplitSettings, cleaning, rows_of
from covermap.utils.errors import InputError

PRICED = {"predictions": {"current": "price"}}


def test_unusable_rows_are_listed_with_their_reason(book, clean):
    raw = book.astype({"amount": str}).set_axis(book.index[::-1])
    for place, column, value in [
        (3, "amount", "#N/A"),
        (5, "exposure", 0),
        (8, "exposure", np.nan),
        (9, "price", np.inf),
    ]:
        raw.iloc[place, raw.columns.get_loc(column)] = value
    untouched = raw.copy()
    cleaned = clean(raw, **PRICED)
    assert cleaned.excluded_rows.to_numpy().tolist() == [
        [3, "no outcome"],
        [5, "exposure not above zero"],
        [8, "no exposure"],
        [9, "no prediction from current"],
    ]
    assert list(cleaned.table["y"]) == list(book["amount"][cleaned.table["row"]])
    assert len(cleaned.table) == 596
    assert "4 of 600 rows" in cleaned.notes[0]
    pd.testing.assert_frame_equal(raw, untouched)


def test_too_many_unusable_rows_stop_the_run(book, clean):
    book.loc[:199, "amount"] = np.nan
    with pytest.raises(InputError, match=r"200 of 600.*book\.most_excluded"):
        clean(book)
    assert len(clean(book, most_excluded=0.5).table) == 400


def test_totals_units_and_repeated_headers_are_no_policies(book, clean):
    text = book.astype(str)
    units, header = {"amount": "£", "exposure": "years"}, {name: name for name in book}
    total = {"age": "Total", "amount": f"{book['amount'].sum():.2f}", "exposure": "300.5"}
    extra = [pd.DataFrame([row], columns=book.columns) for row in (units, header, total)]
    cleaned = clean(pd.concat([extra[0], text[:9], extra[1], text[9:], extra[2]]))
    assert list(cleaned.excluded_rows["row"]) == [0, 10, 602]
    assert list(cleaned.table["y"]) == list(book["amount"])


def test_missing_features_and_recoveries_stay_as_they_are(book, clean):
    book.loc[:4, "amount"], book["age"] = -250.0, book["age"].mask(book.index < 30)
    cleaned = clean(book)
    assert cleaned.schema.kind == "cost"
    assert list(cleaned.table["y"]) == list(book["amount"])
    assert cleaned.table["x:age"].isna().sum() == 30
    assert cleaned.quality.set_index("column").loc["age", "missing"] == 30
    assert "recoveries: 5" in cleaned.notes[0]


def test_a_typing_error_is_named_and_does_not_make_a_number_a_category(book, clean):
    book["age"] = book["age"].astype(str).mask(book.index == 17, "4O")
    with pytest.raises(InputError, match=r"'age', row 17: '4O'.*book\.categories"):
        clean(book)
    assert clean(book, categories=["AGE"]).schema.types["age"] == "category"


def test_types_follow_the_cells(book, clean):
    raw = book.assign(doors=["3", "5+"] * 300, zone=["01", "10"] * 300, code=[7.0, 8.0] * 300)
    cleaned = clean(raw, features=["doors", "zone", "code", "start_date"], categories="code")
    first = rows_of(cleaned.table).X.iloc[0]
    assert list(first) == ["3", "01", "7", book["start_date"][0], book["exposure"][0]]


def test_the_users_names_cannot_collide_with_ours(book, clean):
    raw = book.rename(columns={"age": "y", "region": "part", "value": "row"})
    rows = rows_of(clean(raw, features=["y", "row"], groups=["part", "y"]).table)
    assert list(rows.X["y"]) == list(book["age"])
    assert list(rows.y) == list(book["amount"])
    assert list(rows.X_with_groups) == ["y", "row", "exposure", "part"]


def test_own_intervals_may_be_infinite_but_not_missing_or_crossed(book, clean):
    raw = book.assign(lo=0.0, hi=["inf", "", "-1", *["900"] * 597])
    cleaned = clean(raw, intervals={"theirs": {"lower": "lo", "upper": "hi"}})
    assert list(cleaned.excluded_rows["row"]) == [1, 2]
    assert list(rows_of(cleaned.table).intervals["theirs"][1][:2]) == [np.inf, 900]


@pytest.mark.parametrize(
    ("change", "roles", "cause"),
    [
        (lambda b: b, {"target": "amuont"}, "Did you mean 'amount'"),
        (lambda b: b, {"features": ["age", "Amount"]}, "one role"),
        (lambda b: b[:0], {}, "empty"),
        (lambda b: b.assign(amount=0.0), {}, "0 in every row"),
        (lambda b: b.assign(amount=-b["amount"]), {"kind": "cost"}, "sign"),
        (lambda b: b, {"kind": "severity"}, "not always positive"),
        (lambda b: b.assign(amount=["£1", "€2"] * 300), {}, "one currency"),
        (lambda b: b.assign(age=[[1]] * 600), {}, "one plain value"),
        (lambda b: b.rename(columns={"price": "age"}), {}, "2 columns are called 'age'"),
        (lambda b: b.assign(price=b["amount"]), PRICED, "the outcome itself"),
    ],
)
def test_a_book_that_would_mislead_is_refused(change, roles, cause, book, clean):
    with pytest.raises(InputError, match=cause):
        clean(change(book), **roles)


def test_too_many_levels_are_refused(book, clean, monkeypatch):
    monkeypatch.setattr(cleaning, "MAX_LEVELS", 100)
    with pytest.raises(InputError, match="'policy_id' has 600 levels"):
        clean(book, features=["policy_id"])


GIVE_AWAYS = {
    "flag": lambda b, r: np.where(b["amount"] > 0, "yes", "no"),
    "count with nil claims": lambda b, r: np.ceil(b["amount"] / 3e3) + (r.random(len(b)) < 0.05),
    "claim date": lambda b, r: b["start_date"].where(b["amount"] > 0),
    "one peril's cost": lambda b, r: b["amount"] * (r.random(len(b)) < 0.2),
    "noisy copy": lambda b, r: b["amount"] + r.normal(0, 1, len(b)),
    "burning cost": lambda b, r: (b["amount"] + 1) / b["exposure"],
}


@pytest.mark.parametrize("leak", GIVE_AWAYS)
def test_a_give_away_is_refused_by_name_unless_vouched_for(leak, make_book, clean):
    raw = make_book(2_000)
    raw["leak"] = GIVE_AWAYS[leak](raw, np.random.default_rng(0))
    with pytest.raises(InputError, match=r"'leak'.*book\.vouched_for"):
        clean(raw, features=["age", "leak"])
    assert "x:leak" in clean(raw, features=["age", "leak"], vouched_for=["Leak"]).table


def test_give_aways_of_a_severity(make_book, clean):
    raw = make_book(2_000).query("amount > 0")
    for leak in (np.log(raw["amount"]), pd.qcut(raw["amount"], 4).astype(str)):
        with pytest.raises(InputError, match="'leak'"):
            clean(raw.assign(leak=leak), features=["leak"], exposure=None)


@pytest.mark.parametrize("seed", range(4))
def test_strong_honest_predictors_pass(seed, make_book, clean):
    random, raw = np.random.default_rng(seed), make_book(3_000, seed)
    size = random.lognormal(0, 1.5, len(raw))
    raw = raw.assign(size=size, fleet=size > 5, covered=random.random(len(raw)) < 0.5)
    outcomes = [
        random.poisson(size),
        random.poisson(np.where(raw["fleet"], 2.5, 0.02)),
        raw["amount"] * raw["covered"],
        size * random.gamma(50, 1, len(raw)),
        np.log(size) + random.normal(0, 0.15, len(raw)),
    ]
    for y in outcomes:
        assert (
            len(
                clean(
                    raw.assign(amount=y), features=["size", "fleet", "covered"], exposure=None
                ).table
            )
            == 3000
        )


def test_rates_are_turned_into_totals_and_never_taken_for_them(make_book, clean):
    raw = make_book(3_000)
    rates = raw.assign(price=raw["price"] / raw["exposure"])
    as_rates = clean(rates, prediction_basis="rate", **PRICED)
    np.testing.assert_allclose(rows_of(as_rates.table).point, raw["price"])
    assert as_rates.notes == clean(raw, **PRICED).notes == []
    with pytest.raises(InputError, match=r"look like rates.*book\.prediction_basis"):
        clean(rates, **PRICED)
    assert "look like totals" in clean(raw, prediction_basis="rate", **PRICED).notes[0]


@pytest.mark.parametrize("factor", [100, 1 / 12, -1])
def test_predictions_in_another_unit_stop_the_run(factor, book, clean):
    with pytest.raises(InputError, match="unit or basis"):
        clean(book.assign(price=book["price"] * factor), **PRICED)


@pytest.mark.parametrize("factor", [0.5, 2])
def test_a_poor_model_is_noted_and_kept(factor, book, clean):
    assert "add up to" in clean(book.assign(price=book["price"] * factor), **PRICED).notes[0]


@pytest.mark.parametrize(
    ("model", "values"),
    [
        (BookSettings, {"target": "y"}),
        (BookSettings, {"target": "y", "features": ["x"], "exposur": "e"}),
        (BookSettings, {"target": "y", "features": ["x"], "prediction_basis": "rate"}),
        (BookSettings, {"target": "y", "features": ["x"], "trained_on": "seen"}),
        (BookSettings, {"reading": {"encoding": "klingon"}}),
        (SplitSettings, {"method": "column"}),
        (SplitSettings, {"method": "random", "test_from": "2024-01-01"}),
        (SplitSettings, {"training": 0.7, "test": 0.3}),
        (SplitSettings, {"training": 0.2, "calibration": 0.2, "test": 0.2}),
    ],
)
def test_incomplete_settings_are_refused(model, values):
    with pytest.raises(ValidationError):
        model(**values)


def test_spellings_of_one_level_are_merged_but_short_codes_are_not(book, clean):
    cleaned = clean(book.assign(region=["Far West", "FAR  WEST", "Far West", "a", "A", None] * 100))
    assert cleaned.table["x:region"].value_counts().to_dict() == {
        "Far West": 300,
        "a": 100,
        "A": 100,
    }
    assert "merged" in cleaned.quality.set_index("column").loc["region", "remark"]


@pytest.mark.parametrize(("unit", "in_a_year"), [("days", 365), ("months", 12)])
def test_annual_prices_need_exposure_in_years(unit, in_a_year, make_book, clean):
    raw = make_book(3_000)
    raw["exposure"] *= in_a_year
    assert clean(raw, **PRICED).notes == []
    raw["price"] *= in_a_year / raw["exposure"]
    for basis in (None, "rate"):
        with pytest.raises(InputError, match=f"exposure in years, not in {unit}"):
            clean(raw, prediction_basis=basis, **PRICED)


@pytest.mark.parametrize("unit", [1, 12, 52, 365])
def test_rates_are_told_from_totals_in_any_unit_of_exposure(unit, make_book, clean):
    raw = make_book(3_000)
    rates = raw.assign(price=raw["price"] / raw["exposure"], exposure=raw["exposure"] * unit)
    with pytest.raises(InputError, match="look like rates"):
        clean(rates, **PRICED)
    assert len(clean(rates.assign(price=raw["amount"].mean()), **PRICED).table) == 3_000
