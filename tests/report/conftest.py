"""Finished runs of books that are awkward to report on. Each is made once."""

import numpy as np
import pytest

FORMULA = '=HYPERLINK("x","y")'
MARKUP = "<script>document.title='ran'</script>"
DOLLARS = r"$\frac{1}{$ cost"
RICH_TEXT = "<r><t>x</t></r>"
LONG = "Geschäftsführerhaftpflicht" * 12
TARGET, REGION = "<b>支払額</b> $a_b^$", "地域 $x$ <i>&amp;"
LEVELS = {"North": FORMULA, "South": MARKUP, "East": DOLLARS, "West": "北海道札幌市中央区" * 6}
MODELS = {"_now $1 & $2": "price_v7", "<u>новая</u>": "price_v8", LONG: "price_v9"}


@pytest.fixture(scope="session")
def awkward_names():
    return [TARGET, REGION, FORMULA, MARKUP, DOLLARS, RICH_TEXT]


@pytest.fixture(scope="session")
def awkward_folder(unrun, tmp_path_factory):
    """Hostile names, three models, own intervals, groups, exclusions and an unsupported level.

    It is refreshed twice, and by the second time the book has aged.
    """
    space = unrun.copy_to(tmp_path_factory.mktemp("awkward"))
    book = space.read()
    book["policy_id"] = "POL-" + book["policy_id"]
    book["holder"] = "holder " + book["policy_id"]
    book["region"] = book["region"].map(LEVELS)
    book["sex"] = book["sex"].map({"male": RICH_TEXT, "female": "امرأة"})
    book["price_v9"], book["low"] = book["price_v8"] * 1.3, 0.0
    book["high"] = np.where(book["age"] > 75, np.inf, 2.5 * book["price_v7"])
    book.loc[:11, "expo"] = 0
    book = book.rename(columns={"amount": TARGET, "region": REGION, "vehicle_group": LONG})
    roles = {
        "target": TARGET,
        "features": ["age", "sex", REGION, LONG],
        "exposure": "expo",
        "id": "policy_id",
        "date": "start_date",
        "groups": ["holder"],
        "predictions": MODELS,
        "intervals": {"@theirs $": {"lower": "low", "upper": "high"}},
    }
    space.configure(
        "mybook",
        book=roles,
        calibration={"methods": ["pearson_weighted", "distributional"], "levels": [0.95, 0.9999]},
        local_comparison={"map_by": [REGION, LONG], "seeds": 2},
    )
    for years in (0, 15):
        space.write("books/motor.csv", book.assign(age=book["age"] + years).to_csv(index=False))
        space.command("run --env mybook")
    return space


@pytest.fixture(scope="session")
def awkward(awkward_folder):
    return awkward_folder.latest()


@pytest.fixture(scope="session")
def bare(unrun, tmp_path_factory):
    """A tiny book of real numbers: one model, one feature, one method, and upper bounds alone."""
    space = unrun.copy_to(tmp_path_factory.mktemp("bare"))
    book = space.read().head(300)
    book = book.assign(profit=400 - book["amount"], forecast=400 - book["price_v8"])
    space.write("books/motor.csv", book.to_csv(index=False))
    roles = {"target": "profit", "features": ["age"], "predictions": {"only": "forecast"}}
    space.configure("mybook", book=roles, calibration={"side": "upper", "methods": ["raw"]})
    space.command("run --env mybook")
    return space.latest()
