"""What matters to each model and how, and what more rows or less error would change."""

from collections.abc import Mapping

from surveyml.models.regression import fit_regression
from surveyml.sample.sample import Records, Sample, Schema
from surveyml.sections.coefficients.pooled import PooledRegression
from surveyml.sections.effects.compute import challenger_effects, regression_effects
from surveyml.sections.importance.budget import method_for
from surveyml.sections.importance.compute import importance_findings
from surveyml.sections.interactions.compute import interaction_findings
from surveyml.sections.learning_curve.compute import learning_findings
from surveyml.sections.measurement_error.compute import added_error_findings, simex_findings
from surveyml.sections.measurement_error.reliabilities import reliabilities_of
from surveyml.sections.result import Findings
from surveyml.sections.svm_planes.compute import plane_findings
from surveyml.validation.challengers import BASELINE
from surveyml.validation.crossfit import CrossFit, Plan

MAX_CURVES = 24


def check_explanations(sample: Sample) -> None:
    """Refuse a `--reliability` that cannot be used, before any fitting."""
    reliabilities_of(sample)


def explain_findings(
    sample: Sample,
    plan: Plan,
    fits: Mapping[str, CrossFit],
    best: str | None,
    pooled: PooledRegression | None = None,
) -> list[Findings]:
    study, schema, seed, reliabilities = plan.study, plan.schema, plan.study.seed, reliabilities_of(sample)
    pieces = [learning_findings(plan, fits)] if study.learning_curve else []
    if study.importance == "none" and not reliabilities:
        return pieces
    regression, importance = fit_regression(schema, plan.complete(plan.final)), Records()
    if study.importance != "none":
        shown = [name for name in fits if study.importance == "all" or name in (BASELINE, best)]
        pieces.append(importance_findings(plan, fits, {name: method_for(plan, fits, name) for name in shown}))
        importance = pieces[-1].tables.get("importance", [])
        curved, rows = _foremost(schema, importance), regression.rows
        pieces += [
            regression_effects(schema, regression, curved, seed, pooled.uncertainties() if pooled else None),
            *(challenger_effects(schema, rows, fits[n], curved, seed) for n in shown if n != BASELINE),
            interaction_findings(schema, rows, fits, best, seed),
            plane_findings(plan, fits),
        ]
    if reliabilities:
        pieces.append(simex_findings(schema, pooled.first.fit if pooled else regression, reliabilities, seed))
    if any(each.asked for each in reliabilities.values()):
        pieces.append(added_error_findings(plan, fits, reliabilities, importance))
    return pieces


def _foremost(schema: Schema, importance: Records) -> list[int]:
    """The positions of the variables that get a curve: those that matter most to any model."""
    known = sorted((row for row in importance if not row["reason"]), key=lambda row: -row["r2_change"])
    names = dict.fromkeys([row["variable"] for row in known] + [each.name for each in schema.predictors])
    return [schema.position(name) for name in list(names)[:MAX_CURVES]]
