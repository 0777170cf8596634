"""The kernel SVM for many rows: Nyström features, and Newton's method on a slightly rounded loss.

The kernel at some landmark rows, whitened, gives features whose dot products approximate the kernel. With
the loss's corners rounded, only rows on a corner enter the Hessian, and only those that come or go change it.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from surveyml.arrays import Floats
from surveyml.runtime import workers
from surveyml.solvers.svm.kernels import Kernel, check_range
from surveyml.solvers.svm.problem import Problem, Solution, Start, resolution

LANDMARKS = 512
ROUNDING = 0.25
"""The width of a rounded corner, as a share of the margin or of the outcome's standard deviation."""
_BLOCK_ROWS = 1024
_MAX_STEPS = 100


class LowRank:
    def __init__(self, kernel: Kernel, points: Floats, memory: float, seed: int) -> None:
        """Blocks of features are stored as far as `memory` bytes go, and the rest computed at each pass."""
        self.kernel, self.points = kernel, points
        kernel.diagonal(points)  # refuses a kernel that overflows
        drawn = points[np.random.default_rng(seed).permutation(len(points))[: 8 * LANDMARKS]]
        self.landmarks = drawn[np.sort(np.unique(drawn, axis=0, return_index=True)[1])[:LANDMARKS]]
        between = kernel.matrix(self.landmarks, self.landmarks).astype(float)
        check_range(between)
        values, vectors = np.linalg.eigh(between)
        kept = values > max(1e-8 * values[-1], 1e-12)
        self.whitening = (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
        stored = min(int(memory / (4 * LANDMARKS * _BLOCK_ROWS)) * _BLOCK_ROWS, len(points))
        self._stored = np.empty((stored, kept.sum()), dtype=np.float32)
        workers.threaded(self._store, range(0, stored, _BLOCK_ROWS))

    @staticmethod
    def size(rows: int) -> int:
        return 4 * LANDMARKS * (rows + _BLOCK_ROWS)

    def solve(self, problem: Problem, start: Start | None, tolerance: float) -> Solution:
        rank, rows = self.whitening.shape[1], len(self.points)
        if (constant := problem.constant) is not None:
            return Solution.flat(constant, rank, rows)
        loss = _RoundedLoss(problem)
        last = start.solution if start else Solution.flat(problem.centre, rank, rows)
        estimate, decisions = np.append(last.coefficients, last.intercept), last.decisions
        # The intercept has no ridge, and needs some curvature while no row is on a corner.
        hessian, curvatures = np.diag(np.append(np.ones(rank), loss.typical_cost)), np.zeros(rows)
        for _ in range(_MAX_STEPS):
            now = loss.curvatures(decisions)
            descent = self._accumulate(loss.pulls(decisions), now - curvatures, hessian)
            descent[:-1] -= estimate[:-1]
            curvatures[:] = now
            step = _newton_step(hessian, descent)
            narrow = step[:-1].astype(np.float32)
            change = np.concatenate([block @ narrow for _, block in self._blocks()]) + step[-1]
            length = loss.best_length(decisions, change, estimate[:-1], step[:-1])
            estimate, decisions = estimate + length * step, decisions + length * change
            if converged := bool(np.sqrt(np.mean(change**2)) < tolerance * resolution(decisions, loss.unit)):
                break
        return Solution(estimate[:-1], float(estimate[-1]), decisions, converged)

    def expansion(self, coefficients: Floats) -> tuple[Floats, Floats]:
        return self.landmarks, self.whitening @ coefficients

    def _features(self, start: int) -> Floats:
        values = self.kernel.matrix(self.points[start : start + _BLOCK_ROWS], self.landmarks)
        return np.asarray(values @ self.whitening)

    def _store(self, start: int) -> None:
        self._stored[start : start + _BLOCK_ROWS] = self._features(start)

    def _blocks(self) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, len(self.points), _BLOCK_ROWS):
            workers.check()
            rows = slice(start, start + _BLOCK_ROWS)
            yield rows, self._stored[rows] if start < len(self._stored) else self._features(start)

    def _accumulate(self, pulls: Floats, changes: Floats, hessian: Floats) -> Floats:
        """The features' totals under `pulls`. The same pass adds the changes of curvature to `hessian`."""
        totals, narrow = np.zeros(len(hessian) - 1), pulls.astype(np.float32)
        waiting: dict[int, list[Floats]] = {1: [], -1: []}
        for rows, block in self._blocks():
            totals += narrow[rows] @ block
            for sign, parts in waiting.items():
                changed = np.flatnonzero(sign * changes[rows] > 0)
                roots = np.sqrt(sign * changes[rows][changed, None])
                parts.append(np.hstack([block[changed] * roots, roots]))
                if sum(map(len, parts)) > _BLOCK_ROWS or rows.stop >= len(pulls):
                    scaled = np.concatenate(parts)
                    hessian += sign * (scaled.T @ scaled)
                    parts.clear()
        return np.append(totals, pulls.sum())


def _newton_step(hessian: Floats, descent: Floats) -> Floats:
    guarded = hessian.copy()
    guarded.flat[:: len(hessian) + 1] += 1e-12 * hessian.diagonal().max()
    factor = cho_factor(guarded.T, lower=True, overwrite_a=True, check_finite=False)
    return np.asarray(cho_solve(factor, descent, check_finite=False))


class _RoundedLoss:
    """A problem's loss, with a parabola in place of each corner."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.unit = problem, problem.unit
        self.width = ROUNDING * self.unit
        self.typical_cost = float(np.mean(problem.upper - problem.lower)) / self.unit

    def _ramps(self, decisions: Floats) -> tuple[Floats, Floats]:
        """How far each row has come round the upper and the lower corner: 0 before it, 1 past it."""
        scaled = (self.problem.targets - decisions) / self.width
        offset = 0.5 - self.problem.epsilon / self.width
        return np.clip(offset + scaled, 0, 1), np.clip(offset - scaled, 0, 1)

    def pulls(self, decisions: Floats) -> Floats:
        high, low = self._ramps(decisions)
        return self.problem.upper * high + self.problem.lower * low

    def curvatures(self, decisions: Floats) -> Floats:
        high, low = ((ramp > 0) & (ramp < 1) for ramp in self._ramps(decisions))
        return np.asarray((self.problem.upper * high - self.problem.lower * low) / self.width)

    def best_length(self, decisions: Floats, change: Floats, slopes: Floats, step: Floats) -> float:
        """Near the lowest point along a step, by false position on the objective's rising derivative."""

        def derivative(length: float) -> float:
            return float((slopes + length * step) @ step - self.pulls(decisions + length * change) @ change)

        low, high, at_low, at_high = 0.0, 1.0, derivative(0.0), derivative(1.0)
        enough, length, at = -0.05 * at_low, 1.0, at_high
        if at_low >= 0:
            return 0.0
        for _ in range(30):
            if abs(at) <= enough or at_high <= 0:
                break
            length = low + (high - low) * min(max(at_low / (at_low - at_high), 0.1), 0.9)
            if (at := derivative(length)) < 0:
                low, at_low = length, at
            else:
                high, at_high = length, at
        return length
