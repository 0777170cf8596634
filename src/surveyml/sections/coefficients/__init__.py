"""A regression's coefficients, tests of whole terms and fit."""

from surveyml.outcomes import FAMILIES
from surveyml.outcomes.family import Family


def ratio_columns(family: Family) -> list[str]:
    """The columns of a family's odds ratio or rate ratio and its interval, if it has one."""
    return [family.effect_column + end for end in ("", "_low", "_high")] if family.effect else []


TERM_COLUMNS = "term whole_term label level reference role class base_class highest_class"
"""What a coefficient is called, in any table."""
_RATIOS = [name for family in FAMILIES.values() for name in ratio_columns(family)]
RATIO_COLUMNS = " ".join(_RATIOS)

TABLES = {
    "coefficients": f"model {TERM_COLUMNS} estimate se p low high df standardised {RATIO_COLUMNS} "
    "direction missing_information found_by_search "
    + " ".join(f"robust_{name}" for name in ("se", "p", "low", "high", *_RATIOS)),
    "covariance": "model term class other other_class covariance robust_covariance",
    "term_tests": "model term label test statistic df df_residual p "
    "robust_statistic robust_df_residual robust_p",
    "fit": "model statistic value",
}
