"""What measurement error does to the coefficients and to the comparison."""

from surveyml.sections.coefficients import ESTIMATE_COLUMNS, TERM_COLUMNS

TABLES = {
    "reliabilities": "variable reliability source",
    "simex": f"model {TERM_COLUMNS} {ESTIMATE_COLUMNS} uncorrected quadratic has_error",
    "simex_path": "term class added estimate",
    "error_scores": "added model held_out_r2 gain low high best verdict best_low best_high",
    "error_importance": "added model variable loss_change low high rvi r2_change r2_low r2_high useful "
    "flexible_only reason method",
}
