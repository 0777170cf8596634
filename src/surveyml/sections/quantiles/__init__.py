"""Quantile regressions on the regression's terms."""

TABLES = {
    "quantiles": "quantile term whole_term label level reference role class base_class highest_class "
    "estimate se p low high df standardised least_squares missing_information",
}
