"""Methods and results paragraphs on nonresponse weights, written from what was run."""

from surveyml.errors import counted, listed
from surveyml.render.numbers import bounded, count, fixed, percent
from surveyml.sections.records import records, variable_titles
from surveyml.sections.result import Result

_DESCRIPTIONS = {
    "regression": "logistic regression",
    "regression_plus": "logistic regression extended by a forward search for curves and interactions",
}


def method_sentences(result: Result) -> list[str]:
    return [*_estimation(result), _adjustment(result)]


def _estimation(result: Result) -> list[str]:
    summary, titles = result.summary, variable_titles(result)
    models = {
        row["model"]: _DESCRIPTIONS.get(row["model"], str(row["title"])) for row in records(result, "models")
    }
    sentences = []
    if flagged := [titles[name] for name in summary["flagged"]]:
        sentences.append(f"The models also had an indicator of missing values in {listed(flagged, most=15)}.")
    folds = f"{summary['folds']} folds" + (" of whole clusters" if result.study.cluster else "")
    sentences.append(
        f"Response propensities were estimated by {models[summary['model']]}, cross-fitted in "
        f"{folds}{' under the base weights' if result.study.weights else ''}, and recalibrated by a logistic "
        "regression of response on the held-out log odds."
    )
    if others := [models[name] for name in summary["candidates"] if name != summary["model"]]:
        sentences.append(
            f"This model was preferred to {listed(others, most=20)} because its weights left the smallest "
            "maximum standardised difference between the respondents and the full sample, over the "
            "predictors, their squares and their two-way products."
        )
    return sentences


def _adjustment(result: Result) -> str:
    if classes := records(result, "propensity_classes"):
        by = f"the inverse of the response rate in their propensity class, of {len(classes)} (Little, 1986)"
    else:
        by = "the inverse of their propensity"
    has_base = result.study.weights or result.study.fpc
    subject = "Respondents' base weights were multiplied" if has_base else "Respondents were weighted"
    return f"{subject} by {by}, and the weights scaled to the total of the full sample."


def result_sentences(result: Result) -> list[str]:
    summary = result.summary
    rate = "weighted response rate" if result.study.weights else "response rate"
    sentences = [
        f"Of {count(summary['rows'])} cases, {count(summary['respondents'])} responded, a {rate} of "
        f"{percent(summary['response_rate'], 1)}.",
        f"The propensities had a held-out AUC of {bounded(summary['auc'])}.",
        f"Over {counted(summary['balance_terms'], 'term')}, the largest absolute standardised difference was "
        f"{fixed(summary['imbalance_before'])} before weighting and {fixed(summary['imbalance'])} after; the "
        f"mean was {fixed(summary['mean_imbalance_before'], 3)} and {fixed(summary['mean_imbalance'], 3)}.",
    ]
    if summary["overlap"] == "poor":
        sentences.append(
            f"Overlap was poor: {percent(summary['low_propensity_share'])} of the sample had a propensity "
            f"under {bounded(summary['low_propensity'])}, with "
            f"{counted(summary['low_propensity_respondents'], 'respondent')} among them."
        )
    return [*sentences, "The weights assume that response is at random given the predictors."]
