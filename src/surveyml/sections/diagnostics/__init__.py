"""The checks of the regression's assumptions."""

TABLES = {
    "assumptions": "model check status variable text",
    "assumption_tests": "model check name test statistic df df_residual p",
    "assumption_figures": "model check name value",
    "assumption_plots": "model check panel series x y low high",
    "linearity": "model variable label test statistic df df_residual p share status",
    "collinearity": "model unit term label df gvif se_inflation",
    "influential_rows": "model row cooks_distance leverage dfbetas term",
    "proportional_odds": "model term label test statistic df df_residual p difference status",
}
