"""Score tests for a shortlist of terms, which hold under weights, clusters and unequal variance.

A term's statistic is referred to its design effects, by Rao and Scott's second-order correction. No design
effect may be under 1: a cell in which the rare class happens to be absent has tiny residuals of one sign,
which a sandwich alone would take for overwhelming evidence.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from surveyml.arrays import Floats, Ints
from surveyml.models.regression import Regression
from surveyml.models.regression.score_tests import net_scores, whitening
from surveyml.models.term_search.working import RIDGE, Working
from surveyml.sample.sample import Rows
from surveyml.solvers.matrices import group_sums, row_blocks
from surveyml.solvers.newton import Evaluation, ridged

_NOTHING_NEW = 1e-7


@dataclass(frozen=True)
class TermTest:
    statistic: float
    """Chi-squared, if the rows were independent and the model's variance were right."""
    df: int
    p: float
    design_effect: float
    fall: float
    """How much the deviance should fall."""


@dataclass(frozen=True)
class Evidence:
    """The scores of some new parameters, net of those in the model, with three matrices of their spread."""

    gradient: Floats
    information: Floats
    independent: Floats
    """Their covariance if the rows were independent and the model's variance were right."""
    covariance: Floats
    """Design-based once `under_design` has been called. Until then, tests are as lenient as they can be."""
    sizes: Floats
    """Each parameter's information before netting."""
    df: float
    net: Floats
    """From the scores of all the widened model's parameters to these."""

    @classmethod
    def of(cls, wide: Working, point: Evaluation, added: int, rows: Rows, df: float) -> Self:
        """For the last `added` columns of a widened model, whose likelihood is at `point`."""
        net, sizes = net_scores(ridged(point.information, RIDGE), len(wide.parameters), added)
        information = net.T @ point.information @ net
        if np.ptp(rows.weights) > 0:
            independent = net.T @ wide.point(rows.weights**2).information @ net
        else:
            independent = information * rows.weights[0]
        independent *= wide.dispersion(len(rows) - len(net) + len(sizes))
        return cls(point.gradient @ net, information, independent, independent, sizes, df, net)

    def under_design(self, wide: Working, rows: Rows, places: Ints) -> Self:
        """With the design-based covariance of the scores in these places. It takes a pass over the rows."""
        net, covariance = self.net[:, places], np.zeros_like(self.covariance)
        scores = np.vstack([wide.scores(block) @ net for block in row_blocks(len(rows), len(net))])
        covariance[np.ix_(places, places)] = rows.grouping.covariance(scores)
        return replace(self, covariance=covariance * rows.grouping.degrees_of_freedom / self.df)

    def test(self, places: Ints) -> TermTest:
        """That the parameters in these places are all zero."""
        own = np.ix_(places, places)
        contrasts = self._whitened(places)
        scores = self.gradient[places] @ contrasts
        if not len(scores):
            return TermTest(0.0, 0, 1.0, 1.0, 0.0)
        variances, vectors = np.linalg.eigh(contrasts.T @ self.independent[own] @ contrasts)
        contrasts = contrasts @ vectors / np.sqrt(np.maximum(variances, 1e-12 * variances[-1]))
        statistic = float(np.sum((self.gradient[places] @ contrasts) ** 2))
        effects = np.maximum(np.linalg.eigvalsh(contrasts.T @ self.covariance[own] @ contrasts), 1)
        df = effects.sum() ** 2 / (effects @ effects)
        p = float(special.fdtrc(df, df * self.df, statistic / effects.sum()))
        return TermTest(statistic, len(scores), p, float(effects.mean()), float(scores @ scores))

    def given(self, places: Ints) -> Self:
        """What would remain if these parameters joined the model, to first order."""
        contrasts, net = self._whitened(places), np.eye(len(self.gradient))
        net[places] -= contrasts @ contrasts.T @ self.information[places]
        return replace(
            self,
            gradient=self.gradient @ net,
            information=net.T @ self.information @ net,
            independent=net.T @ self.independent @ net,
            covariance=net.T @ self.covariance @ net,
        )

    def _whitened(self, places: Ints) -> Floats:
        return whitening(self.information[np.ix_(places, places)], self.sizes[places], _NOTHING_NEW)


def spare_degrees_of_freedom(fit: Regression) -> float:
    """The design's degrees of freedom, less those that the model spends on differences between its units.

    A predictor that is constant within clusters costs one, and one that varies within them almost none.
    """
    rows, matrix = fit.rows, fit.columns.matrix
    available, spent = rows.grouping.degrees_of_freedom, float(matrix.shape[1])
    if rows.grouping.clustered:
        units = np.unique(rows.groups, return_inverse=True)[1]
        shares = rows.weights / np.sqrt(np.bincount(units, rows.weights))[units]
        totals = group_sums(units, matrix, int(units.max()) + 1, shares)
        spent = float(np.trace(np.linalg.solve(fit.columns.gram, totals.T @ totals)))
    return max(available + 1 - spent, available / 2)
