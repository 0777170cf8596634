"""Cost-complexity pruning of one least-squares tree."""

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.solvers.trees.ensemble import Ensemble
from surveyml.solvers.trees.growing import CHILD, CURVATURE, OUTPUTS, SQUARES, parents


def stops(grown: Ensemble, complexities: Floats) -> Ints:
    """Nodes × complexities: the node at which the best subtree stops a row that is bound for each node.

    The best subtree has the least squared error, as a share of the root's, plus the complexity for each leaf.
    """
    nodes, totals = grown.nodes, grown.values
    explained = np.square(totals[:, OUTPUTS:]).sum(axis=1) / totals[:, CURVATURE]
    prices = complexities * (totals[0, SQUARES] - explained[0])
    levels, worth = _splits_by_depth(nodes), np.zeros((len(nodes), len(prices)))
    for splits, left in reversed(levels):
        gain = explained[left] + explained[left + 1] - explained[splits]
        worth[splits] = np.maximum(gain[:, None] - prices + worth[left] + worth[left + 1], 0)
    stop = np.tile(np.arange(len(nodes))[:, None], len(prices))
    for splits, left in levels:
        passes = (worth[splits] > 1e-10 * totals[0, SQUARES]) & (stop[splits] == splits[:, None])
        for child in (left, left + 1):
            stop[child] = np.where(passes, child[:, None], stop[splits])
    return stop


def pruned(grown: Ensemble, complexity: float) -> Ensemble:
    """The best subtree."""
    kept: Flags = stops(grown, np.array([complexity]))[:, 0] == np.arange(len(grown.nodes))
    places, nodes = np.cumsum(kept) - 1, np.zeros_like(grown.nodes)
    splits = np.unique(parents(grown.nodes)[kept][1:])
    nodes[splits] = grown.nodes[splits]
    nodes[splits, CHILD] = places[splits + nodes[splits, CHILD]] - places[splits]
    return Ensemble(nodes[kept], grown.values[kept], grown.roots)


def _splits_by_depth(nodes: Ints) -> list[tuple[Ints, Ints]]:
    """For each depth, the nodes that split and their left children."""
    levels, reached = [], np.zeros(1, dtype=np.int64)
    while len(splits := reached[nodes[reached, CHILD] > 0]):
        left = splits + nodes[splits, CHILD]
        levels.append((splits, left))
        reached = np.concatenate([left, left + 1])
    return levels
