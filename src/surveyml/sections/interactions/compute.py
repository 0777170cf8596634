"""The tables `slopes` and `interaction_curves`, for the regression's interactions and found ones."""

import itertools
from collections.abc import Iterator

import numpy as np

from surveyml.models import regression_plus
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.comparison import Comparison
from surveyml.sections.effects.averaging import averagers, by_class
from surveyml.sections.effects.mean_predictions import Effects
from surveyml.sections.interactions.grid import curve_grid, curve_words, moderator_values
from surveyml.sections.interactions.slopes import regression_curves, simple_slopes, written_pairs
from surveyml.sections.records import favoured_model
from surveyml.sections.result import Findings, marked
from surveyml.validation.challengers import BASELINE
from surveyml.validation.crossfit import CrossFit

MAX_WRITTEN_PAIRS = 12
MAX_FOUND_PAIRS = 6


def findings(run: Comparison, found: Findings) -> Iterator[Findings]:
    schema, seed = run.plan.schema, run.plan.study.seed
    varies = np.ptp(run.training.values, axis=0) > 0
    written = [pair for pair in written_pairs(schema) if varies[list(pair)].all()]
    for pair in written[:MAX_WRITTEN_PAIRS]:
        slopes = [
            row
            for one, other in (pair, pair[::-1])
            for row in simple_slopes(run.regression, one, other, seed)
        ]
        curves = marked(regression_curves(run.regression, pair, seed), model=BASELINE)
        yield Findings(tables={"slopes": slopes, "interaction_curves": curves})
    if regression_plus.NAME not in run.fits or not run.explained(found.summary):
        return
    if pairs := [
        pair for pair in _found_pairs(schema, run.fits[regression_plus.NAME]) if pair not in written
    ]:
        best = favoured_model(found.summary)
        flexible = best if best and not run.models[best].recipe.learner.linear else regression_plus.NAME
        models = {name: averagers(run.models[name], run.training, seed)[0] for name in (BASELINE, flexible)}
        for either, (name, effects) in itertools.product(pairs[:MAX_FOUND_PAIRS], models.items()):
            curves = marked(_curves(schema, run.training, effects, either), model=name)
            yield Findings(tables={"interaction_curves": curves})


def _found_pairs(schema: Schema, searched: CrossFit) -> list[tuple[int, ...]]:
    """The positions of the variables in each found interaction, those that did most for the fit first."""
    fit = searched.final.fit
    gains = {row["term"]: row["gain"] for row in fit.tables.get("term_search_path", [])}
    terms = sorted(regression_plus.found_terms(schema, fit.setting), key=lambda t: -gains.get(t.name, 0))
    pairs = (
        tuple(sorted(map(schema.position, term.variables))) for term in terms if len(term.variables) == 2
    )
    return list(dict.fromkeys(pairs))


def _curves(schema: Schema, rows: Rows, effects: Effects, pair: tuple[int, ...]) -> Records:
    along, by, xs = curve_grid(schema, rows, pair)
    grid = np.array(list(itertools.product(moderator_values(schema, rows, by), xs)))
    means = effects.curve({by: grid[:, 0], along: grid[:, 1]})
    return [
        record
        for (line, x), mean in zip(grid, means, strict=True)
        for record in by_class(schema, curve_words(schema, along, x, by, line), prediction=mean)
    ]
