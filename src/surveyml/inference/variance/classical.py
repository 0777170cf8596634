"""The model-based covariance: the inverse of the information, for independent rows of equal weight."""

import numpy as np

from surveyml.inference.estimates import Estimates
from surveyml.inference.fit import LikelihoodFit


def classical(fit: LikelihoodFit) -> Estimates:
    inverse = np.linalg.inv(fit.information)
    if not fit.family.least_squares:
        return Estimates(fit.parameters, inverse, np.inf)
    df = len(fit.rows) - len(inverse)
    return Estimates(fit.parameters, inverse * (fit.deviance / df if df else np.nan), df)
