"""Quantile regressions on the regression's terms."""

from surveyml.sections.coefficients import ESTIMATE_COLUMNS, TERM_COLUMNS

TABLES = {"quantiles": f"quantile {TERM_COLUMNS} {ESTIMATE_COLUMNS} standardised least_squares"}
