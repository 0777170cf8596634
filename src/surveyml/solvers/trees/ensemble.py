"""Trees whose leaves add up to a prediction, and the coded rows that they grow on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.runtime import workers
from surveyml.solvers.trees.binning import Bins
from surveyml.solvers.trees.growing import Limits, add_leaves, grow

_STEPS_PER_CALL = 2**22


@dataclass(frozen=True)
class Coded:
    codes: Ints
    offsets: Ints
    factors: Flags

    @classmethod
    def of(cls, bins: Bins, values: Floats) -> Self:
        return cls(bins.codes(values), bins.offsets, np.array(bins.factors))

    @property
    def columns(self) -> int:
        return len(self.factors)

    def take(self, rows: Ints) -> Self:
        return replace(self, codes=self.codes.take(rows, axis=0))


@dataclass(frozen=True)
class Ensemble:
    nodes: Ints
    """As `growing` lays them out."""
    values: Floats
    """Nodes × outputs."""
    roots: Ints

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        starts = np.cumsum([0, *(len(part.nodes) for part in parts)])
        return cls(
            np.concatenate([part.nodes for part in parts]),
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.roots + start for part, start in zip(parts, starts, strict=False)]),
        )

    def totals(self, data: Coded, samples: Sequence[Ints] | None = None) -> Floats:
        """Each row's sum of leaf values: over all trees, or those in whose entry of `samples` it is."""
        size = len(data.codes)
        everyone = np.arange(size, dtype=np.uint32), np.tile(np.array([0, size]), (len(self.roots), 1))
        rows, spans = everyone if samples is None else _end_to_end(samples)
        totals = np.zeros((size, self.values.shape[1]))
        nodes, values, roots = self.nodes, np.ascontiguousarray(self.values), self.roots
        step = max(_STEPS_PER_CALL // max(size, 1), 1)
        for start in range(0, len(roots), step):
            workers.check()
            trees = slice(start, start + step)
            add_leaves(data.codes, data.factors, nodes, values, roots[trees], rows, spans[trees], totals)
        return totals


def grow_trees(data: Coded, sums: Floats, limits: Limits, samples: Sequence[Ints], seed: int) -> Ensemble:
    """One tree for each sample of rows. A node's values are the totals of its rows' `sums`."""
    rows, spans = _end_to_end(samples)
    if len(rows) < len(sums):  # Gathered, the few rows that are used stay in the processor's cache.
        data, sums, rows = data.take(rows), sums.take(rows, axis=0), np.arange(len(rows), dtype=np.uint32)
    room = 2 * len(rows) + len(samples)
    nodes, totals = np.empty((room, 3), dtype=np.int64), np.empty((room, sums.shape[1]))
    roots, state = np.empty(len(samples), dtype=np.int64), np.uint64(seed)
    count = grow(
        data.codes, data.offsets, data.factors, sums, limits, rows, spans, state, nodes, totals, roots
    )
    return Ensemble(nodes[:count].copy(), totals[:count].copy(), roots)


def _end_to_end(samples: Sequence[Ints]) -> tuple[Ints, Ints]:
    ends = np.cumsum([0, *map(len, samples)], dtype=np.int64)
    return np.concatenate(samples).astype(np.uint32), np.column_stack([ends[:-1], ends[1:]])
