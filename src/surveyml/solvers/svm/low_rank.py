"""The kernel SVM for many rows: Nyström features, and Newton's method on a loss with rounded corners.

The kernel at some landmarks, whitened, gives features whose dot products approximate the kernel. Only rows on
a corner enter the Hessian, and only those that come or go change it, from step to step and from cost to cost.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg.lapack import dposv

from surveyml.arrays import Floats
from surveyml.runtime import workers
from surveyml.solvers.compiled import kernel as compiled
from surveyml.solvers.matrices import group_sums
from surveyml.solvers.svm.kernels import Kernel, check_range
from surveyml.solvers.svm.problem import Problem, Solution, Start, resolution

_BLOCK_ROWS = 2048
_MAX_STEPS = 100
_MAX_HESSIAN_ROWS = 50_000
"""The Hessian only steers the steps, so in a very large sample a random part of the rows is enough for it."""


@dataclass(frozen=True)
class Approximation:
    landmarks: int = 512
    rounding: float = 0.25
    """The width of a rounded corner, in margins or in standard deviations of the outcome."""
    seed: int = 0

    def size(self, rows: int) -> int:
        """The bytes of the stored features."""
        return 4 * (self.landmarks + 1) * (rows + _BLOCK_ROWS)


class LowRank:
    def __init__(self, kernel: Kernel, points: Floats, memory: float, approximation: Approximation) -> None:
        """Blocks of features are stored as far as `memory` bytes go, and the rest computed at each pass."""
        self.kernel, self.points, self.rounding = kernel, points, approximation.rounding
        kernel.diagonal(points)  # refuses a kernel that overflows
        order = np.random.default_rng(approximation.seed).permutation(len(points))
        self.landmarks = _centres(points[order[: 8 * approximation.landmarks]], approximation.landmarks)
        between = kernel.matrix(self.landmarks, self.landmarks).astype(float)
        check_range(between)
        values, vectors = np.linalg.eigh(between)
        kept = values > max(1e-8 * values[-1], 1e-12)
        self.whitening = np.zeros((len(values), kept.sum() + 1), dtype=np.float32)
        """Landmarks × features. The last feature is the constant."""
        self.whitening[:, :-1] = vectors[:, kept] / np.sqrt(values[kept])
        self._hessian_weights = (order < _MAX_HESSIAN_ROWS) * max(len(points) / _MAX_HESSIAN_ROWS, 1.0)
        stored = min(int(memory / approximation.size(0)) * _BLOCK_ROWS, len(points))
        self._stored = np.empty((stored, self.whitening.shape[1]), dtype=np.float32)
        starts = range(0, stored, _BLOCK_ROWS)
        workers.threaded(lambda at: self._features(at, self._stored[at : at + _BLOCK_ROWS]), starts)

    def solve(self, problem: Problem, start: Start | None, tolerance: float) -> Solution:
        width, rows, unit = self.whitening.shape[1], len(self.points), problem.unit
        if (constant := problem.constant) is not None:
            return Solution.flat(constant, width - 1, rows)
        last = start.solution if start else Solution.flat(problem.centre, width - 1, rows)
        estimate, decisions = np.append(last.coefficients, last.intercept), last.decisions
        curvature = last.curvature or (np.zeros((width, width), dtype=np.float32), np.zeros(rows))
        hessian, counted = (each * (float(start.growth) if start else 1.0) for each in curvature)
        # The intercept has no ridge, and needs some curvature while no row is on a corner.
        ridge = np.append(np.ones(width - 1), np.mean(problem.upper - problem.lower) / unit)
        loss, converged = _RoundedLoss(problem, self.rounding * unit, decisions), False
        tolerance *= max(3 * self.rounding, 1)  # The wider the corners, the less error a step leaves.
        for _ in range(_MAX_STEPS):
            descent = self._accumulate(loss.pulls, loss.curvatures * self._hessian_weights, counted, hessian)
            descent[:-1] -= estimate[:-1]
            _, step, failed = dposv(hessian + np.diag(ridge + 1e-6 * hessian.diagonal()), descent)
            if failed:  # The rounding errors of rows that have left outweigh the rest, so count afresh.
                hessian[:], counted[:] = 0, 0
                continue
            narrow = step.astype(np.float32)
            change = np.concatenate([block @ narrow for _, block in self._blocks()], dtype=float)
            length = loss.best_length(decisions, change, estimate[:-1], step[:-1])
            estimate, decisions = estimate + length * step, decisions + length * change
            if converged := bool(np.sqrt(change @ change / rows) < tolerance * resolution(decisions, unit)):
                break
        return Solution(estimate[:-1], float(estimate[-1]), decisions, converged, (hessian, counted))

    def expansion(self, coefficients: Floats) -> tuple[Floats, Floats]:
        return self.landmarks, self.whitening[:, :-1] @ coefficients

    def _features(self, start: int, out: Floats | None = None) -> Floats:
        values = self.kernel.matrix(self.landmarks, self.points[start : start + _BLOCK_ROWS])
        features: Floats = np.matmul(values.T, self.whitening, out=out)
        features[:, -1] = 1
        return features

    def _blocks(self) -> Iterator[tuple[slice, Floats]]:
        workers.check()
        for start in range(0, len(self.points), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            yield rows, self._stored[rows] if start < len(self._stored) else self._features(start)

    def _accumulate(self, pulls: Floats, curvatures: Floats, counted: Floats, hessian: Floats) -> Floats:
        """The features' totals under `pulls`.

        The same pass brings `hessian`, and the rows' curvatures that it has `counted`, up to date.
        """
        totals, narrow = np.zeros(len(hessian)), pulls.astype(np.float32)
        changes = (curvatures - counted).astype(np.float32)
        changes[np.abs(changes) <= 1e-9 * counted] = 0
        counted[:] = curvatures
        for rows, block in self._blocks():
            totals += narrow[rows] @ block
            for sign, update in ((1, np.add), (-1, np.subtract)):
                if len(changed := (sign * changes[rows] > 0).nonzero()[0]):
                    scaled = block.take(changed, axis=0)
                    scaled *= np.sqrt(sign * changes[rows].take(changed))[:, None]
                    update(hessian, scaled.T @ scaled, out=hessian)
        return totals


def _centres(points: Floats, count: int) -> Floats:
    """Up to `count` distinct points, each moved to the mean of those nearest to it: a step of k-means."""
    firsts = np.unique(points @ np.cos(np.arange(points.shape[1])), return_index=True)[1]
    centres = points[np.sort(firsts)[:count]]
    nearest = (np.square(centres).sum(axis=1) / 2 - points @ centres.T).argmin(axis=1)
    sizes = np.bincount(nearest, minlength=len(centres))
    return group_sums(nearest, points, len(centres))[sizes > 0] / sizes[sizes > 0, None]


class _RoundedLoss:
    """A problem's loss with a parabola in place of each corner, and its derivatives at the latest point."""

    def __init__(self, problem: Problem, width: float, decisions: Floats) -> None:
        self.pulls, self.curvatures = np.empty((2, len(decisions)))
        targets, lower, upper = map(np.ascontiguousarray, (problem.targets, problem.lower, problem.upper))
        self._move = partial(
            _derivatives, targets, lower, upper, float(problem.epsilon), width, self.pulls, self.curvatures
        )
        self._move(decisions)

    def best_length(self, decisions: Floats, change: Floats, slopes: Floats, step: Floats) -> float:
        """Move to near the lowest point along a step, by false position on the objective's derivative."""

        def derivative(length: float) -> float:
            self._move(decisions + length * change)
            return float((slopes + length * step) @ step - self.pulls @ change)

        if (at_low := float(slopes @ step - self.pulls @ change)) >= 0:
            return 0.0
        low, high, at_high = 0.0, 1.0, derivative(1.0)
        enough, length, at = -0.1 * at_low, 1.0, at_high
        for _ in range(30):
            if abs(at) <= enough or at_high <= 0:
                break
            length = low + (high - low) * min(max(at_low / (at_low - at_high), 0.1), 0.9)
            if (at := derivative(length)) < 0:
                low, at_low = length, at
            else:
                high, at_high = length, at
        return length


@compiled
def _derivatives(
    targets: Floats, lower: Floats, upper: Floats, epsilon: float, width: float, pulls: Floats,
    curvatures: Floats, decisions: Floats,
) -> None:  # fmt: skip
    """Write minus the first derivative of each row's loss, and the second."""
    for i in range(len(targets)):
        # How far the row has come round the upper and the lower corner: 0 before it, 1 past it.
        high = 0.5 + (targets[i] - decisions[i] - epsilon) / width
        low = 0.5 - (targets[i] - decisions[i] + epsilon) / width
        pulls[i] = upper[i] * min(max(high, 0.0), 1.0) + lower[i] * min(max(low, 0.0), 1.0)
        curvatures[i] = (upper[i] * (abs(high - 0.5) < 0.5) - lower[i] * (abs(low - 0.5) < 0.5)) / width
