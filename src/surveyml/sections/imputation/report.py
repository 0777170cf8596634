"""What was done about missing predictors in a coefficient table, in words."""

import math

from surveyml.render.numbers import bounded
from surveyml.sections.records import records
from surveyml.sections.result import Result


def chained_phrase(radial: bool, clustered: bool) -> str:
    models = "least-squares support vector machines" if radial else "linear models"
    return (
        f"chained equations, with predictive mean matching (Little, 1988) on {models} "
        f"fitted to a Bayesian bootstrap of the {'clusters' if clustered else 'records'}"
    )


def imputation_methods(result: Result) -> list[str]:
    """Sentences for a methods paragraph; none where no table was pooled."""
    study, sentences = result.study, []
    if plausible := records(result, "fit", statistic="plausible_values"):
        sentences.append(
            f"The regression was fitted to each of {plausible[0]['value']:.0f} plausible values."
        )
    if imputed := records(result, "fit", statistic="draws"):
        sentences.append(
            f"For the coefficients, missing predictors were imputed {imputed[0]['value']:.0f} times by "
            f"{chained_phrase(study.missing == 'svm', bool(study.cluster))}. The imputation used the outcome "
            "and the regression's terms, and assumes that values are missing at random."
        )
    if not sentences:
        return []
    tests = ", and whole terms tested by pooled Wald tests (Li et al., 1991)"
    sentences.append(
        "Estimates were pooled by Rubin's rules (Rubin, 1987) with small-sample degrees of freedom "
        f"(Barnard & Rubin, 1999){tests if 'term_tests' in result.tables else ''}."
    )
    slopes = records(result, "coefficients", model=(imputed or plausible)[0]["model"], role="slope")
    if shares := [row["missing_information"] for row in slopes if row.get("missing_information") is not None]:
        most = max(math.ceil(100 * max(shares)), 1) / 100  # An upper limit is rounded up.
        sentences.append(f"The fraction of missing information was at most {bounded(most, 2)}.")
    return sentences
