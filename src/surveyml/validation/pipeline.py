"""Everything that is learned from one set of training rows: filling, balancing, the model, the threshold."""

from dataclasses import dataclass, field, replace

import numpy as np

from surveyml.arrays import Floats
from surveyml.models.base import Fit, Grid, Learner, Model, Setting, Training, held
from surveyml.runtime import workers
from surveyml.sample.sample import Rows, Schema
from surveyml.stats.curves import best_threshold
from surveyml.study import Study
from surveyml.validation.balancing import balanced, restoring_odds, reweighted
from surveyml.validation.missing.filling import Imputer

TUNING_FOLDS = 5


@dataclass(frozen=True)
class Pipeline:
    model: Model
    filling: Imputer | None = None
    odds: Floats | None = None
    """After balancing, what each class's odds are multiplied by."""
    threshold: float = 0.5
    """The probability from which a binary outcome's event is predicted."""
    setting: Setting = field(default_factory=dict)
    """What tuning chose, with which the model can be fitted again at little cost."""

    def predict(self, values: Floats) -> Floats:
        predictions = self.model.predict(values if self.filling is None else self.filling.apply(values))
        return predictions if self.odds is None else reweighted(predictions, self.odds)


@dataclass(frozen=True)
class Recipe:
    """How to make one model."""

    learner: Learner
    grid: Grid = field(default_factory=dict)
    balance: str | None = None
    threshold: float | str = 0.5

    @property
    def name(self) -> str:
        return self.learner.name

    def holding(self, fit: Fit) -> "Recipe":
        """The recipe that refits with the settings that a fit chose."""
        return replace(self, grid={**self.grid, **held(fit.setting)})


def training_of(schema: Schema, rows: Rows, study: Study, folds: int = TUNING_FOLDS) -> Training:
    """Complete rows, dealt into tuning folds."""
    dealt = rows.folds(folds, study.seed + 1)
    return Training(schema, rows, dealt, study.seed, study.exact_rows, study.memory)


def fit_pipeline(recipe: Recipe, training: Training, filling: Imputer | None = None) -> tuple[Pipeline, Fit]:
    """Tune and fit. `filling` is what completed the training rows, and will complete new ones."""
    fit = recipe.learner.fit(balanced(training, recipe.balance), recipe.grid)
    rows, odds, threshold = training.rows, None, recipe.threshold
    if recipe.balance or threshold == "tuned":
        predictions = _inner_predictions(recipe.holding(fit), training)
        if recipe.balance:
            odds = restoring_odds(training.schema.targets(rows.outcome), predictions, rows.weights)
            predictions = reweighted(predictions, odds)
        if threshold == "tuned":
            threshold = best_threshold(rows.outcome == 1, predictions[:, 0], rows.weights)
    return Pipeline(fit.model, filling, odds, float(threshold), fit.setting), fit


def _inner_predictions(recipe: Recipe, training: Training) -> Floats:
    """Each training row's prediction from the other tuning folds."""
    rows = training.rows
    predictions = np.empty_like(training.schema.targets(rows.outcome))

    def predict(fold: int) -> None:
        rest = training.folds != fold
        part = rows.take(rest)
        folds = part.folds(TUNING_FOLDS, training.seed)
        inner = balanced(replace(training, rows=part, folds=folds), recipe.balance)
        predictions[~rest] = recipe.learner.fit(inner, recipe.grid).model.predict(rows.values[~rest])

    workers.threaded(predict, range(training.folds.max() + 1))
    return predictions
