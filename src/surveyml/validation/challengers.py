"""The models that a study asks for, with their settings checked."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from surveyml import models
from surveyml.errors import InputError, did_you_mean, listed
from surveyml.models.base import Allowed, Learner, Value
from surveyml.study import Study
from surveyml.validation.pipeline import Recipe

BASELINE = "regression"
_UNBALANCED = (BASELINE, "regression_plus")
"""Models whose coefficient tables must describe the real rows."""


def recipes_of(study: Study, default: Sequence[str] = models.DEFAULT_CHALLENGERS) -> list[Recipe]:
    """The regression first, then each challenger once."""
    learners = {BASELINE: models.learner(BASELINE)}
    for entry in study.models or default:
        for each in _learners(entry, learners):
            learners.setdefault(each.name, each)
    grids: dict[str, dict[str, tuple[Value, ...]]] = {name: {} for name in learners}
    for key, values in study.set.items():
        model, _, word = key.partition(".")
        if (learner := learners.get(model) or learners.get(model.lower())) is None:
            raise InputError(
                f"--set {key}: {model!r} is not among this run's models ({listed(list(learners), most=20)}). "
                "Write MODEL.SETTING=VALUE, and name the model in --models.",
                "set",
            )
        setting = _setting(learner, word)
        grids[learner.name][setting] = tuple(
            _value(key, value, learner.settings[setting]) for value in values
        )
    return [
        Recipe(learner, grids[name], None if name in _UNBALANCED else study.balance, study.threshold)
        for name, learner in learners.items()
    ]


def with_article(model: str, title: str) -> str:
    """A model's title within a sentence: "the random forest", but "gradient boosting"."""
    return title if model in ("boosting", "sgd") else f"the {title}"


def _learners(entry: Any, taken: dict[str, Learner]) -> list[Learner]:
    if isinstance(entry, str):
        if entry != "all" and entry not in models.MODULES:
            known = f"The models are {listed(list(models.MODULES), most=30)}; or say 'all'."
            raise InputError(
                f"There is no model {entry!r}.{did_you_mean(entry, models.MODULES)} {known}", "models"
            )
        return [models.learner(name) for name in models.MODULES if entry in (name, "all")]
    name, estimator = entry if isinstance(entry, tuple) and len(entry) == 2 else (type(entry).__name__, entry)
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise InputError(f"{estimator!r} is neither a model's name nor a scikit-learn estimator.", "models")
    from surveyml.models.custom import estimator_learner

    learner = estimator_learner(str(name), estimator)
    while learner.name in taken or learner.name in (*models.MODULES, "stack"):
        learner = replace(learner, name=learner.name + "_", title=learner.title + "_")
    return [learner]


def _setting(learner: Learner, word: str) -> str:
    by_folded = {name.lower(): name for name in learner.settings}
    if word.lower() not in by_folded:
        known = (
            f"Its settings are {listed(list(learner.settings), most=20)}." if by_folded else "It has none."
        )
        raise InputError(f"--set: {learner.name} has no setting {word!r}. {known}", "set")
    return by_folded[word.lower()]


def _value(key: str, value: Value, allowed: Allowed) -> Value:
    if allowed.words:
        if str(value).lower() in allowed.words:
            return str(value).lower()
        raise InputError(f"--set {key} takes {listed(allowed.words, 'or')}, not {value!r}.", "set")
    if isinstance(value, str) or not allowed.low <= value <= allowed.high or (allowed.whole and value % 1):
        kind = "a whole number" if allowed.whole else "a number"
        raise InputError(
            f"--set {key} takes {kind} from {allowed.low:g} to {allowed.high:g}, not {value!r}.", "set"
        )
    return value
