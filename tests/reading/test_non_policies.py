import numpy as np
import pandas as pd
import pytest

from covermap.book import prepare_policies, read_book
from covermap.reading.non_policies import TEXT_LINE, TOTALS

SOURCE = {"age": "Source: policy system"}


def stacked(*parts):
    frames = [pd.DataFrame([part]) if isinstance(part, dict) else part for part in parts]
    return pd.concat([frame.astype(object) for frame in frames], ignore_index=True)


def total(book, factor=1, **cells):
    return {"exposure": book["exposure"].sum(), "amount": factor * book["amount"].sum(), **cells}


def subtotals(book):
    halves = {"North Total": book[:300], "Subtotal South": book[300:]}
    parts = [part for name, own in halves.items() for part in (own, total(own, region=name))]
    return [*parts, total(book, region="Grand Total")]


LAYOUTS = {
    "footer below": lambda b: [b, total(b, policy_id="Total"), {}, SOURCE],
    "average below": lambda b: [b, total(b, age="Total"), total(b, 1 / 600, age="Average")],
    "first": lambda b: [total(b, region="TOTAL:"), b],
    "subtotals": subtotals,
    "stale": lambda b: [b, total(b, 1.01, region="Total")],
    "all summed": lambda b: [b, total(b, 1.01, region="Total", policy_id="600", age=9, value=9)],
    "dashes": lambda b: [b, total(b, 0.5, region="Total", policy_id="-", age="NA", value="-")],
    "no label": lambda b: [b, total(b), SOURCE],
    "text in the target": lambda b: [b, {"amount": "Confidential"}],
}


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_totals_and_footers_leave_the_book_as_it_was(layout, suffix, book, clean, tmp_path):
    raw, path = stacked(*LAYOUTS[layout](book)), tmp_path / f"book.{suffix}"
    (raw.to_csv if suffix == "csv" else raw.to_excel)(path, index=False)
    cleaned = clean(read_book(path))
    assert set(cleaned.excluded_rows["reason"]) <= {TOTALS, TEXT_LINE}
    found, plain = (table.drop(columns="row") for table in (cleaned.table, clean(book).table))
    pd.testing.assert_frame_equal(found, plain)


@pytest.mark.parametrize("features", [["cover"], ["cover", "age"], ["cover", "age", "value"]])
@pytest.mark.parametrize("id_name", ["policy_id", None])
def test_a_level_called_total_is_a_policy(features, id_name, book, clean):
    raw = book.assign(cover=["Total", "Average", "Partial"] * 200)
    raw.loc[:29, ["age", "value"]] = np.nan
    assert clean(raw, features=features, id=id_name).excluded_rows.empty
    summed = clean(stacked(raw, total(raw, cover="Total")), features=features, id=id_name)
    assert list(summed.excluded_rows["row"]) == [600]


@pytest.mark.parametrize("claims", [[500], [500, 500], [1, 1, 2], [1, 1, 1, 3]])
def test_a_few_claims_are_not_each_others_total(claims, book, clean):
    assert clean(book.assign(amount=[0] * (600 - len(claims)) + claims)).excluded_rows.empty


def test_totals_and_footers_are_not_quoted(book, prepare):
    raw = book.assign(region=["Total", "Partial"] * 300)
    schema, _, models = prepare(raw)
    sparse = {"region": "Total", "exposure": 1}
    totals = [total(raw, policy_id="Total"), total(raw, age="Subtotal")]
    new = stacked(raw[:1], sparse, *totals, SOURCE)
    reasons = ["", "", TOTALS, TOTALS, TEXT_LINE]
    assert list(prepare_policies(new, schema, models).not_quoted.fillna("")) == reasons
    for row, reason in enumerate(reasons):
        assert (
            prepare_policies(new[row : row + 1], schema, models).not_quoted.fillna("")[0] == reason
        )


def test_total_cover_survives_features_that_do_not_apply_to_it(book, prepare):
    raw = book.assign(cover=["Total", *["Partial"] * 9] * 60)
    raw["value"] = raw["value"].mask(raw["cover"] == "Total")
    for features in (["cover", "value"], ["age", "value"], ["age"]):
        schema, table, models = prepare(raw, features=features, id=None)
        assert len(table) == len(prepare_policies(raw, schema, models).rows) == 600


def test_many_subtotals_under_one_label_are_no_level(book, clean):
    groups = [book[start : start + 20] for start in range(0, 600, 20)]
    raw = stacked(*(part for own in groups for part in (own, total(own, region="Total"))))
    assert list(clean(raw).table["y"]) == list(book["amount"])
