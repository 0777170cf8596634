"""A chart as SVG, PNG or PDF. Nothing is fetched while drawing."""

import json
import re
from functools import lru_cache

import vl_convert

from surveyml.render.blocks import Chart

PNG_SCALE = 3
"""Pixels per unit of the chart: about 300 to the inch in print."""


def svg(chart: Chart) -> str:
    return _drawn(json.dumps(chart.spec))


def png(chart: Chart) -> bytes:
    return _rastered(svg(chart))


def pdf(chart: Chart) -> bytes:
    return vl_convert.svg_to_pdf(svg(chart))


def size(chart: Chart) -> tuple[float, float]:
    """Width and height on a screen, in pixels."""
    width, height = re.findall(r'viewBox="0 0 (\S+) (\S+)"', svg(chart))[0]
    return float(width), float(height)


def printed_size(chart: Chart, room: tuple[float, float]) -> tuple[float, float]:
    """Width and height in points, with labels of 9 points unless the chart must shrink to fit."""
    width, height = (0.75 * pixels for pixels in size(chart))
    shrink = min(1, room[0] / width, room[1] / height)
    return width * shrink, height * shrink


@lru_cache(maxsize=64)
def _drawn(spec: str) -> str:
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


@lru_cache(maxsize=64)
def _rastered(drawing: str) -> bytes:
    return vl_convert.svg_to_png(drawing, scale=PNG_SCALE)
