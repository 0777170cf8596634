"""Binder's (1983) linearisation, as in R's `svyglm`. For independent rows it is the robust sandwich."""

from surveyml.inference.estimates import Estimates
from surveyml.inference.fit import LikelihoodFit


def taylor(fit: LikelihoodFit) -> Estimates:
    meat = fit.rows.design.covariance_of(fit.scores, len(fit.parameters))
    return fit.design_estimates(fit.sandwich(meat))
