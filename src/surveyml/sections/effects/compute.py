"""The tables `marginal_effects` and `effect_curves`, from the final fits on their training rows."""

from collections.abc import Collection, Iterator

import numpy as np

from surveyml.runtime import workers
from surveyml.sample.sample import Records, Schema
from surveyml.sections.comparison import Comparison
from surveyml.sections.effects.averaging import Effects, Mean, model_effects, regression_effects
from surveyml.sections.effects.scenarios import CURVE_POINTS, curve_points
from surveyml.sections.result import Findings
from surveyml.validation.challengers import BASELINE

MAX_CURVES_COMPUTED = 24


def findings(run: Comparison, found: Findings) -> Iterator[Findings]:
    """The regression's effects, and those of each challenger that is explained."""
    schema, seed = run.plan.schema, run.plan.study.seed
    curved = _foremost(schema, found.tables.get("importance", []))
    yield from _tables(BASELINE, regression_effects(run.regression, seed), curved)
    for name in run.explained(found.summary)[1:]:
        yield from _tables(name, model_effects(schema, run.training, run.models[name], seed), curved)


def _tables(model: str, effects: Effects[Mean], curved: Collection[int]) -> list[Findings]:
    """Of numbers, only those at the `curved` positions get a curve."""

    def of_variable(position: int) -> Findings:
        levels = effects.schema.predictors[position].levels
        is_costly = model != BASELINE and len(levels) > CURVE_POINTS
        contrasts, means = effects.marginal(position, effects.few if is_costly else effects.many)
        points = np.unique(effects.everyone.values[:, position]) if levels else np.empty(0)
        if not levels and position in curved:
            points = curve_points(effects.everyone, position)
            means = effects.few.curve(position, points)
        averaged = {"rows": len(effects.many.rows)}
        rows = [
            row | averaged for words, mean in contrasts for row in effects.records(words, mean, "estimate")
        ]
        tables = {"marginal_effects": rows, "effect_curves": effects.curve(position, points, means)}
        return Findings(tables=tables).marked(model=model)

    return workers.threaded(of_variable, range(len(effects.schema.predictors)))


def _foremost(schema: Schema, importance: Records) -> list[int]:
    """The positions of the variables that get a curve: those that matter most to any model."""
    known = sorted((row for row in importance if not row["reason"]), key=lambda row: -row["r2_change"])
    names = dict.fromkeys([row["variable"] for row in known] + [each.name for each in schema.predictors])
    return [schema.position(name) for name in list(names)[:MAX_CURVES_COMPUTED]]
