"""Points of a plane, parameters and calibration checks as pictures."""

from itertools import combinations, product

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import idmodels as idm
from idmodels import views
from idmodels.views.canvas.colours import HUES
from idmodels.views.canvas.scene import Box, Text, flatten_shapes
from idmodels.views.scatter import draw_scatter

NOISE_STD = idm.Parameter("noise_std", stats.lognorm(0.5))
RADAR = idm.Model(templates=[idm.chinese_restaurant(1), idm.GaussianEmission(10, NOISE_STD)])
POINTS = np.array([[0, 0], [1, 0.5], [0.5, 1], [20, 9], [21, 10], [20.5, 8]])
DOC = idm.Document.from_items(POINTS, labels="aaabbb")


def list_dots(view):
    colours, shapes = [hue.strong for hue in HUES], flatten_shapes(view.scene.shapes)
    return [s for s in shapes if isinstance(s, Box) and s.radius == 4.5 and s.fill in colours]


def list_texts(view):
    return [shape.text for shape in flatten_shapes(view.scene.shapes) if isinstance(shape, Text)]


@pytest.mark.parametrize(
    "create",
    [lambda: DOC, lambda: RADAR.infer(DOC), lambda: idm.compare(DOC, [RADAR, RADAR])],
    ids=["document", "posterior", "comparison"],
)
def test_points_are_drawn_to_scale_and_coloured_by_entity(create):
    dots = list_dots(create().show())[:6]
    offsets = np.array([[dot.x - dots[0].x, dots[0].y - dot.y] for dot in dots])
    assert offsets == pytest.approx(POINTS * offsets[3, 0] / 20, abs=0.2)
    assert idm.Partition(dot.fill for dot in dots) == DOC.gold


@pytest.mark.parametrize("seed", range(5))
def test_no_number_covers_a_point_or_a_label_and_no_letter_covers_another(seed):
    rng = np.random.default_rng(seed)
    points = np.vstack([rng.normal(size=(24, 2)), [[12, 8]]])
    scene = draw_scatter(points, rng.integers(8, size=25).tolist(), 600)
    shapes = [*flatten_shapes(scene.shapes)]
    discs = [(s.x, s.y, s.width, s.height) for s in shapes if getattr(s, "radius", 0) > 4]
    badges = [disc for disc in discs if disc[2] == 15]
    numbers = [
        (s.x - 2.5 * len(s.text), s.y - 5, 5 * len(s.text), 10)
        for s in shapes
        if isinstance(s, Text) and s.size == 10
    ]
    assert len(badges) >= 5 and len(numbers) >= 8
    pairs = [*combinations(numbers, 2), *combinations(badges, 2), *product(numbers, discs)]
    for (x, y, width, height), (u, v, other_width, other_height) in pairs:
        assert not (-other_width < u - x < width and -other_height < v - y < height)


def test_the_stepper_draws_the_points():
    view = RADAR.infer(DOC, "mcmc", samples=16, trace=200).trace.show(step=199)
    assert len(list_dots(view)) > 2 and any("noise_std =" in text for text in list_texts(view))


def test_parameters_and_ranks_have_histograms():
    posterior = RADAR.infer(DOC)
    assert "noise_std" in list_texts(posterior.show())
    assert views.chains(posterior, Figure().subplots(), of="noise_std").get_ylabel() == "noise_std"
    assert {"noise_std", "entity count"} <= {*list_texts(idm.check_calibration(RADAR, 4, 5).show())}
