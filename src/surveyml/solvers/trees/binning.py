"""Values as one-byte codes, so that a tree finds its splits from histograms instead of by sorting."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.runtime import workers
from surveyml.solvers.univariate import in_order_of_appearance

MAX_BINS = 256
LEVELS_PER_COLUMN = 62
"""A split on a factor is one bit per code in a signed 64-bit word, and code 0 is taken."""
_ENOUGH_FOR_CUTS = 200_000
"""Rows. The cut points of a larger sample are placed by every second row, or every third, and so on."""


@dataclass(frozen=True)
class Bins:
    """How variables become coded columns. A factor with very many levels takes several columns."""

    sources: Ints
    """Each column's variable."""
    factors: Flags
    """Whether a column's codes are unordered."""
    points: tuple[Floats, ...]
    """A number's cut points; a factor's levels in the order of their codes from 1. Any other level is 0."""

    @classmethod
    def of(cls, values: Floats, weights: Floats, factors: Flags, most: int = MAX_BINS) -> Self:
        few = slice(None, None, len(values) // _ENOUGH_FOR_CUTS + 1)
        columns = [
            (source, points)
            for source, x in enumerate(values.T)
            for points in (_level_sets(x) if factors[source] else [_cuts(x[few], weights[few], most)])
        ]
        sources = np.array([source for source, _ in columns], dtype=np.int64)
        return cls(sources, factors[sources], tuple(points for _, points in columns))

    @property
    def offsets(self) -> Ints:
        """Where each column's bins start in a histogram of all the columns, and where the last ends."""
        return np.cumsum([0, *(len(points) + 1 for points in self.points)], dtype=np.int64)

    def codes(self, values: Floats) -> Ints:
        codes = np.empty((len(values), len(self.sources)), dtype=np.uint8)
        for column, points in enumerate(self.points):
            workers.check()
            x = values[:, self.sources[column]]
            if self.factors[column]:
                table = np.zeros(int(points.max()) + 3, dtype=np.uint8)
                table[points.astype(np.intp) + 1] = np.arange(1, len(points) + 1)
                codes[:, column] = table.take(x.astype(np.intp) + 1, mode="clip")
            else:
                codes[:, column] = np.searchsorted(points, x)
        return codes


def _level_sets(x: Floats) -> list[Floats]:
    levels = in_order_of_appearance(x)
    return np.array_split(levels, -(-len(levels) // LEVELS_PER_COLUMN))


def _cuts(x: Floats, weights: Floats, most: int) -> Floats:
    """Midpoints between distinct values: all of them, or quantiles that lie closer in the tails."""
    workers.check()
    distinct, inverse = np.unique(x, return_inverse=True)
    midpoints = distinct[:-1] / 2 + distinct[1:] / 2
    if len(distinct) <= most:
        return midpoints
    mass = np.bincount(inverse, weights)
    for _ in range(4):  # A very common value, such as an income of zero, needs only one bin.
        mass = np.minimum(mass, 3 * mass.sum() / most)
    share = np.minimum((np.cumsum(mass) - mass / 2) / mass.sum(), 1)
    bins = np.minimum(most * (share / 2 + np.arcsin(np.sqrt(share)) / np.pi), most - 1).astype(np.intp)
    return np.asarray(midpoints[np.diff(bins) > 0])
