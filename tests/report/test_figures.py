import io
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from covermap import InputError
from covermap.report import Results, figures
from covermap.report.figures.picture import COLOURS, FAINT, styled

DRAWINGS = [name for name in figures.__all__ if name != "Picture"]
OF_CERTIFICATE = [name for name in DRAWINGS if "winner" in name]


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


@pytest.mark.parametrize("name", OF_CERTIFICATE)
def test_the_certificate_is_never_drawn_as_advice(refresh, bare, name):
    assert "no advice on price" in " ".join(texts(getattr(figures, name)(refresh)))
    assert "There is one model, so none is compared." in texts(getattr(figures, name)(bare))


def test_coverage_is_drawn_where_it_was_measured(refresh):
    (axes,) = figures.coverage_by(refresh, "region", methods=["raw"]).axes
    stored = refresh["coverage_tables"].query("method == 'raw' and variable == 'region'")
    assert [tick.get_text() for tick in axes.get_xticklabels()] == list(stored["level"])
    assert list(axes.lines[-1].get_ydata()) == list(stored["coverage"])


@pytest.mark.parametrize("across_seeds", [False, True])
def test_a_cell_takes_its_winners_colour(refresh, across_seeds):
    grid = refresh["winner_grid"]
    ending = "frequency" if across_seeds else "share"
    in_first_cell = grid.index < 2
    won = {
        f"expected_{ending}": 1.0 * (in_first_cell & (grid["model"] == "proposed")),
        f"realised_{ending}": 1.0 * (grid["model"] == "current"),
    }
    run = {name: refresh[name] for name in ("headline", "data_quality")}
    picture = figures.winners_by_two(
        run | {"winner_grid": grid.assign(**won)}, across_seeds=across_seeds
    )
    expected, realised = (axes.collections[0].get_facecolors()[:, :3] for axes in picture.axes)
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
