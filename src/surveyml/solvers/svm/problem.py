"""The one problem that classification, ε-regression and quantile regression all are.

With residual r = target − f(x), a row costs `upper`·(r − ε) above the tube and `lower`·(r + ε) below it.
In the dual its coefficient lies between `lower` and `upper`, and the coefficients sum to zero. So a weight
scales a row's box, and a held-out row is one whose box is zero.
"""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from surveyml.arrays import Floats


@dataclass(frozen=True)
class Problem:
    targets: Floats
    lower: Floats
    upper: Floats
    epsilon: float = 0.0

    @classmethod
    def classification(cls, signs: Floats, costs: Floats) -> Self:
        """The hinge loss. A sign of 0 leaves its row out."""
        return cls(signs, np.where(signs < 0, -costs, 0.0), np.where(signs > 0, costs, 0.0))

    @classmethod
    def regression(cls, outcome: Floats, costs: Floats, epsilon: float) -> Self:
        return cls(outcome, -costs, costs, epsilon)

    @classmethod
    def quantile(cls, outcome: Floats, weights: Floats, quantile: float) -> Self:
        return cls(outcome, (quantile - 1) * weights, quantile * weights)

    def loss(self, decisions: Floats | float) -> float:
        residuals = self.targets - decisions
        above, below = np.maximum(residuals - self.epsilon, 0), np.minimum(residuals + self.epsilon, 0)
        return float(self.upper @ above + self.lower @ below)

    @property
    def centre(self) -> float:
        widths = self.upper - self.lower
        return float(widths @ self.targets / widths.sum())

    @property
    def unit(self) -> float:
        """The scale of the residuals, which tolerances are shares of: the margin, or the outcome's SD."""
        if not self.lower @ self.upper:
            return 1.0
        widths, centred = self.upper - self.lower, self.targets - self.centre
        return float(widths @ (centred * centred) / widths.sum()) ** 0.5 or 1.0

    @property
    def constant(self) -> float | None:
        """The decision value where a side has no rows, so that there is nothing to separate."""
        above, below = bool(self.upper.any()), bool(self.lower.any())
        return None if above and below else float(above) - float(below)


@dataclass(frozen=True)
class Solution:
    coefficients: Floats
    """One per row for an exact kernel, else one per feature."""
    intercept: float
    decisions: Floats
    """f(x) for every row, held out or not."""
    converged: bool = True
    curvature: tuple[Floats, Floats] | None = None
    """Of a low-rank fit, for the next cost to start from: the Hessian, and each row's part in it."""

    @classmethod
    def flat(cls, value: float, coefficients: int, rows: int, converged: bool = True) -> Self:
        """The same decision value for every row."""
        return cls(np.zeros(coefficients), value, np.full(rows, value), converged)


@dataclass(frozen=True)
class Start:
    """The solution of the same problem at another cost, and how many times larger the new cost is."""

    solution: Solution
    growth: float


class Space(Protocol):
    """The training rows as one kernel sees them. It serves every cost, fold and class, on any thread."""

    def solve(self, problem: Problem, start: Start | None, tolerance: float) -> Solution: ...

    def expansion(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """Solutions' coefficients (one column each) as points, and the weights of the kernel at them."""
        ...


def resolution(decisions: Floats, unit: float) -> float:
    """What a tolerance is a share of. Calibration magnifies decision values that barely vary, as they do at a
    small cost or with a rare class, so those are solved more finely."""
    centred = decisions - decisions.sum() / len(decisions)
    spread = float(centred @ centred / len(decisions)) ** 0.5
    return min(max(3 * spread, 0.01 * unit), unit)
