"""A user's own scikit-learn estimator as a challenger."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from surveyml.arrays import Floats, Ints
from surveyml.errors import Cancelled, FitError, InputError, Note
from surveyml.models.base import Fit, Grid, Learner, Model, Training
from surveyml.models.neutral import neutral_basis


@dataclass(frozen=True)
class LiveEstimator:
    """The one form that is not plain arrays, and so is never saved."""

    estimator: Any
    classes: int
    bounds: tuple[float, float]

    def predict(self, matrix: Floats) -> Floats:
        if not len(matrix):
            return np.empty((0, self.classes if self.classes > 2 else 1))
        with _reported():
            if is_classifier(self.estimator):
                predicted = np.zeros((len(matrix), self.classes))
                predicted[:, self.estimator.classes_] = self.estimator.predict_proba(matrix)
                predicted = predicted if self.classes > 2 else predicted[:, 1:]
            else:
                predicted = np.asarray(self.estimator.predict(matrix), dtype=float).reshape(len(matrix), 1)
        if not np.isfinite(predicted).all():
            raise FitError("it predicted values that are missing or infinite")
        return np.clip(predicted, *self.bounds)


def estimator_learner(name: str, estimator: Any) -> Learner:
    """The learner that fits a fresh copy of `estimator` to standardised numbers and indicators of levels."""
    try:
        template = clone(estimator)
        is_classifier(template)
        usable = hasattr(template, "fit") and hasattr(template, "predict")
    except (TypeError, AttributeError, RuntimeError):
        usable = False
    if not usable:
        raise InputError(
            f"The model {name!r} is not a scikit-learn classifier or regressor. "
            "Give an instance, such as KNeighborsRegressor().",
            "models",
        )
    return Learner(name, name, partial(_fit, name, template), cost=10.0)


def _fit(name: str, template: Any, training: Training, grid: Grid) -> Fit:
    schema, rows, estimator = training.schema, training.rows, clone(template)
    if is_classifier(estimator) and schema.family.is_number:
        raise FitError("it is a classifier, and the outcome is numeric")
    if not is_classifier(estimator) and not schema.family.single_index:
        raise FitError("it is a regressor, and the outcome has several classes")
    text = f"{name} is your own estimator. Results folders hold no code, so it is scored but not saved."
    notes, options = [Note("model_not_saved", text)], {}
    used: Ints = np.arange(len(rows))
    calibrated = is_classifier(estimator) and not hasattr(estimator, "predict_proba")
    if np.ptp(rows.weights) > 0:
        keyword = _weights_keyword(estimator)
        if keyword == "sample_weight" or (keyword and not calibrated):
            options[keyword] = rows.weights / rows.weights.mean()
        else:
            used = _drawn_by_weight(rows.weights, training.seed)
            text = f"{name} takes no weights, so its training rows were drawn in proportion to their weights."
            notes.append(Note("weights_by_resampling", text))
    parameters, folds = estimator.get_params(), PredefinedSplit(training.folds[used])
    unseeded = [key for key, value in parameters.items() if key.endswith("random_state") and value is None]
    estimator.set_params(**dict.fromkeys(unseeded, training.seed))
    if calibrated:
        estimator = CalibratedClassifierCV(estimator, cv=folds, ensemble=False)
    elif len(np.unique(rows.groups[used])) < len(used):
        _keep_groups_together(estimator, folds)
    basis = neutral_basis(schema, rows)
    outcome = rows.outcome.astype(np.intp) if is_classifier(estimator) else rows.outcome
    with _reported():
        estimator.fit(basis.matrix(rows.values[used]), outcome[used], **options)
    return Fit(
        Model(basis, LiveEstimator(estimator, schema.classes, schema.family.bounds)), notes=tuple(notes)
    )


def _weights_keyword(estimator: Any) -> str | None:
    """The argument of `fit` that takes weights to the model, through any pipeline or search around it."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return (inner := _weights_keyword(last)) and f"{step}__{inner}"
    if hasattr(estimator, "refit") and hasattr(estimator, "estimator"):
        return _weights_keyword(estimator.estimator)
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def _drawn_by_weight(weights: Floats, seed: int) -> Ints:
    """A systematic sample of as many rows, which repeats or drops no more rows than the weights demand."""
    marks = (np.arange(len(weights)) + np.random.default_rng(seed).random()) * weights.mean()
    return np.asarray(np.searchsorted(np.cumsum(weights)[:-1], marks))


def _keep_groups_together(estimator: Any, folds: Any) -> None:
    """Give our folds to an estimator that would otherwise tune on folds of single rows."""
    if isinstance(estimator, Pipeline):
        _keep_groups_together(estimator.steps[-1][1], folds)
    elif isinstance(estimator.get_params(deep=False).get("cv", ""), int | None):
        estimator.set_params(cv=folds)


@contextmanager
def _reported() -> Iterator[None]:
    """Whatever the user's code raises fails this model alone."""
    try:
        yield
    except Cancelled:
        raise
    except Exception as error:
        raise FitError(f"it raised {type(error).__name__}: {' '.join(str(error).split())[:300]}") from error
