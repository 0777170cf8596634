import math
from xml.etree import ElementTree

import pytest
from rich.cells import cell_len

from surveyml.render import charts, pictures
from surveyml.render.blocks import Chart
from surveyml.render.charts import Estimate, Point, Tile
from surveyml.render.charts.style import INK, wrapped


def drawn(spec):
    return ElementTree.fromstring(pictures.svg(Chart("key", "", spec)))


def texts(spec):
    return ["".join(text.itertext()) for text in drawn(spec).findall(".//{*}text")]


def marks(spec, kind):
    groups = drawn(spec).findall(".//{*}g")
    return [mark for group in groups if f"mark-{kind} role-mark" in group.get("class", "") for mark in group]


def test_labels_are_shown_as_typed_and_in_the_order_given():
    labels = ["z.b[0]", "__proto__", "constructor", '\'); "x" \\', "<b>&</b>", "10", "9"]
    shown = texts(charts.intervals([Estimate(label, 0.5, series=label) for label in labels], "datum.x"))
    assert [text for text in shown if text in labels] == labels * 2
    assert "datum.x" in shown


def test_labels_that_are_cut_alike_keep_a_row_each():
    labels = [f"{'same ' * 30}{middle}{' again' * 30}" for middle in "ab"]
    dots = marks(charts.intervals([Estimate(label, 1) for label in labels], ""), "symbol")
    assert len({dot.get("transform") for dot in dots}) == 2


@pytest.mark.parametrize("label", ["word " * 40 + "end", "x" * 200 + "end", "信任" * 40 + "end"])
@pytest.mark.parametrize("most", [1, 2, 3])
def test_a_long_label_fits_and_keeps_its_end(label, most):
    lines = wrapped(label, 30, most)
    assert len(lines) == most
    assert max(map(cell_len, lines)) <= 31
    assert lines[-1].endswith("end")


def test_the_regression_is_dark_and_series_differ_without_colour():
    points = [Point(x, x * k, name) for k, name in enumerate(["forest", "svm", "Regression"]) for x in (0, 1)]
    lines = marks(charts.lines(points, "x", "y"), "line")
    assert lines[-1].get("stroke") == INK
    assert len({line.get("stroke-dasharray") for line in lines}) == 3


@pytest.mark.parametrize("values", [[], [math.nan], [1.0], [None, math.inf, 2.0]])
def test_missing_and_lone_values_draw_cleanly(values):
    points = [Point(value, value, low=value, high=value) for value in values]
    estimates = [Estimate(str(value), value, value, value) for value in values]
    for spec in (
        charts.intervals(estimates, "x", references={0: "none", math.nan: "absent"}),
        charts.bars(estimates, "x"),
        charts.panels([("a", charts.lines(points, "x", "y", diagonal=True, log_x=True))]),
        charts.scatter(points, "x", "y", diagonal=True),
        charts.heat_grid([Tile("a", str(value), value) for value in values], "x", "y", "z"),
    ):
        assert "NaN" not in ElementTree.tostring(drawn(spec), "unicode")


def test_a_large_scatter_is_thinned_but_keeps_its_marked_points():
    values = charts.scatter([Point(i, i, marked=i == 7) for i in range(9000)], "x", "y")["data"]["values"]
    assert len(values) <= charts.MAX_DOTS + 1
    assert [value["x"] for value in values if value["marked"]] == [7]


def test_lines_with_a_band_keep_their_legend():
    points = [Point(x, x, name, x - 1, x + 1) for x in range(3) for name in ("first", "second")]
    spec = charts.lines(points, "x", "y")
    for each in (spec, charts.panels([("a", spec), ("b", spec)])):
        assert "second" in texts(each)
