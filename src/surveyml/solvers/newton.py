"""Newton's method for any likelihood, which also finds out when there is no maximum.

Where the classes are separated, Newton's steps never shrink: they settle on a direction that makes some
rows' own outcomes likelier and none less likely. Such a direction is the proof of separation.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv

from surveyml.arrays import Flags, Floats
from surveyml.errors import FitError

SMALL_STEP = 1e-9
_MAX_STEPS = 200
_MAX_INDEX_CHANGE = 6
_FLAT = 1e-13


@dataclass(frozen=True)
class Evaluation:
    """A log-likelihood at some parameters: minus twice its value, its gradient, and minus its Hessian."""

    parameters: Floats
    deviance: float
    gradient: Floats
    information: Floats


class Likelihood(Protocol):
    def start(self) -> Floats: ...

    def at(self, parameters: Floats) -> Evaluation: ...

    def index(self, parameters: Floats) -> Floats:
        """The rows' linear predictors."""
        ...

    def margins(self, direction: Floats) -> Floats:
        """Rows × comparisons: how far a move raises the log odds of each row's own outcome against others."""
        ...


@dataclass(frozen=True)
class RowSum(ABC):
    """A likelihood that adds up weighted rows, and so can be had for some of them or with more columns."""

    matrix: Floats
    outcome: NDArray[Any]
    """Numbers, or classes counted from 0."""
    weights: Floats

    @abstractmethod
    def at(self, parameters: Floats) -> Evaluation: ...

    @abstractmethod
    def scores(self, parameters: Floats) -> Floats:
        """Rows × parameters: each row's weighted share of the gradient."""

    def start(self) -> Floats:
        return np.zeros(self.matrix.shape[1])

    def index(self, parameters: Floats) -> Floats:
        return self.matrix @ parameters

    def margins(self, direction: Floats) -> Floats:
        """As in `Likelihood`. By default any move makes a row less likely in the end."""
        return -np.abs(self.index(direction))[:, None]

    def gradients(self, parameters: Floats, factors: Floats | float = 1.0) -> Floats:
        """The gradient at each row of `parameters`, with the weights times `factors` (models × rows)."""
        each = np.broadcast_to(factors, (len(parameters), len(self.weights)))
        return np.array([factor @ self.scores(own) for own, factor in zip(parameters, each, strict=True)])

    def take(self, rows: slice) -> Self:
        return replace(self, matrix=self.matrix[rows], outcome=self.outcome[rows], weights=self.weights[rows])

    def widened(self, *columns: Floats) -> Self:
        return replace(self, matrix=np.hstack([self.matrix, *columns]))


@dataclass(frozen=True)
class Separated:
    """No maximum exists: the likelihood rises for ever in this direction."""

    direction: Floats


def maximise(
    likelihood: Likelihood, start: Floats | None = None, small_step: float = SMALL_STEP
) -> Evaluation | Separated:
    """The maximum, or the proof that there is none.

    The parameters are off by about the square of `small_step`, and the information by about `small_step`.
    """
    first = likelihood.at(likelihood.start() if start is None else start)
    steps = _newton_steps(likelihood.at, first, partial(bounded, likelihood))
    step = np.zeros_like(first.parameters)
    try:
        for count, (point, step) in enumerate(islice(steps, _MAX_STEPS)):
            if np.abs(step).max(initial=0) < small_step:
                return replace(point, parameters=point.parameters + step)
            if count < 6:
                continue
            if likelihood.margins(point.parameters).min() > 0:
                return Separated(point.parameters)
            margins, flat = likelihood.margins(step), step @ point.gradient < _FLAT
            if margins.max() > 0.5 and (flat or margins.min() > -1e-8 * margins.max()):
                return Separated(step)
            if flat and margins.max() < 1e-6:
                return likelihood.at(point.parameters + step)
    except np.linalg.LinAlgError:
        return Separated(step)
    raise FitError("its likelihood did not converge")


def climb(
    at: Callable[[Floats], Evaluation],
    start: Evaluation,
    close_enough: float,
    ridge: float = 0,
    max_steps: int = 50,
) -> Evaluation:
    """Near the maximum of any concave function: the last step is the first to gain under `close_enough`.

    The gain is in deviance. That step is taken on trust, so the gradient and information are from before it.
    `ridge` carries the steps through collinear columns and separated classes.
    """
    for point, step in islice(_newton_steps(at, start, ridge=ridge), max_steps):
        if (gain := float(step @ point.gradient)) < close_enough:
            return replace(point, parameters=point.parameters + step, deviance=point.deviance - gain)
    return point


def _newton_steps(
    at: Callable[[Floats], Evaluation],
    point: Evaluation,
    shorten: Callable[[Floats, Floats], Floats] = lambda _, step: step,
    ridge: float = 0,
) -> Iterator[tuple[Evaluation, Floats]]:
    """Each point on the way up, with the full step from it. The caller decides when to stop."""
    while True:
        step = newton_step(replace(point, information=ridged(point.information, ridge)) if ridge else point)
        yield point, step
        point = descend(at, point, shorten(point.parameters, step))


def ridged(information: Floats, ridge: float) -> Floats:
    """With `ridge` times the median of the diagonal added to the diagonal."""
    return np.asarray(information + ridge * np.median(np.diag(information)) * np.eye(len(information)))


def ruled_out(likelihood: Likelihood, direction: Floats) -> Flags:
    """Which margins a separating direction raises, beyond the error with which it was found."""
    margins = likelihood.margins(direction)
    return margins > (0 if margins.min() > 0 else 1e-5 * margins.max())


def newton_step(point: Evaluation) -> Floats:
    if not len(point.gradient):
        return point.gradient
    _, step, failed = dposv(point.information, point.gradient)
    if failed:
        raise np.linalg.LinAlgError("The information is not positive definite.")
    return np.asarray(step)


def bounded(likelihood: Likelihood, parameters: Floats, step: Floats) -> Floats:
    """The step, shortened until no row's linear predictor leaps.

    A small category can be thrown to a probability of exactly 0 or 1 while the other rows' gain hides it.
    """
    if np.abs(step).max() < 1e-3 or (moves := np.abs(likelihood.index(step))).max() <= _MAX_INDEX_CHANGE:
        return step
    allowed = np.maximum(np.abs(likelihood.index(parameters)), _MAX_INDEX_CHANGE)
    return np.asarray(step / max((moves / allowed).max(), 1))


def descend(at: Callable[[Floats], Evaluation], point: Evaluation, step: Floats) -> Evaluation:
    """Take the step, halved until the deviance does not rise by more than rounding error."""
    for halvings in range(60):
        trial = at(point.parameters + step / 2**halvings)
        if trial.deviance <= point.deviance + 1e-11 * (1 + abs(point.deviance)):
            return trial
    raise FitError("its likelihood did not converge")
