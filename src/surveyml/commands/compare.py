"""Would machine learning predict this outcome better than the regression, and what did it find?"""

from dataclasses import replace
from typing import Any

from surveyml.errors import InputError
from surveyml.render.blocks import Chapter, Document, Paragraph
from surveyml.runtime import workers
from surveyml.sample.prepare import prepare
from surveyml.sections.coefficients.pooled import PooledRegression
from surveyml.sections.coefficients.report import coefficient_blocks
from surveyml.sections.diagnostics.compute import assumption_findings
from surveyml.sections.diagnostics.report import assumption_sections
from surveyml.sections.explain import check_explanations, explain_findings
from surveyml.sections.explain_report import explain_lead, explain_sections
from surveyml.sections.found_terms.compute import deferring_to_search, found_findings
from surveyml.sections.found_terms.report import found_lead, found_sections
from surveyml.sections.imputation.compute import coefficient_findings, filler_for
from surveyml.sections.learners.compute import side_by_side_findings
from surveyml.sections.learners.report import learner_sections
from surveyml.sections.learners.tuning_report import tuning_section
from surveyml.sections.performance.compute import failure_findings, model_findings, plan_findings
from surveyml.sections.performance.report import performance_sections
from surveyml.sections.quantiles.report import quantile_sections
from surveyml.sections.records import records
from surveyml.sections.result import Findings, Result, gather
from surveyml.sections.sample.report import sample_lead, sample_sections, subtitle
from surveyml.sections.verdict.compute import verdict_findings
from surveyml.sections.verdict.paper import methods_section
from surveyml.sections.verdict.report import gain_blocks
from surveyml.study import Study
from surveyml.validation.challengers import BASELINE, recipes_of
from surveyml.validation.crossfit import CrossFit, Plan, cross_fit, make_plan
from surveyml.validation.requirements import check_options, check_size


def analyse(study: Study, data: Any) -> Result:
    recipes = recipes_of(study)
    sample = prepare(study, data)
    check_options(study, sample.schema)
    check_size(sample, challenged=len(recipes) > 1)
    check_explanations(sample)
    plan = make_plan(sample, filler_for(study))
    able = [recipe for recipe in recipes if recipe.learner.multiclass or sample.schema.classes <= 2]
    fits, failures = cross_fit(plan, able)
    failures |= {
        recipe.name: "it takes numeric and binary outcomes only" for recipe in recipes if recipe not in able
    }
    if BASELINE in failures:
        raise InputError(f"The regression cannot be fitted: {failures[BASELINE].rstrip('.')}.", "predictors")

    verdict, pooled = verdict_findings(plan, fits, failures), PooledRegression.of(plan)
    # The checks see a random completion, since a pile of equal guesses would pass for a curve.
    training = pooled.first.fit.rows if pooled else plan.complete(plan.final)
    checks = assumption_findings(plan.schema, training, sample.positions[~plan.final.test])
    regression = pooled.findings() if pooled else coefficient_findings(plan)
    pieces = [
        verdict,
        plan_findings(plan),
        *workers.threaded(lambda crossed: model_findings(plan, crossed), fits.values()),
        failure_findings(plan, recipes, failures),
        regression,
        deferring_to_search(checks, plan, fits),
        _side_by_side(plan, fits, regression),
        *found_findings(plan, fits),
        *explain_findings(sample, plan, fits, verdict.summary["best"], pooled),
    ]
    if study.quantiles:
        pieces.append(_quantiles(plan, pooled))
    favoured = verdict.summary["best"] if verdict.summary["verdict"] == "ml_better" else BASELINE
    pipelines = {name: fits[name].final.pipeline for name in [favoured, *fits]}
    return replace(gather(sample, pieces, pipelines), live={"plan": plan, "fits": fits})


def _side_by_side(plan: Plan, fits: dict[str, CrossFit], regression: Findings) -> Findings:
    return side_by_side_findings(
        plan.schema,
        plan.complete(plan.final),
        {name: fit.final.fit for name, fit in fits.items()},
        {name: fit.final.pipeline.odds for name, fit in fits.items()},
        lambda schema: (
            regression if schema == plan.schema else coefficient_findings(replace(plan, schema=schema))
        ),
    )


def _quantiles(plan: Plan, pooled: PooledRegression | None) -> Findings:
    from surveyml.sections.quantiles.compute import quantile_findings
    from surveyml.sections.quantiles.pooled import pooled_quantile_findings

    if pooled:
        return pooled_quantile_findings(pooled, plan.study.quantiles)
    return quantile_findings(plan.schema, plan.complete(plan.final), plan.study.quantiles)


_HEADLINES = {
    "ml_better": "Machine learning beats the regression",
    "no_meaningful_gain": "Machine learning adds nothing that matters",
    "inconclusive": "The data cannot tell",
}


def document(result: Result) -> Document:
    summary = result.summary
    # With nothing to compare, the coefficients are the answer.
    alone, coefficients = len(records(result, "models")) == 1, coefficient_blocks(result)
    sections = [
        Chapter("The regression", [] if alone else coefficients, "coefficients and fit", folded=False),
        *quantile_sections(result),
        *found_sections(result),
        *explain_sections(result),
        *assumption_sections(result),
        *performance_sections(result),
        *learner_sections(result),
        tuning_section(result),
        methods_section(result),
        *sample_sections(result),
    ]
    undecided = "The regression alone" if alone else "No verdict"
    return Document(
        f"Predicting: {summary['outcome_label']}",
        subtitle(result),
        _HEADLINES[summary["verdict"]] if summary["best"] else undecided,
        [
            Paragraph(summary["text"]),
            *(coefficients if alone else []),
            *gain_blocks(result),
            *found_lead(result),
            *explain_lead(result),
            *sample_lead(result),
        ],
        sections,
    )
