"""Methods and results paragraphs on nonresponse weights, written from what was run."""

from surveyml.errors import counted, listed
from surveyml.render.blocks import Chapter
from surveyml.render.citations import paper_section
from surveyml.render.numbers import bounded, count, fixed, percent
from surveyml.sections.records import records, variable_titles
from surveyml.sections.result import Result
from surveyml.sections.sample.paper import sample_sentences, software_sentence

_DESCRIPTIONS = {
    "regression": "logistic regression",
    "regression_plus": "logistic regression extended by a forward search for curves and interactions",
}


def methods_section(result: Result) -> Chapter:
    method = [*_estimation(result), *_adjustment(result), software_sentence(result)]
    return paper_section(method, _results(result))


def _estimation(result: Result) -> list[str]:
    summary, titles = result.summary, variable_titles(result)
    models = {
        row["model"]: _DESCRIPTIONS.get(row["model"], str(row["title"])) for row in records(result, "models")
    }
    sentences = sample_sentences(result)
    if flagged := [titles[name] for name in summary["flagged"]]:
        sentences.append(f"The models also had an indicator of missing values in {listed(flagged, most=15)}.")
    sentences.append(
        f"Response propensities were estimated by {models[summary['model']]}, cross-fitted in "
        f"{summary['folds']} folds{' of whole clusters' * bool(result.study.cluster)}"
        f"{' under the base weights' * bool(result.study.weights)}, and recalibrated by a logistic "
        "regression of response on the held-out log odds."
    )
    if others := [models[name] for name in summary["candidates"] if name != summary["model"]]:
        sentences.append(
            f"This model was preferred to {listed(others, most=20)} because its weights left the smallest "
            "maximum standardised difference between the respondents and the full sample, over the "
            "predictors, their squares and their two-way products."
        )
    return sentences


def _adjustment(result: Result) -> list[str]:
    study, summary = result.study, result.summary
    if classes := records(result, "propensity_classes"):
        by = f"the inverse of the response rate in their propensity class, of {len(classes)} (Little, 1986)"
    else:
        by = "the inverse of their propensity"
    sentences = [
        f"Respondents' base weights were multiplied by {by}."
        if study.weights or study.fpc
        else f"Respondents were weighted by {by}."
    ]
    if summary["trimmed"]:
        sentences.append(
            f"This adjustment was capped at its {bounded(study.trim, len(f'{study.trim:g}') - 2)} quantile, "
            f"which affected {counted(summary['trimmed'], 'respondent')}."
        )
    return [*sentences, "The weights were then scaled to the total of the full sample."]


def _results(result: Result) -> list[str]:
    summary = result.summary
    rate = "weighted response rate" if result.study.weights else "response rate"
    sentences = [
        f"Of {count(summary['rows'])} cases, {count(summary['respondents'])} responded, a {rate} of "
        f"{percent(summary['response_rate'], 1)}.",
        f"The propensities had a held-out AUC of {bounded(summary['auc'])}.",
        f"Over {counted(summary['balance_terms'], 'term')}, the largest absolute standardised difference was "
        f"{fixed(summary['imbalance_before'])} before weighting and {fixed(summary['imbalance'])} after; the "
        f"mean was {fixed(summary['mean_imbalance_before'], 3)} and {fixed(summary['mean_imbalance'], 3)}.",
        f"Kish's design effect of the weights was {fixed(summary['design_effect'])}, for an effective sample "
        f"size of {count(summary['effective_rows'])}.",
    ]
    if summary["overlap"] == "poor":
        sentences.append(
            f"Overlap was poor: {percent(summary['low_propensity_share'])} of the sample had a propensity "
            f"under {bounded(summary['low_propensity'])}, with "
            f"{counted(summary['low_propensity_respondents'], 'respondent')} among them."
        )
    return [*sentences, "The weights assume that response is at random given the predictors."]
