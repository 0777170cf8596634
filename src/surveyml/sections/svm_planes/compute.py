"""The tables of each SVM in a run with exactly two predictors. They hold groups of rows, never one row."""

from collections.abc import Iterator

import numpy as np

from surveyml.models import MODULES
from surveyml.sample.sample import Records
from surveyml.sections.comparison import Comparison
from surveyml.sections.result import Findings
from surveyml.stats.neighbourhoods import neighbourhoods


def findings(run: Comparison, _: Findings) -> Iterator[Findings]:
    plan, schema = run.plan, run.plan.schema
    machines = [name for name in run.fits if name in MODULES and name.startswith("svm_")]
    if len(schema.predictors) != 2 or not machines or plan.study.importance == "none":
        return
    from surveyml.sections.svm_planes.boundary import plane_of

    training = plan.training(plan.final)
    rows, levels = training.rows, schema.outcome.levels
    table = np.column_stack([rows.values, rows.outcome])
    categorical = [bool(column.levels) for column in (*schema.predictors, schema.outcome)]
    groups = neighbourhoods(rows.values, np.where(categorical, table, 0))
    marks = [
        {"x": x, "y": y, "outcome": outcome, "class": levels[int(outcome)] if levels else None}
        for x, y, outcome in (table[group].mean(axis=0).tolist() for group in groups)
    ]
    tables: dict[str, Records] = {"svm_lines": [], "svm_points": [], "svm_planes": []}
    for name in machines:
        plane = plane_of(run.fits[name], training)
        tables["svm_planes"].append({"model": name, "rows": len(rows), "supports": int(plane.supports.sum())})
        tables["svm_lines"] += [
            {"model": name, "line": kind, "level": level, "x": x, "y": y, "x2": x2, "y2": y2}
            for kind, level, segments in plane.lines
            for x, y, x2, y2 in segments.tolist()
        ]
        tables["svm_points"] += [
            {"model": name, **mark, "rows": len(group), "supports": int(plane.supports[group].sum())}
            for mark, group in zip(marks, groups, strict=True)
        ]
    axes = [{"variable": column.name, "levels": list(column.levels)} for column in schema.predictors]
    yield Findings({"svm_axes": axes}, tables)
