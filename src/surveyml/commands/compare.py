"""Would machine learning predict this outcome better than the regression, and what did it find?"""

from typing import Any

from surveyml.errors import InputError
from surveyml.render.blocks import Document
from surveyml.sample.prepare import prepare
from surveyml.sections.blocks.report import BLOCK_SENTENCES, BLOCKS
from surveyml.sections.coefficients.report import COEFFICIENTS
from surveyml.sections.comparison import Comparison
from surveyml.sections.descriptives.report import DESCRIPTIVES
from surveyml.sections.diagnostics.report import DIAGNOSTICS
from surveyml.sections.effects.report import EFFECTS, MAIN_EFFECTS
from surveyml.sections.found_terms.report import FOUND_TERMS
from surveyml.sections.groups.report import GROUPS
from surveyml.sections.history import HISTORY
from surveyml.sections.importance.report import IMPORTANCE
from surveyml.sections.imputation.compute import filler_for
from surveyml.sections.interactions.report import INTERACTIONS, SIMPLE_SLOPES
from surveyml.sections.learners.report import LEARNERS
from surveyml.sections.learning_curve.report import LEARNING_CURVE
from surveyml.sections.measurement_error.reliabilities import reliabilities_of
from surveyml.sections.measurement_error.report import MEASUREMENT_ERROR
from surveyml.sections.performance.report import PERFORMANCE
from surveyml.sections.quantiles.report import QUANTILES
from surveyml.sections.result import Result, answered, gather
from surveyml.sections.sample.report import RECORD, SAMPLE, subtitle
from surveyml.sections.section import Section, findings_of, report_from
from surveyml.sections.svm_planes.report import SVM_PLANES
from surveyml.sections.verdict.answer import answer, headline
from surveyml.sections.verdict.report import VERDICT
from surveyml.study import Study
from surveyml.validation.challengers import BASELINE, recipes_of
from surveyml.validation.crossfit import cross_fit, make_plan
from surveyml.validation.requirements import check_options, check_size
from surveyml.validation.stack import STACK

SECTIONS: tuple[Section[Comparison], ...] = (
    SAMPLE,
    DESCRIPTIVES,
    COEFFICIENTS,
    MAIN_EFFECTS,
    SIMPLE_SLOPES,
    BLOCK_SENTENCES,
    VERDICT,
    FOUND_TERMS,
    HISTORY,
    BLOCKS,
    GROUPS,
    IMPORTANCE,
    INTERACTIONS,
    EFFECTS,
    QUANTILES,
    SVM_PLANES,
    LEARNING_CURVE,
    MEASUREMENT_ERROR,
    DIAGNOSTICS,
    PERFORMANCE,
    LEARNERS,
    RECORD,
)


def analyse(study: Study, data: Any) -> Result:
    recipes = recipes_of(study)
    sample = prepare(study, data)
    check_options(study, sample.schema)
    check_size(sample, challenged=len(recipes) > 1)
    reliabilities_of(sample)  # Refuses a --reliability that cannot be used, before any fitting.
    plan = make_plan(sample, filler_for(study))
    able = [recipe for recipe in recipes if recipe.learner.multiclass or sample.schema.classes <= 2]
    fits, failures = cross_fit(plan, able)
    failures |= {
        recipe.name: "it takes numeric and binary outcomes only" for recipe in recipes if recipe not in able
    }
    if BASELINE in failures:
        raise InputError(f"The regression cannot be fitted: {failures[BASELINE].rstrip('.')}.", "predictors")

    run = Comparison(sample, plan, recipes, fits, failures)
    found = findings_of(SECTIONS, run)
    default = STACK if found.summary["verdict"] == "ml_better" else BASELINE
    pipelines = {name: run.models[name].final.pipeline for name in [default, *run.models]}
    return answered(gather(sample, [found], pipelines), answer, plan=plan, fits=run.models)


def document(result: Result) -> Document:
    title = f"Predicting: {result.summary['outcome_label']}"
    return report_from(SECTIONS, result, title, subtitle(result), headline(result))
