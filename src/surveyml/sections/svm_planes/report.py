"""An SVM on two predictors, drawn in their plane."""

import numpy as np

from surveyml.render.blocks import Chapter, Chart
from surveyml.render.charts.style import (
    INK,
    MUTED,
    Spec,
    frame,
    keys,
    number_axis,
    series_channels,
    wrapped,
)
from surveyml.render.numbers import count, percent
from surveyml.sample.sample import Records
from surveyml.sections.records import Record, family_of, model_titles, records, variable_titles
from surveyml.sections.result import Result
from surveyml.sections.section import Section
from surveyml.sections.svm_planes import TABLES
from surveyml.sections.svm_planes.compute import findings
from surveyml.stats.disclosure import MIN_ROWS_SHOWN

_WIDTH, _HEIGHT = 440, 360
_JITTER = 0.15


def _chapters(result: Result) -> list[Chapter]:
    planes, titles = {row["model"]: row for row in records(result, "svm_planes")}, model_titles(result)
    blocks = [
        Chart(f"plane_{model}", titles[model], _spec(result, model), _note(result, plane))
        for model, plane in planes.items()
    ]
    what = "contours" if family_of(result).is_number else "boundary, margins"
    return [Chapter("Inside the SVM", blocks, f"{what} and support vectors")]


def _note(result: Result, plane: Record) -> str:
    family, note = family_of(result), "The lines are where the likeliest class changes."
    if family.is_number:
        note = "The lines join equal predictions. Support vectors lie outside the tube of tolerated error."
    elif family.has_event:
        note = (
            "The heavy line is the boundary and the thin ones are the margins. Support vectors lie on a "
            "margin or on its wrong side."
        )
    if not any(row["line"] != "margin" for row in records(result, "svm_lines", model=plane["model"])):
        note = "No boundary or contour passes through the data: this SVM treats every row alike."
    return (
        f"{note} Of {count(plane['rows'])} rows, {count(plane['supports'])} "
        f"({percent(plane['supports'] / plane['rows'])}) are support vectors. Each mark is the mean of at "
        f"least {MIN_ROWS_SHOWN} neighbouring rows, and is solid if most of them are. Ties are jittered."
    )


def _spec(result: Result, model: str) -> Spec:
    points, segments = (records(result, table, model=model) for table in ("svm_points", "svm_lines"))
    titles, axes = variable_titles(result), result.summary["svm_axes"]
    place = {
        field: number_axis(field, titles[axis["variable"]], length, nice=False, padding=12)
        for field, axis, length in zip("xy", axes, (_WIDTH, _HEIGHT), strict=True)
    }
    labels = []
    for field, axis in zip("xy", axes, strict=True):
        if axis["levels"]:
            place[field]["axis"] |= {"labels": False, "values": list(range(len(axis["levels"])))}
            place[field]["axis"] |= {"titlePadding": 24 if field == "x" else 100}
            labels.append(_level_labels(field, axis["levels"], place[field]))
    classes = keys((row["class"] or "" for row in sorted(points, key=lambda row: row["outcome"])), 36, 1)
    values = [
        {"x": x, "y": y, "level": row["outcome"], "series": classes[row["class"] or ""]}
        | {"support": 2 * row["supports"] > row["rows"]}
        for row, x, y in zip(points, _jittered(points, "x"), _jittered(points, "y"), strict=True)
    ]
    shade: Spec = {"field": "level", "type": "quantitative", "scale": {"scheme": "viridis"}}
    shade |= {"title": wrapped(result.summary["outcome_label"], 16, 3), "legend": {"orient": "right"}}
    look = {"color": shade} if family_of(result).is_number else series_channels(classes, "color", "shape")
    layers: list[Spec] = [
        {
            "mark": {"type": "point", "filled": True, "size": size, "opacity": opacity},
            "encoding": place | look,
            "transform": [{"filter": test}],
        }
        for test, size, opacity in (("!datum.support", 40, 0.3), ("datum.support", 60, 0.85))
    ]
    for kind, width, colour in (("margin", 1.2, MUTED), ("boundary", 2.6, INK), ("contour", 2.6, INK)):
        if own := [
            {n: row[n] for n in ("x", "y", "x2", "y2", "level")} for row in segments if row["line"] == kind
        ]:
            ends = {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
            mark = {"type": "rule", "strokeWidth": width, "strokeCap": "round", "color": colour}
            encoding = place | ends | (look if family_of(result).is_number else {})
            layers.append({"data": {"values": own}, "mark": mark, "encoding": encoding})
    return frame(values, _WIDTH, _HEIGHT) | {"layer": layers + labels}


def _level_labels(field: str, levels: list[str], channel: Spec) -> Spec:
    """Names along an axis that holds a factor's codes. They are data, so that users' text stays text."""
    values = [{field: code, "text": wrapped(level, 16, 1)[0]} for code, level in enumerate(levels)]
    where = {"y": "height", "dy": 15} if field == "x" else {"x": 0, "dx": -8, "align": "right"}
    mark = {"type": "text", "fontSize": 12, "color": INK, **where}
    return {"data": {"values": values}, "mark": mark, "encoding": {field: channel, "text": {"field": "text"}}}


def _jittered(points: Records, field: str) -> list[float]:
    """Moved by a little of the smallest gap between values, which is next to nothing for a measurement."""
    x = np.array([row[field] for row in points], dtype=float)
    gaps = np.diff(np.unique(x))
    noise = np.random.default_rng(ord(field)).uniform(-_JITTER, _JITTER, len(x))
    return [float(value) for value in x + noise * (gaps.min() if gaps.size else 0)]


SVM_PLANES = Section(TABLES, findings, chapters=_chapters)
