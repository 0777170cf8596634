"""Whether a challenger is refitted without each variable, or permuted instead.

The rule estimates work from the models and the size of the sample. It never reads a clock, so the same study
gives the same figures on any machine.
"""

from collections.abc import Mapping

from surveyml.models import MODULES
from surveyml.sections.importance.drop_one import Method, is_regression
from surveyml.validation.crossfit import CrossFit, Plan
from surveyml.validation.pipeline import TUNING_FOLDS
from surveyml.validation.stack import STACK

MAX_REFIT_SHARE = 0.6
"""The share of the comparison's work that refits may take; effects and a rough estimate need the rest."""
MAX_REFITS = 40
"""Each refit lays out every other variable anew, so beyond this even a cheap model takes too long."""
MIN_LARGE_ROWS = 5_000
"""From so many rows tuning takes short cuts, which doubles the share of a refit."""
_SHARES = {"forest": 0.6, "tree": 0.25, "boosting": 0.15, "elastic_net": 0.12}
_OTHER_SHARE = 0.07
_CLASSIFYING_SVM = {"svm_linear": 0.5, "svm_kernel": 0.14}
"""It runs its tuning folds even with the settings held, to calibrate its probabilities."""


def method_for(plan: Plan, fits: Mapping[str, CrossFit], name: str) -> Method:
    """The regressions always refit, since theirs come almost free with the full fit."""
    if plan.study.importance == "all" or is_regression(fits[name]):
        return "refit"
    if name == STACK or len(plan.schema.predictors) > MAX_REFITS:
        return "permutation"
    refits = len(plan.schema.predictors) * _work(plan, fits[name], tuned=False)
    comparison = sum(
        _work(plan, each, tuned=bool(each.final.fit.trials) or not each.recipe.grid)
        for each in fits.values()
        if each.recipe.name != STACK
    )
    return "refit" if refits <= MAX_REFIT_SHARE * comparison else "permutation"


def _work(plan: Plan, crossed: CrossFit, *, tuned: bool) -> float:
    """Of one fit, in the units of a learner's cost. Balancing adds a refit in each tuning fold."""
    share = _refit_share(plan, crossed.recipe.name)
    balancing = (TUNING_FOLDS - 1) * share if crossed.recipe.balance else 0
    return crossed.recipe.learner.cost * ((1 if tuned else share) + balancing)


def _refit_share(plan: Plan, name: str) -> float:
    """A fit with held settings as a share of a tuned one. A user's own estimator has none to hold."""
    if name not in MODULES:
        return 1.0
    share = _SHARES.get(name, _OTHER_SHARE)
    if plan.schema.classes:
        share = _CLASSIFYING_SVM.get(MODULES[name], share)
    return min(share * (2 if len(plan.rows) >= MIN_LARGE_ROWS else 1), 1.0)
