"""MacKinnon and White's (1985) HC3, for unweighted least squares whose residual variance may change."""

import numpy as np

from surveyml.inference.estimates import Estimates
from surveyml.inference.fit import FULL_LEVERAGE, LikelihoodFit
from surveyml.solvers.matrices import cross_products


def hc3(fit: LikelihoodFit) -> Estimates:
    """A row that its own coefficient fits exactly has no residual to go by, and gets the pooled variance."""
    leverages, df = fit.leverages, len(fit.rows) - len(fit.parameters)
    variances = np.full(len(leverages), fit.deviance / df if df else np.nan)
    np.divide(fit.residuals**2, (1 - leverages) ** 2, out=variances, where=leverages < FULL_LEVERAGE)
    return Estimates(fit.parameters, fit.sandwich(cross_products(fit.likelihood.matrix, variances)), df)
