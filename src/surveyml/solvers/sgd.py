"""Minibatch gradient descent for a linear model or a network with one hidden layer of rectifiers.

It minimises the weighted mean loss + decay × Σw² / 2. The learning rate falls in a straight line to zero,
so that the last steps settle instead of wandering.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.runtime import workers
from surveyml.solvers.compiled import kernel
from surveyml.solvers.links import Link, null_scores

UPDATES = ("plain", "momentum", "adagrad", "rmsprop", "adam")

_PLAIN, _MOMENTUM, _ADAGRAD, _RMSPROP, _ADAM = range(len(UPDATES))
_LINKS: tuple[str, ...] = get_args(Link)
_LOGIT, _SOFTMAX, _LOG = (_LINKS.index(name) for name in ("logit", "softmax", "log"))
_GUARD = 1e-8


@dataclass(frozen=True)
class Schedule:
    update: str
    rate: float
    epochs: int
    batch: int
    decay: float = 0.0
    hidden: int = 0
    """Hidden units; none for a linear model."""


@dataclass(frozen=True)
class Layers:
    """Inputs × outputs, with the intercepts in the last row. A linear model's `hidden` has no columns."""

    hidden: Floats
    output: Floats

    def scores(self, matrix: Floats) -> Floats:
        inputs = activations(matrix, self.hidden) if self.hidden.size else matrix
        return np.asarray(inputs @ self.output[:-1] + self.output[-1])


def activations(matrix: Floats, hidden: Floats) -> Floats:
    return np.asarray(np.maximum(matrix @ hidden[:-1] + hidden[-1], 0))


def descend(
    matrix: Floats, targets: Floats, weights: Floats, link: Link, rows: Ints, schedule: Schedule, seed: int
) -> Iterator[Layers]:
    """The layers fitted to some `rows`, at the start and after each epoch. A diverged fit holds NaN."""
    random, columns = np.random.default_rng(seed), matrix.shape[1]
    hidden = random.normal(size=(columns + 1, schedule.hidden)) / np.sqrt(columns + 1)
    output = np.zeros(((schedule.hidden or columns) + 1, targets.shape[1]))
    if schedule.hidden:
        output += random.normal(size=output.shape) * 0.1 / np.sqrt(schedule.hidden)
    output[-1] = null_scores(targets[rows], weights[rows], link)
    hidden_memory, output_memory = np.zeros((2, *hidden.shape)), np.zeros((2, *output.shape))
    data = (np.ascontiguousarray(matrix), np.ascontiguousarray(targets), weights / weights[rows].mean())
    batches = -(-len(rows) // schedule.batch)
    rates = schedule.rate * np.linspace(1, 0, schedule.epochs * batches, endpoint=False)
    rule = (_LINKS.index(link), UPDATES.index(schedule.update), float(schedule.decay), schedule.batch)
    state = (hidden, hidden_memory, output, output_memory, workers.stop_flag())
    yield Layers(hidden.copy(), output.copy())
    for epoch in range(schedule.epochs):
        arguments: tuple[Any, ...] = (*data, random.permutation(rows), *rule, rates, epoch * batches, *state)
        _epoch(*arguments)
        workers.check()
        yield Layers(hidden.copy(), output.copy())


@kernel
def _epoch(
    matrix: Floats,
    targets: Floats,
    weights: Floats,
    order: Ints,
    link: int,
    update: int,
    decay: float,
    batch: int,
    rates: Floats,
    step: int,
    hidden: Floats,
    hidden_memory: Floats,
    output: Floats,
    output_memory: Floats,
    stop: Ints,
) -> None:
    batches, columns, units = -(-len(order) // batch), matrix.shape[1], hidden.shape[1]
    for turn in range(batches):
        rows = order[turn * len(order) // batches : (turn + 1) * len(order) // batches]
        inputs = np.empty((len(rows), columns + 1))
        for i, row in enumerate(rows):
            for j in range(columns):
                inputs[i, j] = matrix[row, j]
            inputs[i, columns] = 1.0
        active = _rectified(np.dot(inputs, hidden)) if units else inputs
        errors = np.dot(active, output)
        _differentiate(errors, targets, weights, rows, link)
        if units:
            back = np.dot(errors, output[:units].T)
            for i in range(len(rows)):
                for unit in range(units):
                    back[i, unit] *= active[i, unit] > 0
            _move(
                hidden, np.dot(inputs.T, back), hidden_memory, update, decay, rates[step + turn], step + turn
            )
        _move(output, np.dot(active.T, errors), output_memory, update, decay, rates[step + turn], step + turn)
        if stop[0]:
            return


@kernel
def _rectified(sums: Floats) -> Floats:
    active = np.empty((len(sums), sums.shape[1] + 1))
    for i in range(len(sums)):
        for unit in range(sums.shape[1]):
            active[i, unit] = max(sums[i, unit], 0.0)
        active[i, -1] = 1.0
    return active


@kernel
def _differentiate(scores: Floats, targets: Floats, weights: Floats, rows: Ints, link: int) -> None:
    """Replace a batch's scores by the derivatives of its mean loss."""
    outputs = scores.shape[1]
    for i, row in enumerate(rows):
        total = 1.0
        if link == _LOGIT:
            scores[i, 0] = 1 / (1 + np.exp(-scores[i, 0]))
        elif link == _LOG:
            scores[i, 0] = np.exp(scores[i, 0])
        elif link == _SOFTMAX:
            top, total = scores[i, 0], 0.0
            for k in range(outputs):
                top = max(top, scores[i, k])
            for k in range(outputs):
                scores[i, k] = np.exp(scores[i, k] - top)
                total += scores[i, k]
        for k in range(outputs):
            scores[i, k] = (scores[i, k] / total - targets[row, k]) * weights[row] / len(rows)


@kernel
def _move(
    layer: Floats, gradients: Floats, memory: Floats, update: int, decay: float, rate: float, step: int
) -> None:
    """One update of a layer. `memory` holds the running gradient and its running square."""
    point, gradient, mean, square = layer.ravel(), gradients.ravel(), memory[0].ravel(), memory[1].ravel()
    for j in range(len(point) - layer.shape[1]):
        gradient[j] += decay * point[j]
    if update in (_PLAIN, _MOMENTUM):
        kept = 0.9 if update == _MOMENTUM else 0.0
        for j in range(len(point)):
            mean[j] = kept * mean[j] + gradient[j]
            point[j] -= rate * mean[j]
    elif update in (_ADAGRAD, _RMSPROP):
        kept, added = (1.0, 1.0) if update == _ADAGRAD else (0.9, 0.1)
        for j in range(len(point)):
            square[j] = kept * square[j] + added * gradient[j] ** 2
            point[j] -= rate * gradient[j] / (np.sqrt(square[j]) + _GUARD)
    else:
        corrected = rate * np.sqrt(1 - 0.999 ** (step + 1.0)) / (1 - 0.9 ** (step + 1.0))
        for j in range(len(point)):
            mean[j] = 0.9 * mean[j] + 0.1 * gradient[j]
            square[j] = 0.999 * square[j] + 0.001 * gradient[j] ** 2
            point[j] -= corrected * mean[j] / (np.sqrt(square[j]) + _GUARD)
    for j in range(len(point)):  # A weight that decays for ever would reach the slow subnormal numbers.
        point[j] *= abs(point[j]) > 1e-100
        mean[j] *= abs(mean[j]) > 1e-100
