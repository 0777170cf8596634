"""The linear support vector machine, solved by interior point."""

import numpy as np

from surveyml.arrays import Floats
from surveyml.models.base import Fit, Grid, Learner, Model, Training
from surveyml.models.linear import Linear
from surveyml.models.neutral import neutral_basis
from surveyml.models.svm_tuning import SETTINGS, tune_svm
from surveyml.solvers.svm.calibration import fit_sigmoids, fit_temperature
from surveyml.solvers.svm.search import HeldOut


def _calibration(held: HeldOut, decisions: Floats, sides: Floats) -> Linear:
    """Probabilities as a logit of the decision values, so that the whole model stays one linear form.

    Beyond two classes, a class's score adds up the log-odds in its favour.
    """
    slopes, shifts = fit_sigmoids(decisions, held.signs, held.weights)
    if len(sides) == 2:
        return Linear(slopes[:, None], shifts, "logit")
    votes = (sides if (sides == 0).any() else sides > 0).T
    factor = fit_temperature((decisions * slopes + shifts) @ votes, held.outcome, held.weights)
    return Linear(factor * slopes[:, None] * votes, factor * shifts @ votes, "softmax")


def _fit(training: Training, grid: Grid) -> Fit:
    basis = neutral_basis(training.schema, training.rows)
    tuned = tune_svm(training, basis.matrix(training.rows.values), "linear", grid, _calibration)
    slopes, intercepts = tuned.machines.weights, tuned.machines.intercepts
    layer = tuned.output or Linear(np.eye(1), np.zeros(1), "identity")
    form = Linear(slopes @ layer.coefficients, intercepts @ layer.coefficients + layer.intercepts, layer.link)
    return Fit(Model(basis, form), tuned.setting, tuned.trials, tuned.notes)


LEARNERS = (Learner("svm_linear", "linear SVM", _fit, SETTINGS, linear=True),)
