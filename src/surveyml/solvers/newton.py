"""Newton's method for logit likelihoods, which also finds out when there is no maximum.

Where the classes are separated, Newton's steps never shrink: they settle on a direction that makes some
rows' own classes likelier and none less likely. Such a direction is the proof of separation.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv

from surveyml.arrays import Flags, Floats
from surveyml.errors import FitError

_MAX_STEPS = 200
SMALL_STEP = 1e-9
_LEAP = 6
_FLAT = 1e-13


@dataclass(frozen=True)
class Point:
    """A log-likelihood at some parameters."""

    parameters: Floats
    deviance: float
    gradient: Floats
    information: Floats


@dataclass(frozen=True)
class RowSum:
    """A likelihood that adds up weighted rows, and so can be had for some of them or with more columns."""

    matrix: Floats
    outcome: NDArray[Any]
    """Numbers, or classes counted from 0."""
    weights: Floats

    def take(self, rows: slice) -> Self:
        return replace(self, matrix=self.matrix[rows], outcome=self.outcome[rows], weights=self.weights[rows])

    def widened(self, *columns: Floats) -> Self:
        return replace(self, matrix=np.hstack([self.matrix, *columns]))


class Likelihood(Protocol):
    def start(self) -> Floats: ...

    def at(self, parameters: Floats) -> Point: ...

    def index(self, parameters: Floats) -> Floats:
        """The rows' log odds, which are linear in the parameters."""
        ...

    def margins(self, direction: Floats) -> Floats:
        """Rows × comparisons: how far a move raises the log odds of each row's own class against others."""
        ...


@dataclass(frozen=True)
class Separated:
    """No maximum exists: the likelihood rises for ever in this direction."""

    direction: Floats


def maximise(likelihood: Likelihood, start: Floats | None = None) -> Point | Separated:
    point = likelihood.at(likelihood.start() if start is None else start)
    step = np.zeros_like(point.parameters)
    for count in range(_MAX_STEPS):
        try:
            step = newton_step(point)
        except np.linalg.LinAlgError:
            return Separated(step)
        if np.abs(step).max(initial=0) < SMALL_STEP:
            return replace(point, parameters=point.parameters + step)
        if count >= 6:
            if likelihood.margins(point.parameters).min() > 0:
                return Separated(point.parameters)
            margins, flat = likelihood.margins(step), step @ point.gradient < _FLAT
            if margins.max() > 0.5 and (flat or margins.min() > -1e-8 * margins.max()):
                return Separated(step)
            if flat and margins.max() < 1e-6:
                return likelihood.at(point.parameters + step)
        point = descend(likelihood.at, point, bounded(likelihood, point.parameters, step))
    raise FitError("its likelihood did not converge")


def ruled_out(likelihood: Likelihood, direction: Floats) -> Flags:
    """Which margins a separating direction raises, beyond the error with which it was found."""
    margins = likelihood.margins(direction)
    return margins > (0 if margins.min() > 0 else 1e-5 * margins.max())


def newton_step(point: Point) -> Floats:
    if not len(point.gradient):
        return point.gradient
    _, step, failed = dposv(point.information, point.gradient)
    if failed:
        raise np.linalg.LinAlgError("The information is not positive definite.")
    return np.asarray(step)


def bounded(likelihood: Likelihood, parameters: Floats, step: Floats) -> Floats:
    """The step, shortened until no row's log odds leap.

    A small category can be thrown to a probability of exactly 0 or 1 while the other rows' gain hides it.
    """
    if np.abs(step).max() < 1e-3 or (moves := np.abs(likelihood.index(step))).max() <= _LEAP:
        return step
    return np.asarray(step / max((moves / np.maximum(np.abs(likelihood.index(parameters)), _LEAP)).max(), 1))


def descend(at: Callable[[Floats], Point], point: Point, step: Floats) -> Point:
    """Take the step, halved until the deviance does not rise by more than rounding error."""
    for halvings in range(60):
        trial = at(point.parameters + step / 2**halvings)
        if trial.deviance <= point.deviance + 1e-11 * (1 + abs(point.deviance)):
            return trial
    raise FitError("its likelihood did not converge")
