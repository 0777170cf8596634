"""The table `interaction_curves`: the models' predictions across each pair that the search joined."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from surveyml.arrays import Floats
from surveyml.models import regression_plus
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.comparison import Comparison
from surveyml.sections.effects.averaging import averagers, by_class, point_words
from surveyml.sections.effects.mean_predictions import Effects
from surveyml.sections.effects.scenarios import curve_points
from surveyml.sections.records import favoured_model
from surveyml.sections.result import Findings, marked
from surveyml.solvers.univariate import weighted_quantiles
from surveyml.validation.challengers import BASELINE
from surveyml.validation.crossfit import CrossFit

MAX_PAIRS = 6
MAX_POINTS = 9
MAX_LINES = 4
_LOW_MIDDLE_HIGH = np.array([0.1, 0.5, 0.9])


def interaction_findings(
    schema: Schema, rows: Rows, fits: Mapping[str, CrossFit], best: str | None, seed: int
) -> Findings:
    """For the regression and the best challenger; for the search's own model where the best is linear."""
    if regression_plus.NAME not in fits or not (pairs := _pairs(schema, fits[regression_plus.NAME])):
        return Findings()
    flexible = best if best and not fits[best].recipe.learner.linear else regression_plus.NAME
    models = {name: averagers(fits[name], rows, seed)[0] for name in (BASELINE, flexible)}
    records = Records()
    for pair, (name, effects) in itertools.product(pairs, models.items()):
        records += marked(_curves(schema, rows, effects, pair), model=name)
    return Findings(tables={"interaction_curves": records})


def _pairs(schema: Schema, searched: CrossFit) -> list[tuple[int, ...]]:
    """The positions of the variables in the interactions that did most for the fit."""
    fit = searched.final.fit
    gains = {row["term"]: row["gain"] for row in fit.tables.get("term_search_path", [])}
    terms = sorted(regression_plus.found_terms(schema, fit.setting), key=lambda t: -gains.get(t.name, 0))
    pairs = (
        tuple(sorted(map(schema.position, term.variables))) for term in terms if len(term.variables) == 2
    )
    return list(dict.fromkeys(pairs))[:MAX_PAIRS]


def _curves(schema: Schema, rows: Rows, effects: Effects, pair: tuple[int, ...]) -> Records:
    """A number, or else the variable with more values, runs along the axis; the other makes the lines."""
    by, along = sorted(
        pair, key=lambda p: (not schema.predictors[p].levels, len(np.unique(rows.values[:, p])))
    )
    is_factor = schema.predictors[along].levels
    xs = _commonest(rows, along, MAX_POINTS) if is_factor else curve_points(rows, along, MAX_POINTS)
    grid = np.array(list(itertools.product(_lines(schema, rows, by), xs)))
    records = []
    for (line, x), mean in zip(grid, effects.curve({by: grid[:, 0], along: grid[:, 1]}), strict=True):
        other = point_words(schema, by, line)
        words = {"by": other["variable"], "by_x": other["x"], "by_level": other["level"]}
        records += by_class(schema, point_words(schema, along, x) | words, prediction=mean)
    return records


def _lines(schema: Schema, rows: Rows, position: int) -> Floats:
    x = rows.values[:, position]
    spread_out = np.unique(weighted_quantiles(x, rows.weights, _LOW_MIDDLE_HIGH))
    if schema.predictors[position].levels or len(np.unique(x)) <= MAX_LINES or len(spread_out) == 1:
        return _commonest(rows, position, MAX_LINES)
    return spread_out


def _commonest(rows: Rows, position: int, most: int) -> Floats:
    seen, codes = np.unique(rows.values[:, position], return_inverse=True)
    return np.sort(seen[np.argsort(-np.bincount(codes, rows.weights), kind="stable")[:most]])


def findings(run: Comparison, found: Findings) -> Iterator[Findings]:
    if run.explained(found.summary):
        best = favoured_model(found.summary)
        yield interaction_findings(run.plan.schema, run.training, run.models, best, run.plan.study.seed)
