"""Nested models side by side: what each block of terms adds, in the sample and on held-out rows."""

from surveyml.sections import coefficients

TABLES = {
    "blocks": "block terms labels measure r2 r2_change test statistic df df_residual p robust_statistic "
    "robust_df_residual robust_p held_out_r2 gain low high",
    "block_coefficients": f"block {coefficients.TABLES['coefficients']}",
}
