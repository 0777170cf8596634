"""The variance methods. Each takes a fit and gives the `Estimates` of its parameters."""

from collections.abc import Callable

import numpy as np

from surveyml.arrays import Floats
from surveyml.inference.estimates import Estimates
from surveyml.inference.fit import LikelihoodFit
from surveyml.inference.variance.classical import classical
from surveyml.inference.variance.hc3 import hc3
from surveyml.inference.variance.replicate import Replicated, replicate
from surveyml.inference.variance.taylor import taylor

METHODS: dict[str, Callable[[LikelihoodFit], Estimates]] = {
    "classical": classical,
    "hc3": hc3,
    "taylor": taylor,
    "replicate": replicate,
}


def estimate(fit: LikelihoodFit) -> Estimates:
    """By the design's method where the rows have a design, and otherwise by the family's."""
    return METHODS[_methods(fit)[""]](fit)


def estimate_all(fit: LikelihoodFit) -> dict[str, Estimates]:
    """By the prefix of their columns in tables: "" as `estimate` gives them, and sometimes "robust_"."""
    return {prefix: METHODS[name](fit) for prefix, name in _methods(fit).items()}


def design_deviations(fit: LikelihoodFit, estimates: Estimates) -> Floats:
    """Units or replicates × parameters. The cross-product of two fits' is their covariance."""
    if isinstance(estimates, Replicated):
        return estimates.deviations
    return np.asarray(fit.rows.design.deviations(fit.scores()) @ np.linalg.inv(fit.information))


def _methods(fit: LikelihoodFit) -> dict[str, str]:
    return {"": fit.rows.design.variance} if fit.rows.design_based else dict(fit.family.variances)
