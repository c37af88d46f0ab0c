import io
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.image import imread

import covermap
from covermap import InputError
from covermap.comparison import WinnerMaps, double_lift, evaluate_comparison
from covermap.report import Results, figures
from covermap.report.figures.picture import COLOURS, FAINT, styled

DRAWINGS = [name for name in figures.__all__ if name != "Picture"]
MAPS = [name for name in DRAWINGS if name.startswith("winners_")]


def texts(picture):
    svg = ElementTree.fromstring(picture._repr_svg_())
    return [element.text for element in svg.iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("name", DRAWINGS)
def test_awkward_names_stay_inside_the_picture(awkward, name):
    picture = getattr(figures, name)(awkward)
    with styled():
        drawn = picture.get_tightbbox(FigureCanvasAgg(picture).get_renderer())
    assert (drawn.min > -0.02).all()
    assert (drawn.max < picture.get_size_inches() + 0.02).all()


def test_dollars_are_not_mathematics(awkward, awkward_names):
    shown = texts(figures.coverage_by(awkward, awkward_names[1]))
    assert r"$\frac{1}{$ cost" in shown
    assert "_now $1 & $2" in texts(figures.winners_by_feature(awkward))


@pytest.mark.parametrize("name", MAPS)
def test_the_certificate_is_drawn_only_on_request_and_never_as_advice(refresh, bare, name):
    draw = getattr(figures, name)
    assert "certificate" not in " ".join(texts(draw(refresh)))
    assert "no advice on price" in " ".join(texts(draw(refresh, certificate=True)))
    assert "There is one model, so none is compared." in texts(draw(bare))


def test_an_all_grey_map_says_why(refresh):
    nobody = refresh["winner_by_feature"].assign(expected_share=0.0)
    picture = figures.winners_by_feature(
        {"headline": refresh["headline"], "winner_by_feature": nobody}
    )
    assert "no model is confirmed" in " ".join(texts(picture))


def test_the_figures_take_the_librarys_results(refreshed):
    book = refreshed.read()
    X, y, models = book[["age", "region"]], book["amount"], book[["price_v7", "price_v8"]]
    point = book["price_v7"]
    assessment = covermap.assess_coverage(X, y, 0 * point, 3 * point, point=point)
    (axes,) = figures.coverage_by(assessment, "region").axes
    by_region = (y <= 3 * point).groupby(X["region"]).mean()
    assert sorted(axes.lines[-1].get_ydata()) == pytest.approx(sorted(by_region))
    checked = evaluate_comparison(covermap.compare_models(X, y, models), X, y, models)
    maps = WinnerMaps(list(models), [checked.winners])
    drawn = [
        *(draw(assessment) for draw in (figures.coverage_by, figures.eta_hat, figures.cvi_parts)),
        figures.prices_by(covermap.review_prices(X, y, models)),
        figures.double_lift(double_lift(y, models)),
        figures.false_winners(checked),
        figures.winners_by_feature(maps.by_feature(X)),
        figures.winners_by_two(maps.by_two(X, ["age", "region"])),
    ]
    assert all(picture.axes and picture.png() for picture in drawn)
    with pytest.raises(InputError, match="Every figure takes a refresh"):
        figures.lift(assessment)


def test_coverage_is_drawn_where_it_was_measured(refresh):
    (axes,) = figures.coverage_by(refresh, "region", methods=["raw"]).axes
    stored = refresh["coverage_tables"].query("method == 'raw' and variable == 'region'")
    assert [tick.get_text() for tick in axes.get_xticklabels()] == list(stored["level"])
    assert list(axes.lines[-1].get_ydata()) == list(stored["coverage"])


def test_a_cell_takes_its_winners_colour(refresh):
    grid = refresh["winner_grid"]
    won = {
        "expected_share": 1.0 * ((grid.index < 2) & (grid["model"] == "proposed")),
        "realised_frequency": 1.0 * (grid["model"] == "current"),
    }
    run = {name: refresh[name] for name in ("headline", "data_quality")}
    run["winner_grid"] = grid.assign(**won)
    expected, realised = (
        figures.winners_by_two(run, across_seeds=own).axes[0].collections[0].get_facecolors()[:, :3]
        for own in (False, True)
    )
    assert np.allclose(expected[0], to_rgb(COLOURS[1]))
    assert np.allclose(expected[1:], to_rgb(FAINT))
    assert np.allclose(realised, to_rgb(COLOURS[0]))


def test_a_mistyped_name_gets_a_suggestion(refresh):
    with pytest.raises(InputError, match="region"):
        figures.coverage_by(refresh, "regoin")
    with pytest.raises(InputError, match="mondrian"):
        figures.eta_hat(refresh, methods=["mondrain"])
    with pytest.raises(InputError, match="vehicle_group"):
        figures.winners_by_feature(refresh, "vehicle")


def test_threads_draw_the_stored_picture_and_leave_no_style_behind(refresh):
    before, run = dict(mpl.rcParams.copy().find_all("font|axes|svg")), Results(refresh)
    with ThreadPoolExecutor(3) as threads:
        drawn = set(threads.map(lambda _: figures.double_lift(run).png(), range(3)))
    assert drawn == {refresh["double_lift_picture"]}
    assert dict(mpl.rcParams.find_all("font|axes|svg")) == before
    assert imread(io.BytesIO(refresh["winner_map_picture"])).std() > 0.05
