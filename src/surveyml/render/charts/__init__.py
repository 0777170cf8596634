"""Builders of Vega-Lite charts, as plain dicts for a `Chart` block. Missing values are left out."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from surveyml.render.blocks import one_line
from surveyml.render.charts.layers import NOTHING, Range, diagonal_line, reference_lines, rings
from surveyml.render.charts.style import (
    ACCENT,
    INK,
    LINE_THEME,
    THEME,
    Spec,
    category_axis,
    frame,
    keys,
    number_axis,
    rewrapped,
    series_channels,
    series_keys,
    wrapped,
)
from surveyml.render.numbers import finite

MAX_DOTS = 1500
_LABEL_WIDTH = 32


class Estimate(NamedTuple):
    """A labelled value, for `intervals` and `bars`."""

    label: str
    value: float | None
    low: float | None = None
    high: float | None = None
    series: str = ""


class Point(NamedTuple):
    """For `lines` and `scatter`. `low` and `high` make a band, and a `marked` point is ringed."""

    x: float | None
    y: float | None
    series: str = ""
    low: float | None = None
    high: float | None = None
    marked: bool = False


class Tile(NamedTuple):
    """One cell of a `heat_grid`, which shows `text` and is outlined if `marked`."""

    column: str
    row: str
    value: float | None
    text: str = ""
    marked: bool = False


def intervals(
    estimates: Iterable[Estimate], title: str, *, references: Mapping[float, str] | None = None
) -> Spec:
    """Dots with intervals, one row per label. `references` are vertical lines, such as {0: "no gain"}."""
    spec, series = _labelled(list(estimates), 13)
    x = number_axis("value", title, spec["width"], padding=8, nice=False)
    place = {"y": category_axis("label", grid=False)} | _side_by_side(series)
    whisker = {"x": x | {"field": "low"}, "x2": {"field": "high"}, **series_channels(series, "color")}
    dot = {"x": x, **series_channels(series, "color", "shape")}
    layers: list[Spec] = [
        *reference_lines("x", references),
        {"mark": {"type": "rule", "strokeWidth": 1.6}, "encoding": place | whisker},
        {"mark": {"type": "point", "filled": True, "size": 60, "opacity": 1}, "encoding": place | dot},
    ]
    return _drawn(spec, layers)


def bars(
    estimates: Iterable[Estimate],
    title: str,
    *,
    references: Mapping[float, str] | None = None,
    percent: bool = False,
) -> Spec:
    """Horizontal bars from zero, with whiskers where there are intervals. `percent` shows shares as 40%."""
    spec, series = _labelled(list(estimates), 14)
    x = number_axis("value", title, spec["width"], zero=True)
    x["axis"] |= {"format": "~%"} if percent else {}
    place = {"y": category_axis("label") | {"scale": {"paddingInner": 0.3}}} | _side_by_side(series)
    colour = series_channels(series, "color") if len(series) > 1 else {"color": {"value": ACCENT}}
    whisker = {"x": x | {"field": "low"}, "x2": {"field": "high"}}
    layers: list[Spec] = [
        {"mark": {"type": "bar", "opacity": 0.8}, "encoding": place | colour | {"x": x | {"stack": None}}},
        {"mark": {"type": "rule", "color": INK}, "encoding": place | whisker},
        *reference_lines("x", references),
    ]
    return _drawn(spec, layers)


def lines(
    points: Iterable[Point],
    x_title: str,
    y_title: str,
    *,
    dots: bool = False,
    diagonal: bool = False,
    log_x: bool = False,
    x_range: Range | None = None,
    y_range: Range | None = None,
    x_references: Mapping[float, str] | None = None,
    y_references: Mapping[float, str] | None = None,
) -> Spec:
    """A line for each series, through its points in order of x. `diagonal` adds y = x on a square plot."""
    values, series = _points(points)
    width, height = (290, 290) if diagonal else (460, 250)
    x = number_axis("x", x_title, width, type="log" if log_x else None, domain=x_range, nice=False)
    x["scale"] |= {} if x_range else {"padding": 8}
    y = number_axis("y", y_title, height, domain=y_range)
    place = {"x": x, "y": y}
    layers = [*reference_lines("x", x_references), *reference_lines("y", y_references)]
    layers += [diagonal_line(values, x_range)] if diagonal and values else []
    if any(value["low"] is not None for value in values):
        band = {"x": x, "y": y | {"field": "low"}, "y2": {"field": "high"}} | series_channels(series, "color")
        layers.append({"mark": {"type": "area", "opacity": 0.14, "clip": True}, "encoding": band})
    line = place | series_channels(series, "color", "strokeDash")
    layers.append(
        {"mark": {"type": "line", "strokeWidth": 2, "clip": bool(x_range or y_range)}, "encoding": line}
    )
    if dots:
        dot = place | series_channels(series, "color", "shape")
        layers.append({"mark": {"type": "point", "filled": True, "size": 40, "opacity": 1}, "encoding": dot})
    theme = THEME if dots else LINE_THEME
    return _drawn(frame(values, width, height) | {"config": theme}, layers + rings(values, place))


def scatter(points: Iterable[Point], x_title: str, y_title: str, *, diagonal: bool = False) -> Spec:
    """Dots, thinned evenly beyond `MAX_DOTS`."""
    values, series = _points(points)
    step = -(-len(values) // MAX_DOTS)
    values = [value for index, value in enumerate(values) if index % step == 0 or value["marked"]]
    width, height = (290, 290) if diagonal else (460, 270)
    place = {"x": number_axis("x", x_title, width), "y": number_axis("y", y_title, height)}
    size, opacity = (16, 0.35) if len(values) > 150 else (40, 0.85)
    look = series_channels(series, "color", "shape") if len(series) > 1 else {"color": {"value": ACCENT}}
    layers = [diagonal_line(values, None)] if diagonal and values else []
    dot = {"type": "point" if len(series) > 1 else "circle", "filled": True, "size": size, "opacity": opacity}
    layers.append({"mark": dot, "encoding": place | look})
    return _drawn(frame(values, width, height), layers + rings(values, place))


def heat_grid(tiles: Iterable[Tile], x_title: str, y_title: str, value_title: str) -> Spec:
    """A grid that is darker where the value is higher."""
    tiles = list(tiles)
    across = len({tile.column for tile in tiles})
    step = min(max(420 // max(across, 1), 12), 76)
    upright = step >= 50 or max((len(tile.column) for tile in tiles), default=0) * 7 <= step
    columns = keys((tile.column for tile in tiles), step // 6 if upright else 24, 3 if upright else 1)
    rows = keys((tile.row for tile in tiles), 26)
    shown = [(tile, value) for tile in tiles if (value := finite(tile.value)) is not None]
    ends = [value for _, value in shown] or [0.0]
    middle = (min(ends) + max(ends)) / 2
    values = [
        {"column": columns[tile.column], "row": rows[tile.row], "value": value, "marked": bool(tile.marked)}
        | {"text": one_line(tile.text), "ink": "white" if value > middle else INK}
        for tile, value in shown
    ]
    x = category_axis("column", x_title, labelAngle=0 if upright else -45)
    place = {"x": x, "y": category_axis("row", y_title)}
    shade: Spec = {"field": "value", "type": "quantitative", "title": wrapped(value_title, 16, 3)}
    shade |= {"scale": {"range": ["#eef5fb", "#08457e"], "zero": False}}
    shade |= {"legend": {"orient": "right", "gradientLength": 90, "gradientThickness": 10}}
    text = {"text": {"field": "text"}, "color": {"field": "ink", "type": "nominal", "scale": None}}
    outline = {"type": "rect", "filled": False, "stroke": "#e69f00", "strokeWidth": 3}
    layers: list[Spec] = [
        {"mark": {"type": "rect", "stroke": "white"}, "encoding": place | {"fill": shade}},
        {"mark": {"type": "text", "fontSize": 11}, "encoding": place | text},
        {"mark": outline, "encoding": place, "transform": [{"filter": "datum.marked"}]},
    ]
    return _drawn(frame(values, step * max(across, 1), 30 * max(len(rows), 1)), layers)


def panels(charts: Iterable[tuple[str, Spec]], *, columns: int = 3, share_y: bool = False) -> Spec:
    """Small multiples of (title, chart). Give each the same series, since they share one legend."""
    charts = list(charts)
    columns = max(min(columns, len(charts)), 1)
    width = min(600 // columns - 50, 400)
    small = [_panel(title, spec, width) for title, spec in charts]
    theme = LINE_THEME if all(spec["config"] is LINE_THEME for _, spec in charts) else THEME
    grid = {"config": theme, "concat": small, "columns": columns, "spacing": 22, "align": "each"}
    return grid | ({"resolve": {"scale": {"y": "shared"}}} if share_y else {})


def _panel(title: str, spec: Spec, width: int) -> Spec:
    def narrowed(channel: Any, length: int) -> Any:
        if "tickCount" not in channel.get("axis", {}):
            return channel
        words = channel["title"] and wrapped(" ".join(channel["title"]), length // 6)
        return channel | {"title": words, "axis": channel["axis"] | {"tickCount": 4}}

    labelled = "label" in next(iter(spec["data"]["values"]), {})
    values, height = spec["data"]["values"], round(width * 0.75)
    if labelled and width < 300:
        values = [value | {"label": rewrapped(value["label"], 18)} for value in values]
        width -= 50
    height = max(spec["height"], 32 * len({value["label"] for value in values})) if labelled else height
    layers: list[Spec] = [
        layer
        | {"encoding": {n: narrowed(c, height if n == "y" else width) for n, c in layer["encoding"].items()}}
        for layer in spec["layer"]
    ]
    heading = {"text": wrapped(title, width // 6)}
    return {"data": {"values": values}, "layer": layers, "width": width, "height": height, "title": heading}


def _drawn(spec: Spec, layers: list[Spec]) -> Spec:
    has_marks = any(value.get("value", 0) is not None for value in spec["data"]["values"])
    return spec | {"layer": layers if has_marks else [NOTHING]}


def _labelled(estimates: Sequence[Estimate], series_height: int) -> tuple[Spec, dict[str, str]]:
    """The frame of a chart with a row for each label, and its series."""
    labels = keys((each.label for each in estimates), _LABEL_WIDTH)
    series = series_keys(each.series for each in estimates)
    shared = len(estimates) > len(labels)
    values = [
        {"label": labels[each.label], "series": series[each.series], "value": finite(each.value)}
        | {"low": finite(each.low), "high": finite(each.high), "slot": series[each.series] if shared else ""}
        for each in estimates
    ]
    two_lines = any(key.count("\n") > 1 for key in labels.values())
    step = max(32 if two_lines else 26, series_height * len(series) + 10 if shared else 0)
    return frame(values, 380, step * max(len(labels), 1)), series


def _side_by_side(series: Mapping[str, str]) -> Spec:
    return {"yOffset": {"field": "slot", "type": "nominal"}} if len(series) > 1 else {}


def _points(points: Iterable[Point]) -> tuple[list[Spec], dict[str, str]]:
    shown = [point for point in points if finite(point.x) is not None and finite(point.y) is not None]
    series = series_keys(point.series for point in shown)
    values = [
        {"x": finite(point.x), "y": finite(point.y), "series": series[point.series]}
        | {"low": finite(point.low), "high": finite(point.high), "marked": bool(point.marked)}
        for point in shown
    ]
    return values, series
