"""The chosen model's coefficients, its terms' tests in the full model, and the averages over models."""

from surveyml.sections import coefficients

TABLES = {
    "coefficients": f"{coefficients.TABLES['coefficients']} full_model_p",
    "covariance": coefficients.TABLES["covariance"],
    "fit": coefficients.TABLES["fit"],
}
AVERAGING_TABLES = {"averaged_coefficients": "term label level estimate when_present"}
