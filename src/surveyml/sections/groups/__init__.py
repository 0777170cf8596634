"""Results by group: each group's own regression, and how well the common models serve it."""

from surveyml.sections.coefficients import COEFFICIENT_COLUMNS, TEST_COLUMNS

TABLES = {
    "groups": "group rows reason",
    "coefficients_by": f"group {COEFFICIENT_COLUMNS}",
    "differences_by": f"term class {TEST_COLUMNS}",
    "scores_by": "group model metric value low high reason",
    "gains_by": "group model gain low high",
}
