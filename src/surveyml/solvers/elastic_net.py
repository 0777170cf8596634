"""The elastic net for linear, logistic, multinomial and Poisson models, by proximal Newton steps.

It minimises the weighted mean loss + penalty × (mix × Σ|b| + (1 − mix) × Σb² / 2). Each step solves a
quadratic model by coordinate descent on the Hessian, which never touches the rows. The Hessian is kept
from step to step and from penalty to penalty, and computed again only once it has foretold a step badly.
"""

from functools import cached_property

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.runtime import workers
from surveyml.solvers.compiled import kernel
from surveyml.solvers.links import Link, fitting_loss, null_scores, predictions
from surveyml.solvers.matrices import row_products

_BLOCK_CELLS = 2**16
_MAX_STEPS = 100
_MAX_SWEEPS = 2_000


class ElasticNet:
    """A fit that moves from one penalty to the next. A row with no weight is predicted but not fitted."""

    def __init__(self, matrix: Floats, targets: Floats, weights: Floats, link: Link) -> None:
        self.matrix, self.targets, self.shares, self.link = matrix, targets, weights / weights.sum(), link
        self.coefficients = np.zeros((targets.shape[1], matrix.shape[1] + 1))
        """Outputs × columns, with the intercepts last."""
        self.coefficients[:, -1] = null_scores(targets, weights, link)
        self._penalised = np.tile(np.append(np.ones(matrix.shape[1]), 0), targets.shape[1])
        self._measure()
        self.null_loss = max(self.loss, 1e-3)

    def largest_penalty(self) -> float:
        """Before any fit: the lasso penalty from which every slope is zero."""
        return float(np.abs(self.descent[:, :-1]).max(initial=0))

    def solve(self, penalty: float, mix: float, tolerance: float = 1e-13) -> None:
        """Step until the objective would fall by less than `tolerance` of the loss without predictors."""
        enough, last = tolerance * self.null_loss, np.inf

        def objective() -> float:
            slopes = self.coefficients[:, :-1].ravel()
            return float(self.loss + penalty * (mix * np.abs(slopes).sum() + (1 - mix) * slopes @ slopes / 2))

        for _ in range(_MAX_STEPS):
            start, before, descent = self.coefficients, objective(), self.descent
            step = (
                self.quadratic_minimum(penalty, mix, start, min(tolerance, last / self.null_loss / 100))
                - start
            )
            promised = float(step.ravel() @ self.hessian @ step.ravel()) / 2
            for halvings in range(30):
                self.coefficients = start + step / 2**halvings
                self._measure()
                if objective() <= before + enough:
                    break
            surprise = abs(float(np.vdot(step, descent - self.descent)) / 2 - promised)
            if self.link != "identity" and (
                surprise > promised / 10 + enough / 1000 or promised > last / 20 > enough
            ):
                del self.hessian
            if promised < enough:
                return
            last = promised

    def quadratic_minimum(self, penalty: float, mix: float, start: Floats, tolerance: float) -> Floats:
        """The coefficients that one Newton step would reach, without a pass over the rows.

        For a penalty that is near the present one, this is all but the fit. The search begins at `start`.
        """
        goal, enough = start.copy(), min(tolerance, 1e-5) * self.null_loss / 100
        quadratic = self.coefficients.ravel(), self.descent.ravel(), self.hessian
        penalties = self._penalised, float(penalty * mix), float(penalty * (1 - mix))
        _descend(*quadratic, *penalties, goal.ravel(), enough, workers.stop_flag())
        return goal

    def _measure(self) -> None:
        workers.check()
        scores = self.matrix @ self.coefficients[:, :-1].T + self.coefficients[:, -1]
        self.predicted = predictions(scores, self.link)
        self.loss = fitting_loss(scores, self.targets, self.shares, self.link)
        residuals = self.shares[:, None] * (self.targets - self.predicted)
        self.descent = np.concatenate([residuals.T @ self.matrix, residuals.sum(axis=0)[:, None]], axis=1)

    @cached_property
    def hessian(self) -> Floats:
        outputs, width = self.coefficients.shape
        hessian = np.zeros((outputs * width, outputs * width))
        fitted, step = np.flatnonzero(self.shares), max(_BLOCK_CELLS // len(hessian), 512)
        for start in range(0, len(fitted), step):
            workers.check()
            rows = fitted[start : start + step]
            p = self.predicted[rows]
            variance = p * (1 - p) if self.link == "logit" else p if self.link == "log" else 1
            block = np.empty((len(rows), width))
            block[:, -1:] = np.sqrt(self.shares[rows, None] * variance)
            np.multiply(self.matrix[rows], block[:, -1:], out=block[:, :-1])
            if self.link == "softmax":
                stacked = row_products(p, block)
                hessian -= stacked.T @ stacked
                for own in (slice(k * width, (k + 1) * width) for k in range(outputs)):
                    hessian[own, own] += stacked[:, own].T @ block
            else:
                hessian += block.T @ block
        hessian.flat[:: len(hessian) + 1] += 1e-12
        return hessian


@kernel
def _descend(
    centre: Floats, slope: Floats, hessian: Floats, penalised: Floats, l1: float, l2: float, point: Floats,
    enough: float, stop: Ints,
) -> None:  # fmt: skip
    """Move `point` to the minimum of a penalised quadratic, which falls by `slope` at `centre`."""
    descent = slope.copy()
    for j in range(len(point)):
        for other in range(len(point)):
            descent[j] -= hessian[j, other] * (point[other] - centre[other])
    for _ in range(_MAX_SWEEPS):
        progress = 0.0
        for j in range(len(point)):
            lasso, curvature = l1 * penalised[j], hessian[j, j] + l2 * penalised[j]
            pull = descent[j] + hessian[j, j] * point[j]
            new = (pull - min(max(pull, -lasso), lasso)) / curvature if abs(pull) > lasso else 0.0
            change = new - point[j]
            if change != 0:
                point[j] = new
                progress += curvature * change**2
                for other in range(len(point)):
                    descent[other] -= change * hessian[j, other]
        if progress < enough or stop[0]:
            return
