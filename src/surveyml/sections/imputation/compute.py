"""`--missing median` and `svm`: one filling for predictions, and multiple imputation for coefficients."""

from collections.abc import Sequence

from surveyml.language.terms import Term
from surveyml.sections.coefficients.compute import regression_findings
from surveyml.sections.coefficients.pooled import PooledRegression
from surveyml.sections.result import Findings
from surveyml.study import Study
from surveyml.validation.crossfit import Plan
from surveyml.validation.missing.filling import Filler, learn_medians


def filler_for(study: Study) -> Filler:
    if study.missing != "svm":
        return learn_medians
    from surveyml.validation.missing.svm_filling import SvmFiller

    return SvmFiller(study.seed, study.memory)


def coefficient_findings(
    plan: Plan, terms: Sequence[Term] | None = None, model: str = "regression"
) -> Findings:
    """`regression_findings` for the training rows, pooled over random completions if they have gaps."""
    if pooled := PooledRegression.of(plan, terms, model):
        return pooled.findings()
    return regression_findings(plan.schema, plan.complete(plan.final), terms, model)
