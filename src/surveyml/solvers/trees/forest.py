"""Random forests on samples of whole groups, judged on the rows that each tree left out.

A tree grown to small nodes contains the tree for every larger `min_split`, so one forest scores them all.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.runtime import workers
from surveyml.solvers.trees.ensemble import Coded, Ensemble, grow_trees
from surveyml.solvers.trees.growing import CHILD, MASS, OUTPUTS, Limits, parents

Output = TypeVar("Output")

IN_BAG = 0.632
"""The share of groups in a tree's sample: as many distinct ones as a bootstrap would draw."""
MAX_ROWS_PER_TREE = 50_000

_CELLS_PER_BATCH = 2**20
_MAX_PER_BATCH = 50
_BATCHES_AT_ONCE = 8


@dataclass(frozen=True)
class Bagging:
    data: Coded
    sums: Floats
    groups: Ints
    """Each row's group, counted from 0 without gaps."""
    judged: Ints
    """The rows whose out-of-bag predictions are wanted."""
    seed: int


@dataclass(frozen=True)
class OutOfBag:
    """For each judged row, over the trees that left it out."""

    trees: Floats
    means: Floats
    """Rows × outputs."""
    variances: Floats
    """Between single trees, summed over the outputs."""


def grow_forest(bagging: Bagging, limits: Limits, trees: int) -> tuple[Ensemble, OutOfBag]:
    """A forest whose leaves add up to the mean over its trees."""
    judged = bagging.data.take(bagging.judged)

    def finish(grown: Ensemble, left_out: Sequence[Ints]) -> tuple[Ensemble, Floats]:
        means = _means(grown, limits.outputs)
        moments = replace(grown, values=_moments(means)).totals(judged, left_out)
        return replace(grown, values=means / trees), moments

    parts, total = [], np.zeros((len(bagging.judged), limits.outputs + 2))
    for part, moments in _batches(bagging, limits, trees, finish):
        parts.append(part)
        total += moments
    return Ensemble.joined(parts), _out_of_bag(total)


def try_sizes(bagging: Bagging, limits: Limits, trees: int, sizes: Sequence[float]) -> list[OutOfBag]:
    """The out-of-bag predictions for each of some rising values of `min_split`."""
    judged = bagging.data.take(bagging.judged)

    def finish(grown: Ensemble, left_out: Sequence[Ints]) -> Floats:
        moments, above = _moments(_means(grown, limits.outputs)), parents(grown.nodes)
        parent_mass = grown.values[above, MASS]
        parent_mass[grown.roots] = np.inf
        leaves = np.flatnonzero(grown.nodes[:, CHILD] == 0)
        table, stops = np.empty((len(above), len(sizes), moments.shape[1])), leaves.copy()
        for place, size in enumerate(sizes):
            climbing = np.flatnonzero(parent_mass[stops] < size)
            while len(climbing):
                stops[climbing] = reached = above[stops[climbing]]
                climbing = climbing[parent_mass[reached] < size]
            table[leaves, place] = moments.take(stops, axis=0)
        return replace(grown, values=table.reshape(len(above), -1)).totals(judged, left_out)

    total = sum(_batches(bagging, limits._replace(min_split=float(sizes[0])), trees, finish))
    return [_out_of_bag(moments) for moments in np.split(np.asarray(total), len(sizes), axis=1)]


def _batches(
    bagging: Bagging, limits: Limits, trees: int, finish: Callable[[Ensemble, Sequence[Ints]], Output]
) -> Iterator[Output]:
    """Grow the trees a batch at a time, each batch with its own random numbers, and finish each."""
    rows = min(len(bagging.groups), MAX_ROWS_PER_TREE)
    size = min(
        max(_CELLS_PER_BATCH // (rows * min(limits.columns, bagging.data.columns + 1)), 1), _MAX_PER_BATCH
    )
    groups, judged_groups = int(bagging.groups.max()) + 1, bagging.groups[bagging.judged]
    wanted = max(round(IN_BAG * groups), 1)

    def batch(start: int) -> Output:
        random = np.random.default_rng([bagging.seed, start])
        keys = random.random((min(size, trees - start), groups), dtype=np.float32)
        drawn = keys <= np.partition(keys, wanted - 1, axis=1)[:, [wanted - 1]]
        samples = [own.nonzero()[0] for own in drawn.take(bagging.groups, axis=1)]
        left_out = [own.nonzero()[0] for own in ~drawn.take(judged_groups, axis=1)]
        for tree, sample in enumerate(samples):
            if len(sample) > MAX_ROWS_PER_TREE:
                samples[tree] = np.sort(
                    random.choice(sample, MAX_ROWS_PER_TREE, replace=False, shuffle=False)
                )
        seed = int(random.integers(2**63))
        return finish(grow_trees(bagging.data, bagging.sums, limits, samples, seed), left_out)

    starts = range(0, trees, size)
    for first in range(0, len(starts), _BATCHES_AT_ONCE):
        yield from workers.threaded(batch, starts[first : first + _BATCHES_AT_ONCE])


def _means(grown: Ensemble, outputs: int) -> Floats:
    return grown.values[:, OUTPUTS : OUTPUTS + outputs] / grown.values[:, [MASS]]


def _moments(means: Floats) -> Floats:
    return np.column_stack([np.ones(len(means)), np.square(means).sum(axis=1), means])


def _out_of_bag(moments: Floats) -> OutOfBag:
    trees = moments[:, 0]
    means = moments[:, 2:] / np.maximum(trees, 1)[:, None]
    spread = np.maximum(moments[:, 1] - trees * np.square(means).sum(axis=1), 0)
    return OutOfBag(trees, means, spread / np.maximum(trees - 1, 1))
