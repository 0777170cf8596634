"""`--missing median` and `svm`: the imputer that fills gaps for predictions."""

from surveyml.study import Study
from surveyml.validation.missing.filling import Filler, learn_medians


def filler_for(study: Study) -> Filler:
    if study.missing != "svm":
        return learn_medians
    from surveyml.validation.missing.svm_filling import SvmFiller

    return SvmFiller(study.seed, study.memory)
