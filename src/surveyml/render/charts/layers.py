"""What is drawn beside a chart's data: reference lines, the diagonal and rings."""

from collections.abc import Mapping, Sequence

from surveyml.render.blocks import one_line
from surveyml.render.charts.style import MUTED, Spec
from surveyml.render.numbers import finite

Range = tuple[float, float]

NOTHING = {"data": {"values": [{}]}, "mark": {"type": "text", "text": "No values to show"}, "encoding": {}}
_GUIDE = {"color": MUTED, "strokeWidth": 1}


def rings(values: Sequence[Spec], place: Spec) -> list[Spec]:
    ring = {"type": "point", "size": 190, "color": "#d55e00", "strokeWidth": 2, "opacity": 1}
    marked = [value for value in values if value["marked"]]
    return [{"data": {"values": marked}, "mark": ring, "encoding": place}] if marked else []


def diagonal_line(values: Sequence[Spec], ends: Range | None) -> Spec:
    both = [value[axis] for value in values for axis in "xy"]
    corners = [{"x": end, "y": end} for end in ends or (min(both), max(both))]
    encoding = {axis: {"field": axis, "type": "quantitative"} for axis in "xy"}
    mark = {"type": "line", "strokeDash": [3, 3], **_GUIDE}
    return {"data": {"values": corners}, "mark": mark, "encoding": encoding}


def reference_lines(axis: str, references: Mapping[float, str] | None) -> list[Spec]:
    """Lines across the plot, dashed but for the nearest to zero. Neighbours' words face apart."""
    layers: list[Spec] = []
    given = {float(at): words for at, words in (references or {}).items() if finite(at) is not None}
    for at, words in given.items():
        data = {"values": [{"at": at, "text": one_line(words)}]}
        place = {"field": "at", "type": "quantitative"}
        rule = {"type": "rule", "strokeDash": [4, 3] if at != min(given, key=abs) else [1, 0], **_GUIDE}
        layers.append({"data": data, "mark": rule, "encoding": {axis: place}})
        side = "center" if len(given) == 1 else "right" if at == min(given) else "left"
        where = {"y": 0, "dy": -8, "align": side} if axis == "x" else {"x": "width", "dx": 4, "align": "left"}
        if words:
            mark = {"type": "text", "fontSize": 11, "color": MUTED, **where}
            layers.append({"data": data, "mark": mark, "encoding": {axis: place, "text": {"field": "text"}}})
    return layers
