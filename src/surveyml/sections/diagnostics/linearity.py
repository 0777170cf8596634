"""Is each number's effect the shape that the terms give it? Test its next two powers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Floats
from surveyml.errors import listed
from surveyml.language.terms import Part
from surveyml.models.regression.score_tests import Addition, score_tests
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.compute import as_row
from surveyml.sections.diagnostics.check import (
    LARGE_SHARE,
    Check,
    CheckedModel,
    Status,
    binned,
    gravest,
    judged,
)
from surveyml.solvers.univariate import standard_scores

_MAX_PANELS = 6
_ONE_POWER_IS_ENOUGH = 0.8


@dataclass(frozen=True)
class Line:
    """Something that the regression takes as straight, or as a polynomial of some degree."""

    variable: str | None
    """None for the fitted values."""
    label: str
    values: Floats
    degree: int = 1
    logged: bool = False

    def next_powers(self, weights: Floats) -> Floats:
        scores = standard_scores(np.log(self.values) if self.logged else self.values, weights)
        first = scores * scores if self.degree == 1 else scores ** (self.degree + 1)
        return np.stack([first, first * scores])


@dataclass(frozen=True)
class _Bend:
    line: Line
    found: Addition
    status: Status
    remedy: str


def linearity(model: CheckedModel) -> Check:
    bends = _bends(model, [*numeric_lines(model), *_fitted_line(model)])
    if not bends:
        return Check("unchecked", "No predictor enters as a straight line through three or more values.")
    bends.sort(key=lambda bend: (bend.status != "failed", bend.line.variable is None, bend.found.test.p))
    table = [
        {"variable": bend.line.variable, "label": bend.line.label}
        | as_row(bend.found.test)
        | {"share": bend.found.share, "status": bend.status}
        for bend in bends
    ]
    status = gravest(bend.status for bend in bends)
    text = _text(model, [bend for bend in bends if bend.status == status], status)
    plotted = _points(model, [bend.line for bend in bends[:_MAX_PANELS]])
    variable = bends[0].line.variable if status == "failed" else None
    return Check(status, text, points=plotted, tables={"linearity": table}, variable=variable)


def numeric_lines(model: CheckedModel) -> Iterator[Line]:
    """The numbers with a main effect, unless a spline or `factor` already frees its shape."""
    mains = [term.parts[0] for term in model.schema.terms if len(term.parts) == 1]
    for position, column in enumerate(model.schema.predictors):
        parts = [part for part in mains if part.variable == column.name]
        if column.levels or not parts or any(part.transform in ("spline", "factor") for part in parts):
            continue
        values, logged = model.rows.values[:, position], all(part.transform == "log" for part in parts)
        if ((values > values.min()) & (values < values.max())).any():
            yield Line(column.name, column.title, values, max(part.power for part in parts), logged)


def _fitted_line(model: CheckedModel) -> Iterator[Line]:
    """Ramsey's RESET, or the link test; with one predictor it would repeat that predictor's own test."""
    fit = model.fit
    if fit.family.single_index and len(model.schema.predictors) > 1 and fit.kept.any():
        label = f"Fitted {fit.family.scale or 'values'}"
        yield Line(None, label, fit.columns.matrix @ fit.parameters)


def _bends(model: CheckedModel, lines: list[Line]) -> list[_Bend]:
    found: list[Addition] = []
    step = max(len(model.fit.columns.gram) // 4, 8)
    for start in range(0, len(lines), step):
        added = np.concatenate([line.next_powers(model.rows.weights) for line in lines[start : start + step]])
        groups = [pair[:size] for pair in np.arange(len(added)).reshape(-1, 2) for size in (2, 1)]
        found += score_tests(model.fit, added.T, groups)
    bends = []
    for line, both, first in zip(lines, found[::2], found[1::2], strict=True):
        if np.isfinite(both.test.p):
            is_simple = first.share >= _ONE_POWER_IS_ENOUGH * both.share and not line.logged
            part = Part("", power=line.degree + 1) if is_simple else Part("", "spline")
            status = judged(both.test.p * len(lines), both.share >= LARGE_SHARE)
            bends.append(_Bend(line, both, status, part.spelled(line.variable or "")))
    return bends


def _text(model: CheckedModel, bends: list[_Bend], status: Status) -> str:
    scale = f" on the {model.fit.family.scale}" if model.fit.family.scale else ""
    named = [bend for bend in bends if bend.line.variable is not None]
    if status == "ok":
        return f"No predictor's effect{scale} clearly bends away from its terms."
    if status == "minor":
        where = listed([bend.line.variable or "the fitted values" for bend in bends])
        return (
            f"A bend is detectable in {where}, but would explain under {LARGE_SHARE:.0%} of what the "
            "regression leaves unexplained. Nothing needs doing."
        )
    if not named:
        other = "" if scale else ", or the logarithm of a skewed outcome"
        return (
            f"The predictors' effects{scale} do not simply add up: the residuals bend with the fitted "
            f"values. Try an interaction (a:b) between the strongest predictors{other}."
        )
    variables = listed([bend.line.variable or "" for bend in named])
    effect = (
        f"effect of {variables}{scale} bends" if len(named) == 1 else f"effects of {variables}{scale} bend"
    )
    return (
        f"The {effect} in a way that the regression misses; "
        f"{listed([bend.remedy for bend in named])} may capture it. To see whether that gains on "
        "held-out rows, run the model regression_plus."
    )


def _points(model: CheckedModel, lines: list[Line]) -> Records:
    return [
        point
        for line in lines
        for series, values in model.residuals.items()
        for point in binned(model.rows, line.values, values, line.label, series)
    ]
