"""Every model tuned and fitted afresh on part of each fold's training rows, and scored on the same rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from surveyml.arrays import Floats
from surveyml.errors import FitError
from surveyml.runtime import workers
from surveyml.stats.metrics import squared_errors
from surveyml.validation.crossfit import CrossFit, Plan
from surveyml.validation.pipeline import Pipeline, Recipe, fit_pipeline, training_of
from surveyml.validation.refitting import attempted

PARTS = 8
SIZES = (1, 2, 4, 8)
"""In eighths of the training rows. Each sample contains the smaller ones."""
MIN_ROWS = 20
MAX_TRAINING_SCORED = 5_000


@dataclass(frozen=True)
class Step:
    """One model at one sample size."""

    rows: float
    """The mean number of training rows."""
    training_loss: float
    held_out: Floats
    """Predictions for the plan's scored rows."""


def learning_curve(plan: Plan, fits: Mapping[str, CrossFit]) -> list[dict[str, Step]]:
    """From the smallest sample to the whole, each model that could be fitted in every fold."""
    folds = range(len(plan.splits))
    tasks = [
        (crossed.recipe, size, fold, crossed.folds[fold].pipeline if size == PARTS else None)
        for size in reversed(SIZES)
        for crossed in fits.values()
        for fold in folds
    ]
    outputs = iter(workers.distribute(_step, plan, tasks, "Learning curve"))
    curve = []
    for _ in SIZES:
        by_model = {name: [next(outputs) for _ in folds] for name in fits}
        joined = {name: _joined(plan, steps) for name, steps in by_model.items()}
        curve.append({name: step for name, step in joined.items() if step})
    return curve[::-1]


def _joined(plan: Plan, by_fold: list[Step | None]) -> Step | None:
    if len(steps := [step for step in by_fold if step]) < len(by_fold):
        return None
    rows, loss = np.mean([(step.rows, step.training_loss) for step in steps], axis=0)
    return Step(float(rows), float(loss), plan.in_order([step.held_out for step in steps]))


def _step(plan: Plan, task: tuple[Recipe, int, int, Pipeline | None]) -> Step | None:
    recipe, size, fold, known = task
    split, whole = plan.splits[fold], plan.training(plan.splits[fold])
    rows = whole.rows.take(whole.rows.folds(PARTS, whole.seed + 3) < size)
    scored = rows.take(np.arange(0, len(rows), -(-len(rows) // MAX_TRAINING_SCORED)))

    def predict() -> Floats:
        pipeline = known
        if pipeline is None:
            if not MIN_ROWS <= len(rows) < len(whole.rows) or np.ptp(rows.outcome) == 0:
                raise FitError("too few rows or clusters")
            training = training_of(plan.schema, rows, plan.study, int(whole.folds.max()) + 1)
            pipeline = fit_pipeline(replace(recipe, threshold=0.5), training, split.filling)[0]
        return pipeline.predict(np.concatenate([scored.values, plan.rows.values[split.test]]))

    if isinstance(predictions := attempted(predict), str):
        return None
    losses = squared_errors(plan.schema.targets(scored.outcome), predictions[: len(scored)])
    return Step(len(rows), float(np.average(losses, weights=scored.weights)), predictions[len(scored) :])
