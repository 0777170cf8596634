"""Labelled answers, such as 55 "Other" or -7 "Proxy", that would bend the slope of a scale or a count."""

import re
from collections.abc import Mapping

import numpy as np

from surveyml.arrays import Floats
from surveyml.codebook.conventions import SHORT_SCALE, is_aside, is_conventional
from surveyml.codebook.order import beyond_the_ends, reads_as_scale

_LABELS_JUDGED = 200


def off_the_scale(values: Floats, labels: Mapping[float, str], numeric: bool = False) -> list[float]:
    """The codes that stand off a column's scale. Categories have no scale, unless declared `numeric`."""
    if len(values) < 4 or not labels:
        return []
    apart = _apart(values, labels)
    rest = values[~np.isin(values, apart)][:_LABELS_JUDGED].tolist()
    if len(rest) < 3:
        return []
    named = tuple(labels[code] for code in rest if code in labels)
    if len(named) == len(rest) <= SHORT_SCALE and (strays := beyond_the_ends(named)):
        return sorted(apart + [rest[place] for place in strays])
    return apart if apart and (numeric or len(named) < len(rest) / 2 or reads_as_scale(named)) else []


def _apart(values: Floats, labels: Mapping[float, str]) -> list[float]:
    """The labelled values that look like codes, and lie below the other values or above a gap."""
    codes = [code for code in sorted(labels) if _looks_like_code(code, values, labels)]
    scale = values[~np.isin(values, codes)]
    if not codes or not len(scale):
        return []
    # A run of such codes that starts right above the scale is the rest of the scale.
    points = np.array(sorted({*scale.tolist(), *labels}))
    breaks = points[1:][(np.diff(points) > 1) & (points[1:] > scale[-1])]
    gap = breaks[0] if len(breaks) else np.inf
    below = scale[0] >= 0 and not _two_sided(points[points < gap], labels)
    return [code for code in codes if code in values and (code >= gap or code > 100 or (code <= 0 and below))]


def _looks_like_code(code: float, values: Floats, labels: Mapping[float, str]) -> bool:
    if code == 0:
        is_amount = values[values > 0][:1].sum() > 1000
        return len(labels) < len(values) / 4 and bool(is_amount or "depends" in labels[code].lower())
    if not (is_conventional(code) or is_aside(code)):
        return False
    bound = r"^\W*\d|\bor (less|lower|below)\b" if code < 0 else r"\d|\bor (more|older|over|above)\b"
    return not re.search(bound, labels[code].lower())


def _two_sided(points: Floats, labels: Mapping[float, str]) -> bool:
    """Whether a scale's points run on below zero: as far as above it, or in words that say so."""
    depth, negative = -points[0], int((points < 0).sum())
    if negative <= depth / 2 or not negative:
        return False
    named = tuple(labels[point] for point in points[:_LABELS_JUDGED].tolist() if point in labels)
    worded = negative == depth and 0 in points and len(named) == len(points) and reads_as_scale(named)
    return worded or bool(abs(points[-1] - depth) <= 1)
