"""The tables `slopes` and `interaction_curves`, for the regression's interactions and found ones."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from surveyml.arrays import Floats
from surveyml.language.terms import Part, Term
from surveyml.models import regression_plus
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.comparison import Comparison
from surveyml.sections.effects.averaging import Effects, Mean, model_effects, regression_effects
from surveyml.sections.effects.margins import Margin
from surveyml.sections.effects.scenarios import curve_points
from surveyml.sections.records import favoured_model
from surveyml.sections.result import Findings, marked
from surveyml.solvers.univariate import mean_and_sd, nearest
from surveyml.validation.challengers import BASELINE
from surveyml.validation.pooled_regression import PooledRegression

MAX_WRITTEN_PAIRS = 12
MAX_FOUND_PAIRS = 6
MAX_POINTS_ON_LINE = 9
MAX_LINES = 4
MAX_SLOPE_GROUPS = 12

_Pair = tuple[int, ...]
"""The positions of two variables, rising."""


def findings(run: Comparison, found: Findings) -> Iterator[Findings]:
    schema, seed = run.plan.schema, run.plan.study.seed
    varies = np.ptp(run.training.values, axis=0) > 0
    if written := [pair for pair in _pairs(schema, schema.terms) if varies[list(pair)].all()]:
        effects = regression_effects(run.regression, seed)
        for pair in written[:MAX_WRITTEN_PAIRS]:
            slopes = [row for each in (pair, pair[::-1]) for row in _slopes(run.regression, effects, *each)]
            yield Findings(tables={"slopes": slopes, "interaction_curves": _curves(BASELINE, effects, pair)})
    if regression_plus.NAME not in run.fits or not run.explained(found.summary):
        return
    fit = run.fits[regression_plus.NAME].final.fit
    gains = {row["term"]: row["gain"] for row in fit.tables.get("term_search_path", [])}
    terms = sorted(regression_plus.found_terms(schema, fit.setting), key=lambda t: -gains.get(t.name, 0))
    if pairs := [pair for pair in _pairs(schema, terms) if pair not in written]:
        best = favoured_model(found.summary)
        flexible = best if best and not run.models[best].recipe.learner.linear else regression_plus.NAME
        models = {m: model_effects(schema, run.training, run.models[m], seed) for m in (BASELINE, flexible)}
        for pair, name in itertools.product(pairs[:MAX_FOUND_PAIRS], models):
            yield Findings(tables={"interaction_curves": _curves(name, models[name], pair)})


def _pairs(schema: Schema, terms: Sequence[Term]) -> list[_Pair]:
    """Each two variables that share one of these terms."""
    pairs = (pair for term in terms for pair in itertools.combinations(term.variables, 2))
    return list(dict.fromkeys(tuple(sorted(map(schema.position, pair))) for pair in pairs))


def _curves(model: str, effects: Effects[Mean], pair: _Pair) -> Records:
    """Mean predictions across both. A number, or else the variable with more values, runs along the axis."""
    schema, rows, table = effects.schema, effects.everyone, Records()
    by, along = sorted(
        pair, key=lambda p: (not schema.predictors[p].levels, len(np.unique(rows.values[:, p])))
    )
    points = (_commonest if schema.predictors[along].levels else curve_points)(
        rows, along, MAX_POINTS_ON_LINE
    )
    for line in _moderator_values(schema, rows, by, MAX_LINES):
        name, x, level = effects.point_words(by, line).values()
        means = effects.few.given(by, line).curve(along, points)
        table += effects.curve(along, points, means, by=name, by_x=x, by_level=level)
    return marked(table, model=model)


def _slopes(regression: PooledRegression, effects: Effects[Margin], position: int, by: int) -> Records:
    """One variable's average marginal effect at several values of another, and a test of equality."""
    other, table = effects.schema.predictors[by], Records()
    values = _moderator_values(effects.schema, effects.everyone, by, MAX_SLOPE_GROUPS)
    each = [effects.marginal(position, effects.many.given(by, x))[0] for x in values]
    for contrast in zip(*each, strict=True):
        margins = [margin for _, margin in contrast]
        # Under a straight-line interaction, the middle of three values adds nothing to the test.
        differences = _difference_p(regression, margins if other.levels else [margins[0], margins[-1]])
        for x, (words, margin) in zip(values, contrast, strict=True):
            at = {"by": other.name, "at": other.levels[int(x)] if other.levels else float(x)}
            table += effects.records(words | at, margin, "estimate", **differences)
    return table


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


def _moderator_values(schema: Schema, rows: Rows, position: int, most: int) -> Floats:
    """The commonest categories, or a number's mean and an SD either side, kept within its range."""
    column, seen = schema.predictors[position], np.unique(rows.values[:, position])
    if column.levels or len(seen) <= MAX_LINES:
        return _commonest(rows, position, most)
    mean, sd = mean_and_sd(rows.values[:, position], rows.weights)
    mean = 0.0 if abs(mean) < 1e-9 * sd else mean  # A centred variable's is zero but for rounding.
    values = mean + sd * np.array([-1, 0, 1])
    if any(Part(column.name, "factor") in term.parts for term in schema.terms):
        return np.unique(nearest(seen, values))
    ends = curve_points(rows, position)[[0, -1]]
    return np.unique(np.where(values < seen[0], ends[0], np.where(values > seen[-1], ends[1], values)))


def _commonest(rows: Rows, position: int, most: int) -> Floats:
    seen, codes = np.unique(rows.values[:, position], return_inverse=True)
    return np.sort(seen[np.argsort(-np.bincount(codes, rows.weights), kind="stable")[:most]])
