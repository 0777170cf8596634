"""A neural network with one hidden layer, fitted by Adam, with its weight decay tuned."""

from surveyml.models.base import Allowed, Fit, Grid, Learner, Training
from surveyml.models.descent import SCHEDULE, Descent, tune_and_descend
from surveyml.models.neutral import neutral_basis

SETTINGS = {"hidden": Allowed(1, 1_024, whole=True), "decay": Allowed(0, 100), **SCHEDULE}
DECAYS = (0.1, 0.03, 0.01, 0.003, 0.001, 0.0001)


def default_grid(rows: int) -> Grid:
    epochs = min(max(400_000 // rows, 5), 60)
    return {"hidden": (32,), "decay": DECAYS, "rate": (0.02,), "epochs": (epochs,), "batch": (64,)}


def fit(training: Training, grid: Grid) -> Fit:
    descent = Descent(training, neutral_basis(training.schema, training.rows))
    return tune_and_descend(descent, "neural_net", default_grid(len(training.rows)), grid)


LEARNERS = (Learner("neural_net", "neural network", fit, SETTINGS, cost=5.0),)
