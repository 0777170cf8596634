"""Quantile regressions on the regression's terms."""

from surveyml.sections.coefficients import TERM_COLUMNS

TABLES = {
    "quantiles": f"quantile {TERM_COLUMNS} "
    "estimate se p low high df standardised least_squares missing_information",
}
