"""Support vector machines with a radial, polynomial, sigmoid, Laplacian or spline kernel."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit

from surveyml.arrays import Floats
from surveyml.errors import Note
from surveyml.models.base import Allowed, Fit, Grid, Learner, Model, Training
from surveyml.models.linear import Linear
from surveyml.models.neutral import neutral_basis
from surveyml.models.svm_tuning import SETTINGS, tune_svm
from surveyml.solvers.svm.calibration import fit_sigmoids, probabilities
from surveyml.solvers.svm.kernels import HIGHEST_DEGREE, Kernel
from surveyml.solvers.svm.search import HeldOut


@dataclass(frozen=True)
class Sigmoids:
    """Turns the machines' decision values into probabilities."""

    slopes: Floats
    shifts: Floats
    sides: Floats
    """Classes × machines: +1, −1, or 0 for a class that takes no side."""

    @classmethod
    def fitted(cls, held: HeldOut, decisions: Floats, sides: Floats) -> "Sigmoids":
        return cls(*fit_sigmoids(decisions, held.signs, held.weights), sides)

    def predict(self, decisions: Floats) -> Floats:
        log_odds = decisions * self.slopes + self.shifts
        return np.asarray(expit(log_odds)) if len(self.sides) == 2 else probabilities(log_odds, self.sides)


@dataclass(frozen=True)
class KernelSum:
    """The fitted form of a kernel SVM: a weighted sum of the kernel at some training rows."""

    kernel: Kernel
    vectors: Floats
    """The support vectors, as rows of the model's matrix; the landmarks if not `exact`."""
    weights: Floats
    """Vectors × machines."""
    intercepts: Floats
    exact: bool
    sigmoids: Sigmoids | None
    """For classes."""
    means: Linear | None = None
    """For a count: from the decision value to its mean."""

    def decisions(self, matrix: Floats) -> Floats:
        """Rows × machines. With two classes, 0 is the boundary, ±1 the margins, and the event is positive."""
        return self.kernel.expand(matrix, self.vectors, self.weights) + self.intercepts

    def predict(self, matrix: Floats) -> Floats:
        decisions, output = self.decisions(matrix), self.sigmoids or self.means
        return output.predict(decisions) if output else decisions


def _fit(kernel: str, training: Training, grid: Grid) -> Fit:
    basis = neutral_basis(training.schema, training.rows)
    tuned = tune_svm(training, basis.matrix(training.rows.values), kernel, grid, Sigmoids.fitted)
    machines, exact = tuned.machines, len(training.rows) <= training.exact_rows
    outputs = (tuned.output, None) if isinstance(tuned.output, Sigmoids) else (None, tuned.output)
    form = KernelSum(
        machines.kernel, machines.vectors, machines.weights, machines.intercepts, exact, *outputs
    )
    notes = tuned.notes if exact else (*tuned.notes, _low_rank_note(training.exact_rows))
    return Fit(Model(basis, form), tuned.setting, tuned.trials, notes)


def _low_rank_note(exact_rows: int) -> Note:
    text = (
        f"Above {exact_rows:,} training rows, kernel SVMs are a low-rank approximation (Nyström) "
        "with a smoothed loss. Raise --exact-rows for the exact fit, which takes longer."
    )
    return Note("svm_low_rank", text)


def _learner(kernel: str, title: str, **own: Allowed) -> Learner:
    settings = {**SETTINGS, "gamma": Allowed(1e-9, 1e6), "landmarks": Allowed(8, 4_096, whole=True), **own}
    return Learner(f"svm_{kernel}", title, partial(_fit, kernel), settings, cost=4.0)


_COEF0 = Allowed(-1e6, 1e6)
LEARNERS = (
    _learner("rbf", "radial SVM"),
    _learner("poly", "polynomial SVM", degree=Allowed(1, HIGHEST_DEGREE, whole=True), coef0=_COEF0),
    _learner("sigmoid", "sigmoid SVM", coef0=_COEF0),
    _learner("laplace", "Laplacian SVM"),
    _learner("spline", "spline SVM"),
)
