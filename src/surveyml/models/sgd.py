"""The regression's straight lines, fitted by stochastic gradient descent."""

from dataclasses import replace

import numpy as np

from surveyml.models.base import Allowed, Fit, Grid, Learner, Setting, Training
from surveyml.models.descent import SCHEDULE, Descent, tune_and_descend
from surveyml.models.neutral import neutral_basis
from surveyml.models.tuning import MAX_TUNING_ROWS, best, tuning_rows
from surveyml.sample.sample import Records
from surveyml.solvers.links import predictions
from surveyml.solvers.sgd import UPDATES

SETTINGS = {"update": Allowed(words=UPDATES), **SCHEDULE}
RATES = (0.0001, 0.001, 0.01, 0.1, 1.0)


def default_grid(rows: int) -> Grid:
    return {"update": UPDATES, "rate": RATES, "epochs": (min(max(200_000 // rows, 5), 50),), "batch": (32,)}


def fit(training: Training, grid: Grid) -> Fit:
    descent = Descent(training, neutral_basis(training.schema, training.rows).standardised(training.rows))
    found = tune_and_descend(descent, "sgd", default_grid(len(training.rows)), grid)
    return replace(found, tables={"loss_curve": _curves(descent, found)})


def _curves(descent: Descent, found: Fit) -> Records:
    """The training error after each epoch: for the chosen setting, and for each other update at its best."""
    others = dict.fromkeys(trial.setting["update"] for trial in found.trials)
    others.pop(found.setting["update"], None)
    shown = [
        best(each for each in found.trials if each.setting["update"] == update).setting for update in others
    ]
    rows = tuning_rows(descent.training, MAX_TUNING_ROWS)
    matrix, targets = descent.matrix[rows], descent.targets.take(rows)

    def curve(setting: Setting) -> Records:
        with np.errstate(all="ignore"):
            fitted = (predictions(layers.scores(matrix), targets.link) for layers in descent.epochs(setting))
            losses = [targets.error(each) for each in fitted]
        words = {"update": setting["update"], "rate": setting["rate"], "chosen": setting is found.setting}
        return [
            words | {"epoch": epoch, "loss": loss} for epoch, loss in enumerate(losses) if np.isfinite(loss)
        ]

    return [row for setting in (found.setting, *shown) for row in curve(setting)]


LEARNERS = (Learner("sgd", "stochastic gradient descent", fit, SETTINGS, linear=True, multiclass=False),)
