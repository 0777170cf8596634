"""A design that is given by replicate weights, as agencies publish it in place of strata and clusters."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.solvers.matrices import row_blocks
from surveyml.stats.design import Design


class ReplicateMethod(NamedTuple):
    title: str
    scale: Callable[[int, float], float]
    """What multiplies the sum of squares, from the number of replicates and Fay's coefficient."""
    cuts: tuple[float, float]
    """A replicate lowers a unit whose factor is below the first, and raises one above the second."""


_HALVES = (1 - 1e-6, 1 + 1e-6)
REPLICATE_METHODS = {
    "brr": ReplicateMethod("balanced repeated replication", lambda count, _: 1 / count, _HALVES),
    "fay": ReplicateMethod("Fay's method", lambda count, fay: 1 / (count * (1 - fay) ** 2), _HALVES),
    "jk1": ReplicateMethod("the delete-one jackknife", lambda count, _: (count - 1) / count, (0.5, np.inf)),
    "jk2": ReplicateMethod("the paired jackknife", lambda *_: 1, (0.75, 1.25)),
    "sdr": ReplicateMethod("successive differences", lambda count, _: 4 / count, (0.65, 1.35)),
    "bootstrap": ReplicateMethod("the bootstrap", lambda count, _: 1 / (count - 1), (0.25, np.inf)),
}
_RANK_TOLERANCE = 1e-5


@dataclass(frozen=True)
class ReplicateDesign(Design):
    """The replicates give every variance. The units serve only to keep related rows together."""

    variance: ClassVar[str] = "replicate"
    df_source: ClassVar[str] = "the number of independent replicates, less one"

    all_factors: Floats
    """Replicates × the rows of the whole file: each replicate weight over the full weight."""
    all_weights: Floats
    places: Ints
    """Each row's place in those two, so that `take` need not copy them."""
    scale: float
    title: str
    """The method's name."""

    @property
    def count(self) -> int:
        return len(self.all_factors)

    @cached_property
    def degrees_of_freedom(self) -> int:
        """The rank of these rows' replicate weights less one, as in R."""
        gram = np.zeros((self.count, self.count))
        for block in self._blocks:
            weights = self.factors(block) * self.all_weights[self.places[block]]
            gram += weights @ weights.T
        least, rank = _RANK_TOLERANCE**2 * np.diag(gram), 0
        for number in range(self.count):
            if gram[number, number] > least[number]:
                gram -= np.outer(gram[number], gram[number] / gram[number, number])
                rank += 1
        return max(rank - 1, 0)

    def factors(self, block: slice) -> Floats:
        """Replicates × some of the rows."""
        return np.take(self.all_factors, self.places[block], axis=1)

    def take(self, rows: Ints | Flags) -> Self:
        return replace(super().take(rows), places=self.places[rows])

    def deviations(self, scores: Floats) -> Floats:
        """Replicates × k: how each changes the totals of `scores`, scaled to give the variance."""
        return np.asarray(self._changes(lambda block: scores[block]) * np.sqrt(self.scale))

    def ratio_covariance(
        self, scores: Callable[[slice], Floats], totals: Floats, residuals: Floats, denominators: Floats
    ) -> Floats:
        """From each replicate's own ratios. One that holds none of a ratio's rows counts as no change."""
        changes, whole = self._changes(scores), denominators @ totals
        own = whole + changes @ denominators.T
        deviations = changes @ residuals.T / np.where(abs(own) > 1e-10 * whole, own, whole)
        return self.scale * deviations.T @ deviations

    def covariance_of(self, scores: Callable[[slice], Floats], width: int) -> Floats:
        changes = self._changes(scores)
        return self.scale * changes.T @ changes

    def _changes(self, scores: Callable[[slice], Floats]) -> Floats:
        return np.asarray(sum((self.factors(block) - 1) @ scores(block) for block in self._blocks))

    @property
    def _blocks(self) -> list[slice]:
        return list(row_blocks(max(len(self.places), 1), self.count))


def sampling_units(factors: Floats, method: ReplicateMethod) -> Ints:
    """Each row's unit, from 0: rows that every replicate raises or lowers together share one.

    `factors` is replicates × rows. A row that no replicate moves is a unit of its own.
    """
    low, high = method.cuts
    patterns = np.packbits(np.vstack([factors < low, factors > high]), axis=0).T.copy()
    whole = patterns.view(f"V{patterns.shape[1]}").ravel()
    _, first, units = np.unique(whole, return_index=True, return_inverse=True)
    leaders = np.where(patterns.any(axis=1), first[units], np.arange(len(units)))
    return np.unique(leaders, return_inverse=True)[1]
