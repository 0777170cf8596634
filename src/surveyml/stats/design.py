"""A sampling design, and the linearised variance that it implies."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.solvers.matrices import cross_products, group_sums, row_blocks


@dataclass(frozen=True)
class Design:
    """Primary sampling units within strata.

    `take` narrows the rows but keeps every unit, so rows that an analysis leaves out stay in the design
    with a score of zero.
    """

    variance: ClassVar[str] = "taylor"
    """The name of the variance method for a regression under such a design."""
    df_source: ClassVar[str] = "sampling units minus strata"

    units: Ints
    """Each row's unit."""
    unit_strata: Ints
    """Each unit's stratum, for all the units of the whole sample."""
    fractions: Floats
    """Each stratum's sampling fraction; zero without a finite population correction."""
    whole_df: bool = field(default=False, kw_only=True)
    """Whether a model has all the design's degrees of freedom, as in Stata, or less its slopes, as in R."""

    @classmethod
    def of(cls, rows: int, strata: Ints | None = None, clusters: Ints | None = None) -> Self:
        """A design from codes counted from 0. Clusters nest in strata; without any, each row is a unit."""
        strata = np.zeros(rows, dtype=np.int64) if strata is None else strata
        if clusters is None:
            return cls(np.arange(rows), strata, np.zeros(strata.max() + 1))
        _, first, units = np.unique(
            strata.astype(np.int64) * (clusters.max() + 1) + clusters, return_index=True, return_inverse=True
        )
        return cls(units, strata[first], np.zeros(strata.max() + 1))

    @property
    def strata(self) -> Ints:
        """Each row's stratum."""
        return self.unit_strata[self.units]

    @property
    def degrees_of_freedom(self) -> int:
        """Units minus strata, among those that have rows."""
        return int(np.count_nonzero(np.bincount(self.units)) - np.count_nonzero(np.bincount(self.strata)))

    def model_df(self, columns: int) -> tuple[int, bool]:
        """The degrees of freedom of a model with so many columns, and whether they are the design's own.

        They are so with `whole_df`, and where the model would leave none.
        """
        available = self.degrees_of_freedom
        if self.whole_df or columns > available:
            return available, True
        return available + 1 - columns, False

    @property
    def clustered(self) -> bool:
        """Whether any unit has more than one row."""
        return bool(np.bincount(self.units).max(initial=0) > 1)

    def take(self, rows: Ints | Flags) -> Self:
        return replace(self, units=self.units[rows])

    def regrouped(self, groups: Ints | None) -> Self:
        """With these groups as its units (each row, if None), and no strata or correction."""
        plain = Design.of(len(self.units), None, groups)
        return replace(self, units=plain.units, unit_strata=plain.unit_strata, fractions=plain.fractions)

    def deviations(self, scores: Floats) -> Floats:
        """Unit totals of `scores` (rows × k), centred and scaled so that their cross-product is the variance.

        A stratum with a single unit is centred at the mean of all units, as R's "adjust" does.
        """
        totals = group_sums(self.units, scores, len(self.unit_strata))
        centres = self._centres(group_sums(self.unit_strata, totals, len(self.fractions)))
        roots = np.sqrt(self._factors)
        for block in row_blocks(*totals.shape):
            totals[block] -= centres[self.unit_strata[block]]
            totals[block] *= roots[self.unit_strata[block], None]
        return totals

    def ratio_covariance(
        self, scores: Callable[[slice], Floats], totals: Floats, residuals: Floats, denominators: Floats
    ) -> Floats:
        """The covariance of ratios of linear combinations of the k `totals` of `scores`.

        `residuals` is each numerator less the ratio times its denominator. Both matrices are ratios × k.
        """
        gradient = residuals / (denominators @ totals)[:, None]
        return gradient @ self.covariance_of(scores, len(totals)) @ gradient.T

    def covariance(self, scores: Floats) -> Floats:
        """The covariance matrix of the column totals of `scores`."""
        deviations = self.deviations(scores)
        return deviations.T @ deviations

    def covariance_of(self, scores: Callable[[slice], Floats], width: int) -> Floats:
        """The same covariance, from scores that are made for a run of rows at a time and never held whole."""
        blocks = list(row_blocks(len(self.units), width))
        if self.clustered:
            totals = _block_sums(self.units, scores, blocks, (len(self.unit_strata), width))
            return replace(self, units=np.arange(len(totals))).covariance(totals)
        strata = self.strata
        centres = self._centres(_block_sums(strata, scores, blocks, (len(self.fractions), width)))
        without_rows = self._sizes - np.bincount(strata, minlength=len(centres))
        covariance, roots = cross_products(centres, self._factors * without_rows), np.sqrt(self._factors)
        for block in blocks:
            deviations = (scores(block) - centres[strata[block]]) * roots[strata[block], None]
            covariance += deviations.T @ deviations
        return covariance

    def standard_error(self, scores: Floats) -> float:
        """The standard error of the total of one score per row."""
        return float(np.linalg.norm(self.deviations(scores[:, None])))

    @property
    def _sizes(self) -> Ints:
        """The number of units in each stratum."""
        return np.bincount(self.unit_strata, minlength=len(self.fractions))

    @property
    def _factors(self) -> Floats:
        sizes = self._sizes
        return np.asarray((1 - self.fractions) * sizes / np.maximum(sizes - 1, 1))

    def _centres(self, stratum_totals: Floats) -> Floats:
        sizes = self._sizes
        centres = stratum_totals / np.maximum(sizes, 1)[:, None]
        centres[sizes == 1] = stratum_totals.sum(axis=0) / len(self.unit_strata)
        return np.asarray(centres)


def intraclass_correlation(values: Floats, clusters: Ints) -> float:
    """The unweighted one-way analysis-of-variance estimate, ICC(1). It can be slightly negative."""
    _, places, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    rows, count, means = len(values), len(sizes), np.bincount(places, values) / sizes
    if not 1 < count < rows:
        return np.nan
    within = np.sum((values - means[places]) ** 2) / (rows - count)
    between = sizes @ (means - values.mean()) ** 2 / (count - 1)
    usual_size = (rows - sizes @ sizes / rows) / (count - 1)
    return float((between - within) / (between + (usual_size - 1) * within or np.nan))


def _block_sums(
    index: Ints, values: Callable[[slice], Floats], blocks: list[slice], shape: tuple[int, int]
) -> Floats:
    totals = np.zeros(shape)
    for block in blocks:
        present, places = np.unique(index[block], return_inverse=True)
        totals[present] += group_sums(places, values(block), len(present))
    return totals
