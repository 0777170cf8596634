"""What measurement error does to the coefficients and to the comparison."""

TABLES = {
    "reliabilities": "variable reliability source",
    "simex": "model term whole_term label level reference role class base_class highest_class "
    "estimate se p low high df odds_ratio odds_ratio_low odds_ratio_high uncorrected "
    "quadratic has_error",
    "simex_path": "term class added estimate",
    "error_scores": "added model held_out_r2 gain low high best verdict best_low best_high",
    "error_importance": "added model variable loss_change low high rvi r2_change r2_low r2_high useful "
    "flexible_only reason method",
}
