"""The elastic net for linear, logistic and multinomial models, by proximal Newton steps.

It minimises the weighted mean loss + penalty × (mix × Σ|b| + (1 − mix) × Σb² / 2). Each step solves a
quadratic model by coordinate descent on the Hessian, which never touches the rows. The Hessian is kept
from step to step and from penalty to penalty, and computed again only when the steps stop shrinking fast.
"""

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.runtime import workers
from surveyml.solvers.compiled import kernel
from surveyml.solvers.links import Link, fitting_loss, null_scores, predictions
from surveyml.solvers.matrices import row_products

_BLOCK_CELLS = 2**20
_MAX_STEPS = 100
_MAX_SWEEPS = 2_000


class ElasticNet:
    """A fit that moves from one penalty to the next. A row with no weight is predicted but not fitted."""

    def __init__(self, matrix: Floats, targets: Floats, weights: Floats, link: Link) -> None:
        self.matrix, self.targets, self.shares, self.link = matrix, targets, weights / weights.sum(), link
        self.coefficients = np.zeros((targets.shape[1], matrix.shape[1] + 1))
        """Outputs × columns, with the intercepts last."""
        self.coefficients[:, -1] = null_scores(targets, weights, link)
        self.hessian: Floats | None = None
        self._measure()
        self.null_loss = self.loss

    def largest_penalty(self) -> float:
        """Before any fit: the lasso penalty from which every slope is zero."""
        return float(np.abs(self.descent[:, :-1]).max(initial=0))

    def solve(self, penalty: float, mix: float, tolerance: float = 1e-13) -> None:
        """Step until the objective would fall by less than `tolerance` of the loss without predictors."""
        penalised = np.ones_like(self.coefficients)
        penalised[:, -1] = 0
        lasso, ridge = penalty * mix * penalised.ravel(), penalty * (1 - mix) * penalised.ravel()
        enough, last = tolerance * max(self.null_loss, 1e-3), np.inf

        def objective() -> float:
            slopes = self.coefficients.ravel()
            return float(self.loss + lasso @ np.abs(slopes) + ridge @ np.square(slopes) / 2)

        for _ in range(_MAX_STEPS):
            if self.hessian is None:
                self.hessian = self._hessian()
            start, before = self.coefficients, objective()
            goal, descent = start.flatten(), self.descent.flatten()
            _descend(self.hessian, descent, goal, lasso, ridge, enough / 100, workers.stop_flag())
            step = goal.reshape(start.shape) - start
            promised = float(step.ravel() @ (self.descent.ravel() - descent)) / 2
            for halvings in range(30):
                self.coefficients = start + step / 2**halvings
                self._measure()
                if objective() <= before + enough:
                    break
            if promised < enough or self.link == "identity":
                return
            if halvings or promised > last / 20:
                self.hessian = None
            last = promised

    def _measure(self) -> None:
        workers.check()
        scores = self.matrix @ self.coefficients[:, :-1].T + self.coefficients[:, -1]
        self.predicted = predictions(scores, self.link)
        self.loss = fitting_loss(scores, self.targets, self.shares, self.link)
        residuals = self.shares[:, None] * (self.targets - self.predicted)
        self.descent = np.column_stack([residuals.T @ self.matrix, residuals.sum(axis=0)])

    def _hessian(self) -> Floats:
        outputs, width = self.coefficients.shape
        hessian = np.zeros((outputs * width, outputs * width))
        fitted, step = np.flatnonzero(self.shares), max(_BLOCK_CELLS // len(hessian), 1)
        for start in range(0, len(fitted), step):
            workers.check()
            rows = fitted[start : start + step]
            block = np.column_stack([self.matrix[rows], np.ones(len(rows))])
            block *= np.sqrt(self.shares[rows, None])
            p = self.predicted[rows]
            if self.link == "softmax":
                stacked = row_products(p, block)
                hessian -= stacked.T @ stacked
                for own in (slice(k * width, (k + 1) * width) for k in range(outputs)):
                    hessian[own, own] += stacked[:, own].T @ block
            else:
                block *= np.sqrt(p * (1 - p)) if self.link == "logit" else 1
                hessian += block.T @ block
        hessian.flat[:: len(hessian) + 1] += 1e-12
        return hessian


@kernel
def _descend(
    hessian: Floats, descent: Floats, point: Floats, lasso: Floats, ridge: Floats, enough: float, stop: Ints
) -> None:
    """Move `point` to the penalised quadratic's minimum, keeping `descent` its negative smooth gradient."""
    for _ in range(_MAX_SWEEPS):
        progress = 0.0
        for j in range(len(point)):
            pull = descent[j] + hessian[j, j] * point[j]
            shrunk = pull - min(max(pull, -lasso[j]), lasso[j])
            new = shrunk / (hessian[j, j] + ridge[j]) if abs(pull) > lasso[j] else 0.0
            change = new - point[j]
            if change != 0:
                point[j] = new
                progress += (hessian[j, j] + ridge[j]) * change**2
                for other in range(len(point)):
                    descent[other] -= change * hessian[j, other]
        if progress < enough or stop[0]:
            return
