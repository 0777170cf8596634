"""Weights for nonresponse: the response propensities, and the balance and overlap that they give."""

TABLES = {
    "models": "model title chosen imbalance imbalance_on variable_imbalance square_imbalance "
    "product_imbalance mean_imbalance design_effect effective_rows auc brier calibration_slope reason",
    "balance": "model term label kind before after",
    "calibration": "model predicted observed",
    "propensity_classes": "class from to rows respondents response_rate adjustment",
    "overlap": "group from to rows share",
}
