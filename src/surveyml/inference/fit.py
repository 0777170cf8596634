"""What a variance method needs of a fit: its scores and information, and the rows' design."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh

from surveyml.arrays import Flags, Floats
from surveyml.inference.estimates import Estimates
from surveyml.outcomes.family import Family
from surveyml.sample.sample import Rows
from surveyml.solvers.matrices import quadratic_forms
from surveyml.solvers.newton import Evaluation, RowSum, ruled_out

FULL_LEVERAGE = 1 - 1e-8


@dataclass(frozen=True)
class LikelihoodFit:
    family: Family
    rows: Rows
    likelihood: RowSum
    parameters: Floats
    point: Evaluation | None
    """The likelihood at the parameters. A fit that only predicts never needs it, so it may be left out."""
    separation: Floats | None
    """Where the likelihood has no maximum, and the fit is penalised: the direction of its rise."""
    width: int
    """The number of columns, with the intercept; cut points count as one."""

    @property
    def information(self) -> Floats:
        """Minus the Hessian of the weighted log-likelihood; X'WX for least squares."""
        return self._point.information

    @property
    def deviance(self) -> float:
        """Weighted; the residual sum of squares for least squares."""
        return self._point.deviance

    @property
    def _point(self) -> Evaluation:
        # Not a cached_property, whose lock in Python 3.11 would make all the threads take turns.
        point = self.point or self.likelihood.at(self.parameters)
        object.__setattr__(self, "point", point)
        return point

    def scores(self, block: slice = slice(None)) -> Floats:
        """Rows × parameters: each row's weighted share of the gradient."""
        return self.likelihood.take(block).scores(self.parameters)

    @cached_property
    def fitted(self) -> Floats:
        """Each row's fitted mean or probability of the event, where the family has a single index."""
        return self.family.mean(self.likelihood.matrix @ self.parameters)

    @property
    def residuals(self) -> Floats:
        return self.rows.outcome - self.fitted

    @property
    def leverages(self) -> Floats:
        """The diagonal of the hat matrix, where the family has a single index."""
        weights = self.rows.weights * self.family.curvature(self.likelihood, self.fitted)
        return weights * quadratic_forms(self.likelihood.matrix, np.linalg.inv(self.information))

    @property
    def null_deviance(self) -> float:
        return self.family.null_deviance(self.likelihood)

    @property
    def ruled_out(self) -> Flags:
        """Rows × comparisons with other outcomes: where separation leaves the other no chance."""
        if self.separation is None:
            return np.zeros((len(self.rows), 1), dtype=bool)
        return ruled_out(self.likelihood, self.separation)

    def sandwich(self, meat: Floats) -> Floats:
        """The covariance of the parameters, given that of the total score."""
        if self.separation is not None:
            # Perfectly predicted rows have no residuals, which looks certain: floor design effects at 1.
            effects, vectors = eigh(meat, self.information)
            vectors = self.information @ vectors
            meat = vectors * np.maximum(effects, 1) @ vectors.T
        bread = np.linalg.inv(self.information)
        return np.asarray(bread @ meat @ bread)

    def design_estimates(self, vcov: Floats) -> Estimates:
        """The parameters with a design-based covariance, on the design's degrees of freedom."""
        df, adjusted = self.rows.design.model_df(self.width)
        return Estimates(self.parameters, vcov if df else vcov * np.nan, df, adjusted=adjusted)
