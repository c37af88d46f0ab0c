import re
from html.parser import HTMLParser

import pandas as pd
import pytest

from covermap.report.pack import validation_pack


class Page(HTMLParser):
    """A document's tags, attributes, text and table rows, as a browser would read them."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.pieces = set(), [], []
        self.feed(re.sub(r"<style.*?</style>|<script.*?</script>", "", html, flags=re.DOTALL))
        self.text = re.sub(r"\s+", " ", "".join(self.pieces))
        self.rows = [row.split("⟩")[0] for row in self.text.split("⟨")[1:]]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes
        self.pieces.append({"tr": "⟨", "td": "|"}.get(tag, ""))

    def handle_endtag(self, tag):
        self.pieces.append("⟩" * (tag == "tr"))

    def handle_data(self, data):
        self.pieces.append(data)

    def row(self, start):
        return [cell.strip() for cell in self.starting(start)[0].split("|")]

    def starting(self, start):
        return [row for row in self.rows if row.strip().startswith(start)]


@pytest.fixture(params=["refresh", "awkward", "bare"])
def any_run(request):
    return request.getfixturevalue(request.param)


def test_the_pack_needs_nothing_else(any_run):
    html = any_run["validation_pack"]
    page = Page(html)
    links = {value for name, value in page.attributes if name in ("src", "href", "xlink:href")}
    ids = {value for name, value in page.attributes if name == "id"}
    (workbook,) = links - {f"#{name}" for name in ids} - {"validation_tables.xlsx"}
    beside = any_run.path("validation_pack").parent
    assert (beside / workbook).resolve() == any_run.path("validation_tables").resolve()
    assert not re.search(r"https?:|@import|url\((?!#)", html)
    assert not page.tags & {"script", "link", "img", "iframe"}


def test_no_raw_missing_value_is_printed(any_run):
    assert not re.search(r"\b(nan|NaN|NaT|None(?! found))\b", Page(any_run["validation_pack"]).text)


def test_the_tables_print_the_stored_numbers(refresh):
    page, headline = Page(refresh["validation_pack"]), refresh["headline"]
    stored = refresh["interval_summary"].query("method == 'raw' and level == 0.9").iloc[0]
    _, covered, _, by_exposure, _, above, _, width, score = page.row("raw")
    assert f"{stored['coverage']:.1%} [{100 * stored['coverage_low']:.1f}," in covered
    assert by_exposure == f"{stored['coverage_by_exposure']:.1%}"
    assert above == f"{stored['miss_above']:.1%}"
    assert (width, score) == (f"{stored['mean_width']:,.0f}", f"{stored['interval_score']:,.0f}")

    rows = refresh["intervals"].query("y > 0")
    rows = rows[rows["method"] == headline["method"]]
    share = rows["y"].between(rows["lower"], rows["upper"]).mean()
    assert page.row("claim")[1] == f"{len(rows):,}"
    assert page.row("claim")[2].startswith(f"{share:.1%}")
    assert f"Among claimants, where nothing is promised, it is {share:.1%}" in page.text
    assert "No method promises coverage among claimants" in page.text


def test_every_piece_of_evidence_is_there(refresh):
    text = Page(refresh["validation_pack"]).text
    for piece in (
        *("Actual over expected", "Gini", "At further levels", "By prediction", "eta_hat"),
        *(
            "Gap to the best",
            "Double lift",
            "Who wins, by two features",
            "PCA",
            "Mispriced by current",
        ),
        *("False winners against α", "Drift", "The limits of each claim", "no advice on price"),
        *(refresh.run_id, refresh["book_fingerprint"]),
        *(segment["rule"] for segment in refresh["headline"]["baseline"]["segments"]),
    ):
        assert piece in text


def test_names_stay_text(awkward, awkward_names):
    page = Page(awkward["validation_pack"])
    assert not page.tags & {"u", "r", "t"}
    assert awkward["validation_pack"].count("<script") == 3  # two of data, and our own
    assert all(name in page.text for name in awkward_names[:3])
    assert "_now $1 & $2" in page.text


def test_no_policy_can_be_picked_out(awkward):
    assert (awkward["coverage_tables"]["level"].str.contains("POL-")).any()
    assert "POL-" not in awkward["validation_pack"]


def test_own_intervals_exclusions_and_unsupported_levels_are_shown(awkward):
    page = Page(awkward["validation_pack"])
    assert page.row("@theirs $ (yours)")[-1] == "unbounded"
    assert page.row("exposure not above zero")[1] == "12"
    assert any("99.99%" in row and "unbounded" in row for row in page.starting("distributional"))


def test_one_model_and_upper_bounds_alone(bare):
    text = Page(bare["validation_pack"]).text
    assert "90% upper bounds for profit" in text
    assert "There is no challenger" in text
    assert "certificate" not in text


def test_only_a_simulated_book_is_called_so(demo, refresh):
    run = demo.latest()
    text = Page(run["validation_pack"]).text
    assert "Simulated motor book" in text
    assert text.count("Simulated book") == run["validation_pack"].count("<figure>")
    assert f"floor of {run['headline']['cvi_floor']:.3f}" in text
    assert "simulated" not in refresh["validation_pack"].lower()


def test_a_pack_with_very_many_levels_stays_a_size_to_email(refresh):
    entries = {name: refresh[name] for name in refresh if "fitted" not in refresh.path(name).name}
    for name in ("coverage_tables", "price_tables"):
        table = entries[name]
        regions = table[table["variable"] == "region"]
        many = regions.loc[regions.index.repeat(6_000)]
        many["order"] = many["order"] * 6_000 + many.groupby(level=0).cumcount()
        many = many.assign(variable="postcode", level=many["order"].astype(str))
        entries[name] = pd.concat([table, many], ignore_index=True)
    pack = validation_pack(entries, refresh.manifest)
    assert len(pack) < 5_000_000
    assert re.search(r'"left_out":[1-9]', pack)
