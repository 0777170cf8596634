"""What all charts share: the theme, the look of each series, and axes that show users' text as data."""

import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from surveyml.render.blocks import one_line

Spec = dict[str, Any]

INK = "#1f2933"
MUTED = "#616e7c"
ACCENT = "#0072b2"
# After the ink come Okabe and Ito's colours, light and dark in turn so that neighbours differ in grey too.
_COLOURS = (INK, "#e69f00", ACCENT, "#cc79a7", "#009e73", "#56b4e9", "#d55e00", "#8c8c8c")
_DASHES = ((1, 0), (7, 3), (2, 2), (8, 3, 2, 3), (4, 4), (12, 3), (1, 4))
_SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "triangle-right")
_LOOKS = {"color": _COLOURS, "strokeDash": _DASHES, "shape": _SHAPES}

_TEXT = {"labelFontSize": 12, "labelColor": INK, "titleFontSize": 12, "titleColor": MUTED}
_TEXT |= {"titleFontWeight": "normal", "labelLimit": 0, "titleLimit": 0}
THEME: Spec = {
    "font": "Helvetica, Arial, sans-serif",
    "aria": False,
    "background": "white",
    "view": {"stroke": None},
    "axis": _TEXT | {"gridColor": "#e9edf1", "domainColor": "#9aa5b1", "tickColor": "#9aa5b1"},
    "axisQuantitative": {"titlePadding": 8, "labelOverlap": True, "labelSeparation": 6},
    "axisDiscrete": {"ticks": False, "domain": False, "labelPadding": 8, "labelLineHeight": 13},
    "legend": _TEXT | {"orient": "bottom", "columnPadding": 14, "symbolStrokeWidth": 2, "symbolOpacity": 1},
    "title": {"fontSize": 12, "color": INK, "anchor": "start", "frame": "group"},
    "locale": {"number": {"decimal": ".", "thousands": ",", "grouping": [3], "currency": ["", ""]}},
}

LINE_THEME = THEME | {"legend": THEME["legend"] | {"symbolSize": 700, "symbolType": "stroke"}}
"""Its legend's strokes are long enough to show their dashes."""

# A category's key is its place and then the lines of its label: unique, sorted, and never an expression.
LABEL_OF_KEY = "slice(split(datum.value, '\\n'), 1)"


def frame(values: Sequence[Spec], width: float, height: float) -> Spec:
    """A chart's theme, data and size, to which its layers are added."""
    return {"config": THEME, "data": {"values": values}, "width": width, "height": height}


def wrapped(text: str, width: int, most: int = 2) -> list[str]:
    """A label as a few lines. One that is too long loses its middle, since labels often differ at the end."""
    text = one_line(text)
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    width = max(round(width * len(text) / max(len(text) + wide, 1)), 4)
    lines = textwrap.wrap(text, width) or [""]
    if len(lines) <= most:
        return lines
    room = width - 1 if most > 1 else width // 2
    head = lines[: most - 1] if most > 1 else textwrap.wrap(text, room)[:1]
    tail = "…" + textwrap.wrap(text[::-1], room)[0][::-1]
    return [*head, tail] if most > 1 else [head[0] + tail]


def keys(labels: Iterable[str], width: int, most: int = 2) -> dict[str, str]:
    """A key for each distinct label, in order of first appearance."""
    distinct = enumerate(dict.fromkeys(labels))
    return {label: "\n".join([f"{place:05}", *wrapped(label, width, most)]) for place, label in distinct}


def rewrapped(key: str, width: int) -> str:
    place, *lines = key.split("\n")
    return "\n".join([place, *wrapped(" ".join(lines), width)])


def series_keys(names: Iterable[str]) -> dict[str, str]:
    """Keys for the series. The first is drawn dark and solid, and the regression is always first."""
    return keys(sorted(dict.fromkeys(names), key=lambda name: name.casefold() != "regression"), 36, 1)


def series_channels(series: dict[str, str], *channels: str) -> Spec:
    """Encodings that tell the series apart, with one legend where there are several."""
    longest = max((len(key) for key in series.values()), default=0)
    legend = {"labelExpr": LABEL_OF_KEY, "columns": 2 if longest > 26 else 3}
    return {
        channel: {
            "field": "series",
            "type": "nominal",
            "title": None,
            "scale": {"domain": list(series.values()), "range": _cycled(_LOOKS[channel], len(series))},
            "legend": legend if len(series) > 1 else None,
        }
        for channel in channels
    }


def number_axis(field: str, title: str, width: int, **scale: Any) -> Spec:
    """A quantitative channel for an axis `width` pixels long."""
    return {
        "field": field,
        "type": "quantitative",
        "title": wrapped(title, width // 6) if title else None,
        "scale": {"zero": False} | {name: value for name, value in scale.items() if value is not None},
        "axis": {"tickCount": max(width // 70, 4), "grid": scale.get("type") != "log"},
    }


def category_axis(field: str, title: str = "", **axis: Any) -> Spec:
    return {
        "field": field,
        "type": "nominal",
        "title": wrapped(title, 50) if title else None,
        "axis": {"labelExpr": LABEL_OF_KEY, **axis},
    }


def _cycled(looks: Sequence[Any], count: int) -> list[Any]:
    return [looks[index % len(looks)] for index in range(count)]
