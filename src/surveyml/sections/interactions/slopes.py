"""The regression's own interactions: simple slopes and predictions, with one variable set for everyone."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from surveyml.arrays import Floats
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.effects.averaging import by_class, random_rows
from surveyml.sections.effects.compute import MAX_CURVE_ROWS, averaged_rows, margin_figures
from surveyml.sections.effects.margins import Margin, Margins
from surveyml.sections.interactions.grid import curve_grid, curve_words, moderator_values
from surveyml.validation.pooled_regression import PooledRegression

MAX_GROUPS = 12


def written_pairs(schema: Schema) -> list[tuple[int, int]]:
    """The positions of each two variables that share one of the regression's terms."""
    pairs = (
        (min(pair), max(pair))
        for term in schema.terms
        for pair in itertools.combinations(map(schema.position, term.variables), 2)
    )
    return list(dict.fromkeys(pairs))


def simple_slopes(regression: PooledRegression, position: int, by: int, seed: int) -> Records:
    """One variable's average marginal effect at several values of another, and a test of equality."""
    schema, fit = regression.schema, regression.fit
    rows, other = averaged_rows(fit, seed), schema.predictors[by]
    values = moderator_values(schema, fit.rows, by, MAX_GROUPS)
    each = [dict(_effects(schema, Margins(fit, _set(rows, by, x)), position)) for x in values]
    # Under a straight-line interaction, the middle of three values adds nothing to the test.
    tested = slice(None) if other.levels else [0, -1]
    table = Records()
    for level, reference in each[0]:
        margins = [effects[level, reference] for effects in each]
        differences = _difference_p(regression, np.array(margins, dtype=object)[tested].tolist())
        for x, margin in zip(values, margins, strict=True):
            words: dict[str, Any] = {
                "variable": schema.predictors[position].name,
                "level": level,
                "reference": reference,
            }
            words |= {"by": other.name, "at": other.levels[int(x)] if other.levels else float(x)}
            table += by_class(schema, words, **margin_figures(regression, margin, "estimate"), **differences)
    return table


def regression_curves(regression: PooledRegression, pair: tuple[int, int], seed: int) -> Records:
    """Mean predictions across both variables, with intervals."""
    schema, fit = regression.schema, regression.fit
    along, by, xs = curve_grid(schema, fit.rows, pair)
    rows, table = random_rows(fit.rows, MAX_CURVE_ROWS, seed), Records()
    for line in moderator_values(schema, fit.rows, by):
        margins = Margins(fit, _set(rows, by, line))
        for x in xs:
            figures = margin_figures(regression, margins.at(along, x), "prediction")
            table += by_class(schema, curve_words(schema, along, x, by, line), **figures)
    return table


def _set(rows: Rows, position: int, x: float) -> Rows:
    values = rows.values.copy()
    values[:, position] = x
    return replace(rows, values=values)


def _effects(
    schema: Schema, margins: Margins, position: int
) -> Iterator[tuple[tuple[str | None, str | None], Margin]]:
    """A number's slope, or each level against the reference; each with its level and reference."""
    column = schema.predictors[position]
    if not column.levels:
        yield (None, None), margins.slope(position)
        return
    seen = np.unique(margins.fit.rows.values[:, position]).astype(int).tolist()
    base = column.reference if column.reference in seen else seen[0]
    at_base = margins.at(position, base)
    for level in (level for level in seen if level != base):
        yield (column.levels[level], column.levels[base]), margins.at(position, level) - at_base


def _difference_p(regression: PooledRegression, margins: list[Margin]) -> dict[str, Floats]:
    """For each output, the Wald test that these effects are all the same."""
    changes = [margin - margins[0] for margin in margins[1:]]
    values, gradients = np.array([c.value for c in changes]), np.array([c.gradient for c in changes])
    return {
        f"{prefix}difference_p": np.array(
            [working.through(values[:, k], gradients[:, k]).test().p for k in range(values.shape[1])]
        )
        for prefix, working in regression.working.items()
    }
