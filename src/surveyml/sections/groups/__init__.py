"""Results by group: each group's own regression, and how well the common models serve it."""

from surveyml.sections import coefficients

TABLES = {
    "groups": "group rows reason",
    "coefficients_by": f"group {coefficients.TABLES['coefficients']}",
    "differences_by": "term class test statistic df df_residual p robust_statistic "
    "robust_df_residual robust_p",
    "scores_by": "group model metric value low high reason",
    "gains_by": "group model gain low high",
}
