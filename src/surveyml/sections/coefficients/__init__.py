"""A regression's coefficients, tests of whole terms and fit."""

TABLES = {
    "coefficients": "model term whole_term label level reference role class base_class highest_class "
    "estimate se p low high df standardised odds_ratio odds_ratio_low odds_ratio_high "
    "robust_se robust_p robust_low robust_high missing_information found_by_search",
    "term_tests": "model term label test statistic df df_residual p robust_statistic robust_p",
    "fit": "model statistic value",
}
