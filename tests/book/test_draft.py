import numpy as np
import pytest
from omegaconf import OmegaConf

from covermap.book import BookSettings, ReadingSettings, clean_book, draft_environment, read_book


def loaded(text):
    return OmegaConf.to_container(OmegaConf.create(text), resolve=True)


def test_the_draft_finds_the_roles_and_leaves_out_what_would_mislead(book, tmp_path):
    raw = book.assign(
        ClaimNb=np.ceil(book["amount"] / 3_000),
        postcode=1_000 + book["value"] % 40,
        scheme="direct",
        mileage=["lots", *book["value"][1:]],
    )
    raw.to_csv(tmp_path / "b.csv")
    draft = draft_environment(tmp_path / "b.csv", "AMOUNT")
    settings = BookSettings(**loaded(draft.parameters_text)["book"])
    assert settings == BookSettings(
        target="amount",
        exposure="exposure",
        id="policy_id",
        date="start_date",
        features=["age", "region", "value", "postcode"],
        categories=["postcode"],
    )
    assert any("'ClaimNb'" in note and "away" in note for note in draft.notes)
    assert any("'lots'" in note for note in draft.notes)
    assert (
        len(clean_book(read_book(loaded(draft.globals_text)["book_path"]), settings).table) == 600
    )


@pytest.mark.parametrize(
    "name",
    ["no", "007", "a: b # c", "${oc.env:HOME}", "\\${x}", 'a"b\\', "a\nb: 1", "a\u2028b", "🚗 é"],
)
def test_the_users_text_stays_text(name, book, tmp_path):
    path = tmp_path / "${x} #1.parquet"
    raw = book.rename(columns={"age": name}).assign(**{f"{name} constant": 1})
    raw.to_parquet(path)
    draft = draft_environment(path, "amount", ReadingSettings(decimal=","))
    values = loaded(draft.parameters_text)
    assert list(values) == ["book"]
    assert values["book"]["features"] == [name, "region", "value"]
    assert values["book"]["reading"] == {"decimal": ","}
    assert loaded(draft.globals_text)["book_path"] == path.as_posix()
