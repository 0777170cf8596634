"""A regression's coefficients, tests of whole terms and fit."""

TERM_COLUMNS = "term whole_term label level reference role class base_class highest_class"
"""What a coefficient is called, in any table."""
ESTIMATE_COLUMNS = "estimate se p low high df *_ratio *_ratio_low *_ratio_high missing_information"
TEST_COLUMNS = "test statistic df df_residual p robust_statistic robust_df_residual robust_p"
COEFFICIENT_COLUMNS = (
    f"model {TERM_COLUMNS} {ESTIMATE_COLUMNS} standardised direction found_by_search "
    "robust_se robust_p robust_low robust_high"
)

TABLES = {
    "coefficients": COEFFICIENT_COLUMNS,
    "covariance": "model term class other other_class covariance robust_covariance",
    "term_tests": f"model term label {TEST_COLUMNS}",
    "fit": "model statistic value",
}
