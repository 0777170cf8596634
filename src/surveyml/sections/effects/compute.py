"""The tables `marginal_effects` and `effect_curves`, from the final fits on their training rows."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from surveyml.arrays import Floats
from surveyml.inference.wald import wald_intervals
from surveyml.models.regression import Regression
from surveyml.runtime import workers
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.comparison import Comparison
from surveyml.sections.effects.averaging import averagers, by_class, point_words, random_rows
from surveyml.sections.effects.margins import Margin, Margins
from surveyml.sections.effects.scenarios import CURVE_POINTS, curve_points, secant
from surveyml.sections.result import Findings
from surveyml.validation.challengers import BASELINE
from surveyml.validation.crossfit import CrossFit
from surveyml.validation.pooled_regression import PooledRegression

MAX_ROWS = 200_000
MAX_CELLS = 10_000_000
MAX_CURVES = 24
MAX_CURVE_ROWS = 10_000

Mean = TypeVar("Mean", Margin, Floats)


def regression_effects(regression: PooledRegression, curved: Collection[int], seed: int) -> Findings:
    """With delta-method intervals. Curves are drawn for the variables at the `curved` positions."""
    schema, fit = regression.schema, regression.fit
    many = Margins(fit, averaged_rows(fit, seed))
    is_large = len(many.rows) > MAX_CURVE_ROWS
    few = Margins(fit, random_rows(fit.rows, MAX_CURVE_ROWS, seed)) if is_large else many

    def means(position: int, points: Floats) -> list[Margin]:
        return [(many if schema.predictors[position].levels else few).at(position, x) for x in points]

    figures = partial(margin_figures, regression)
    return _Tables(schema, fit.rows, means, many.slope, figures).findings(BASELINE, curved, len(many.rows))


def averaged_rows(fit: Regression, seed: int) -> Rows:
    """The rows that a regression's effects are averaged over: all, unless they are very many."""
    return random_rows(fit.rows, min(MAX_ROWS, MAX_CELLS // len(fit.columns.gram)), seed)


def margin_figures(regression: PooledRegression, margin: Margin, name: str) -> dict[str, Floats]:
    """A margin as columns of a table, under `name`: "prediction", or "estimate" with its test.

    After pooling, the intervals have the fewest degrees of freedom that any coefficient has.
    """
    # A variable that was dropped as collinear has no effect to estimate, which is not an effect of zero.
    unknown = 0.0 if margin.gradient.any() or name == "prediction" else np.nan
    found = {name: margin.value + unknown}
    for prefix, working in regression.working.items():
        se = margin.estimates(working).se + unknown
        p, low, high = wald_intervals(found[name], se, regression.least_df[prefix])
        if name == "prediction":
            low, high = np.clip([low, high], *regression.schema.family.bounds)
        tests = {"se": se, "p": p} if name == "estimate" else {}
        found |= {prefix + column: x for column, x in (tests | {"low": low, "high": high}).items()}
    return found


def challenger_effects(
    schema: Schema, rows: Rows, crossed: CrossFit, curved: Collection[int], seed: int
) -> Findings:
    few, many = averagers(crossed, rows, seed)

    def means(position: int, points: Floats) -> list[Floats]:
        over = many if 0 < len(schema.predictors[position].levels) <= CURVE_POINTS else few
        return list(over.curve({position: points}))

    def slope(position: int) -> Floats:
        return many.across(secant(rows, many.rows, position))

    tables = _Tables(schema, rows, means, slope, lambda mean, name: {name: mean})
    return tables.findings(crossed.recipe.name, curved, len(many.rows))


@dataclass(frozen=True)
class _Tables(Generic[Mean]):
    """One model's rows of both tables, from its mean predictions and slopes."""

    schema: Schema
    rows: Rows
    means: Callable[[int, Floats], list[Mean]]
    slope: Callable[[int], Mean]
    figures: Callable[[Mean, str], dict[str, Floats]]
    """The columns for a mean, given the name of the first."""

    def findings(self, model: str, curved: Collection[int], averaged: int) -> Findings:
        found = workers.threaded(
            lambda p: self._factor(p) if self.schema.predictors[p].levels else self._number(p, p in curved),
            range(len(self.schema.predictors)),
        )
        effects = [{"model": model, **record, "rows": averaged} for own, _ in found for record in own]
        curves = [{"model": model, **record} for _, own in found for record in own]
        return Findings(tables={"marginal_effects": effects, "effect_curves": curves})

    def _number(self, position: int, curved: bool) -> tuple[Records, Records]:
        words = {"variable": self.schema.predictors[position].name, "level": None, "reference": None}
        effects = by_class(self.schema, words, **self.figures(self.slope(position), "estimate"))
        if not curved:
            return effects, []
        points = curve_points(self.rows, position)
        return effects, self._curve(position, points, self.means(position, points))

    def _factor(self, position: int) -> tuple[Records, Records]:
        """Each level against the reference, or against the first if the training rows lack that."""
        column, points = self.schema.predictors[position], np.unique(self.rows.values[:, position])
        means, base = self.means(position, points), int(np.argmax(points == column.reference))
        levels, effects = [column.levels[int(x)] for x in points], Records()
        for place in np.delete(np.arange(len(points)), base):
            words = {"variable": column.name, "level": levels[place], "reference": levels[base]}
            effects += by_class(self.schema, words, **self.figures(means[place] - means[base], "estimate"))
        return effects, self._curve(position, points, means)

    def _curve(self, position: int, points: Floats, means: list[Mean]) -> Records:
        return [
            record
            for x, mean in zip(points, means, strict=True)
            for record in by_class(
                self.schema, point_words(self.schema, position, x), **self.figures(mean, "prediction")
            )
        ]


def findings(run: Comparison, found: Findings) -> Iterator[Findings]:
    """The regression's effects, and those of each challenger that is explained."""
    schema, seed = run.plan.schema, run.plan.study.seed
    curved = _foremost(schema, found.tables.get("importance", []))
    yield regression_effects(run.regression, curved, seed)
    for name in run.explained(found.summary)[1:]:
        yield challenger_effects(schema, run.training, run.models[name], curved, seed)


def _foremost(schema: Schema, importance: Records) -> list[int]:
    """The positions of the variables that get a curve: those that matter most to any model."""
    known = sorted((row for row in importance if not row["reason"]), key=lambda row: -row["r2_change"])
    names = dict.fromkeys([row["variable"] for row in known] + [each.name for each in schema.predictors])
    return [schema.position(name) for name in list(names)[:MAX_CURVES]]
