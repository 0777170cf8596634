"""The tables `svm_lines` and `svm_points`, for each SVM of a run with exactly two predictors."""

from collections.abc import Iterator, Mapping

import numpy as np

from surveyml.models import MODULES
from surveyml.sample.sample import Records
from surveyml.sections.comparison import Comparison
from surveyml.sections.result import Findings
from surveyml.validation.crossfit import CrossFit, Plan

MAX_POINTS = 600


def plane_findings(plan: Plan, fits: Mapping[str, CrossFit]) -> Findings:
    machines = [name for name in fits if name in MODULES and name.startswith("svm_")]
    if len(plan.schema.predictors) != 2 or not machines:
        return Findings()
    from surveyml.sections.svm_planes.boundary import plane_of

    schema, training = plan.schema, plan.training(plan.final)
    rows, levels = training.rows, schema.outcome.levels
    shown = np.sort(np.random.default_rng(training.seed).permutation(len(rows))[:MAX_POINTS])
    tables: dict[str, Records] = {"svm_lines": [], "svm_points": [], "svm_planes": []}
    for name in machines:
        plane = plane_of(fits[name], training)
        tables["svm_planes"].append({"model": name, "rows": len(rows), "supports": int(plane.supports.sum())})
        tables["svm_lines"] += [
            {"model": name, "line": kind, "level": level, "x": x, "y": y, "x2": x2, "y2": y2}
            for kind, level, segments in plane.lines
            for x, y, x2, y2 in segments.tolist()
        ]
        tables["svm_points"] += [
            {"model": name, "x": x, "y": y, "outcome": outcome, "support": bool(support)}
            | {"class": levels[int(outcome)] if levels else None}
            for (x, y), outcome, support in zip(
                rows.values[shown], rows.outcome[shown], plane.supports[shown], strict=True
            )
        ]
    axes = [{"variable": column.name, "levels": list(column.levels)} for column in schema.predictors]
    return Findings({"svm_axes": axes}, tables)


def findings(run: Comparison, _: Findings) -> Iterator[Findings]:
    if run.plan.study.importance != "none":
        yield plane_findings(run.plan, run.fits)
