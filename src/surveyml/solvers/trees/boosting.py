"""Stochastic gradient boosting with Newton steps in the leaves.

Rows that are held out ride along: every tree updates their scores too, so one run gives held-out predictions
for any number of trees. Several classes share each tree's splits and have their own steps in its leaves.
"""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.runtime import workers
from surveyml.solvers.compiled import kernel
from surveyml.solvers.links import Link, null_scores
from surveyml.solvers.trees.ensemble import Coded, Ensemble
from surveyml.solvers.trees.growing import (
    CURVATURE,
    MASS,
    OUTPUTS,
    SQUARES,
    Limits,
    add_leaves,
    blank_sums,
    grow,
    next_random,
    signed,
)

_CELLS_PER_CALL = 2**26
_LEAST_CURVATURE = 1e-6
_LINKS: tuple[str, ...] = get_args(Link)
_LOGIT, _LOG = _LINKS.index("logit"), _LINKS.index("log")
_MAX_LOG_STEP = 2.0
"""Newton's step for a log mean overshoots wildly where the counts are far above it."""


@dataclass(frozen=True)
class Steps:
    depth: int
    rate: float
    min_leaf: float
    ridge: float
    subsample: float
    """The share of the rows that each tree sees."""


class Booster:
    """Boosting in progress on the first `fitted` rows; the others are held out."""

    def __init__(
        self, data: Coded, targets: Floats, weights: Floats, link: Link, fitted: int, steps: Steps, seed: int
    ) -> None:
        outputs = targets.shape[1]
        self.data, self.fitted, self.steps, self.link = data, fitted, steps, _LINKS.index(link)
        self.targets, self.weights = np.array(targets, order="C"), np.array(weights)
        leaf = float(steps.min_leaf)
        self.limits = Limits(outputs, data.columns, steps.depth, 2 * leaf, leaf, float(steps.ridge))
        self.start = null_scores(targets[:fitted], weights[:fitted], link)
        self.scores = np.tile(self.start, (len(targets), 1))
        self.sums = blank_sums(fitted, 2 * outputs if outputs > 1 else 1)
        self.state = np.random.SeedSequence(seed).generate_state(1, np.uint64)

    def advance(self, rounds: int) -> Ensemble:
        """The next trees, which are added to every row's `scores`."""
        step = max(min(_CELLS_PER_CALL // ((self.data.codes.size + 1) * self.sums.shape[1]), 100), 1)
        return Ensemble.joined([self._run(min(step, rounds - done)) for done in range(0, rounds, step)])

    def _run(self, rounds: int) -> Ensemble:
        workers.check()
        room = rounds * min(2 ** (self.steps.depth + 1), 2 * self.fitted + 1)
        nodes, values = np.empty((room, 3), dtype=np.int64), np.empty((room, self.limits.outputs))
        roots, data = np.empty(rounds, dtype=np.int64), self.data
        rows = (data.codes, data.offsets, data.factors, self.targets, self.weights, self.link)
        rules = (self.limits, float(self.steps.rate), float(self.steps.subsample))
        count = _boost(*rows, *rules, self.state, self.scores, self.sums, nodes, values, roots)
        return Ensemble(nodes[:count].copy(), values[:count].copy(), roots)


@kernel
def _fill_sums(scores: Floats, targets: Floats, weights: Floats, link: int, rows: Ints, sums: Floats) -> None:
    """The rows' weighted residuals and curvature; beyond two classes, each class's curvature follows."""
    outputs = scores.shape[1]
    if outputs == 1:
        for row in rows:
            predicted, curvature = scores[row, 0], 1.0
            if link == _LOGIT:
                predicted = 1 / (1 + np.exp(-predicted))
                curvature = max(predicted * (1 - predicted), _LEAST_CURVATURE)
            elif link == _LOG:
                predicted = curvature = max(np.exp(predicted), _LEAST_CURVATURE)
            residual, weight = targets[row, 0] - predicted, weights[row]
            sums[row, MASS], sums[row, CURVATURE] = weight, weight * curvature
            sums[row, SQUARES], sums[row, OUTPUTS] = weight * residual**2 / curvature, weight * residual
        return
    for row in rows:
        top, normaliser, mean_curvature, squares, weight = scores[row, 0], 0.0, 0.0, 0.0, weights[row]
        for k in range(outputs):
            top = max(top, scores[row, k])
        for k in range(outputs):
            sums[row, OUTPUTS + k] = np.exp(scores[row, k] - top)
            normaliser += sums[row, OUTPUTS + k]
        for k in range(outputs):
            predicted = sums[row, OUTPUTS + k] / normaliser
            residual, curvature = (
                targets[row, k] - predicted,
                max(predicted * (1 - predicted), _LEAST_CURVATURE),
            )
            sums[row, OUTPUTS + k], sums[row, OUTPUTS + outputs + k] = weight * residual, weight * curvature
            mean_curvature += curvature / outputs
            squares += residual**2
        sums[row, MASS], sums[row, CURVATURE] = weight, weight * mean_curvature
        sums[row, SQUARES] = weight * squares / mean_curvature


@kernel
def _boost(
    codes: Ints,
    offsets: Ints,
    factors: Flags,
    targets: Floats,
    weights: Floats,
    link: int,
    limits: Limits,
    rate: float,
    subsample: float,
    states: Any,
    scores: Floats,
    sums: Floats,
    nodes: Ints,
    values: Floats,
    roots: Ints,
) -> int:
    size, fitted, outputs = len(codes), len(sums), limits.outputs
    everyone, drawn = np.empty(size, np.uint32), np.empty(fitted, np.uint32)
    totals, span = np.empty((len(nodes) // len(roots), sums.shape[1])), np.empty((1, 2), np.int64)
    for row in range(size):
        everyone[row] = row
    count, state, below = 0, states[0], signed(subsample * 2.0**31)
    for tree in range(len(roots)):
        taken = 0
        for row in range(fitted):
            state = next_random(state)
            drawn[np.uint64(taken)] = row
            taken += signed(state >> np.uint64(33)) < below
        _fill_sums(scores, targets, weights, link, drawn[:taken], sums)
        span[0, 0], span[0, 1], root = 0, taken, roots[tree : tree + 1]
        grown = grow(codes, offsets, factors, sums, limits, drawn, span, ~state, nodes[count:], totals, root)
        for node in range(grown):
            for k in range(outputs):
                curvature = totals[node, OUTPUTS + outputs + k if outputs > 1 else CURVATURE] + limits.ridge
                step = totals[node, OUTPUTS + k] / max(curvature, _LEAST_CURVATURE)
                values[count + node, k] = rate * (min(step, _MAX_LOG_STEP) if link == _LOG else step)
        roots[tree], span[0, 1] = count, size
        count += grown
        add_leaves(codes, factors, nodes, values, root, everyone, span, scores)
    states[0] = state
    return count
