"""Methods and results paragraphs for a manuscript, written from what was run."""

from surveyml.errors import listed
from surveyml.render.blocks import Chapter
from surveyml.render.citations import paper_section
from surveyml.render.numbers import bounded, interval
from surveyml.sections.coefficients.report import errors_prefix
from surveyml.sections.explain_report import explain_methods
from surveyml.sections.found_terms.report import found_methods
from surveyml.sections.performance.metric_names import METRICS, scores_of
from surveyml.sections.records import is_numeric, records, the_model
from surveyml.sections.result import Result
from surveyml.sections.sample.paper import sample_sentences, software_sentence
from surveyml.sections.verdict.report import evaluation_phrase

_REGRESSIONS = {
    "numeric": "linear regression",
    "binary": "logistic regression",
    "nominal": "multinomial logit",
    "ordered": "ordered logit",
}
_SOURCES = {
    "elastic_net": "Zou & Hastie, 2005",
    "svm": "Cortes & Vapnik, 1995",
    "tree": "Breiman et al., 1984",
    "forest": "Breiman, 2001",
    "boosting": "Friedman, 2001",
}
_BALANCING = {
    "weights": "class weights",
    "over": "random over-sampling",
    "under": "random under-sampling",
    "smote": "SMOTE (Chawla et al., 2002)",
}
_QUANTILES = "Quantile regressions (Koenker & Bassett, 1978) were fitted to the same terms."
_CONCLUSIONS = {
    "ml_better": "That interval lies above zero, so a challenger predicted better than the regression.",
    "no_meaningful_gain": "That interval lies below the margin, so no challenger offered a meaningful gain.",
    "inconclusive": "That interval includes both zero and the margin, so the comparison was inconclusive.",
}


def methods_section(result: Result) -> Chapter:
    methods = [
        *sample_sentences(result),
        *_models(result),
        *found_methods(result),
        *explain_methods(result),
        *([_QUANTILES] if "quantiles" in result.tables else []),
        software_sentence(result),
    ]
    return paper_section(methods, _results(result))


def _models(result: Result) -> list[str]:
    study, summary = result.study, result.summary
    challengers = [
        row["title"]
        + "".join(f" ({work})" for stem, work in _SOURCES.items() if row["model"].startswith(stem))
        for row in records(result, "models")[1:]
        if not row["reason"]
    ]
    plain = {row["variable"] for row in records(result, "variables")}
    slopes = records(result, "coefficients", model="regression", role="slope")
    shaped = list(dict.fromkeys(row["whole_term"] for row in slopes if row["whole_term"] not in plain))
    terms = f", including {listed(shaped, most=20)}" if shaped else " on the main effects"
    origin = ", through the origin" * study.no_intercept
    sentences = [f"The baseline was {_REGRESSIONS[summary['outcome_kind']]}{terms}{origin}."]
    if errors_prefix(result):
        sentences.append("Its residual variance was not constant, so we report HC3 standard errors.")
    if records(result, "fit", model="regression", statistic="penalised"):
        firth = summary["outcome_kind"] != "ordered"
        sentences.append(
            "Some predictors separated the classes, wholly or in part, so its likelihood was penalised"
            + " (Firth, 1993)" * firth
            + "."
        )
    scored = f"{'by' if summary['part'] == 'cv' else 'on'} {evaluation_phrase(result)}"
    if not challengers:
        return [*sentences, f"Its predictions were scored {scored}."]
    repeats = any(row["code"] in ("repeated_records", "repeated_ids") for row in records(result, "notes"))
    grouped = "clusters" if study.cluster else "repeated records" * repeats
    loss = "squared error" if is_numeric(result) else "the Brier score (Brier, 1950)"
    sentences += [
        f"The baseline was compared with {listed(challengers, most=30)}.",
        f"All models were scored {scored}"
        + (f", keeping {grouped} together" if grouped and not study.split else "")
        + f", and each challenger was tuned on {loss} within its training rows only (Varma & Simon, 2006).",
        "The gain of a challenger is the difference in held-out R² from the baseline. Its approximate 95% "
        f"interval allows for the number of challengers, and a gain under {bounded(study.margin)} was taken "
        "as negligible.",
    ]
    if not is_numeric(result):
        sentences.append(
            "R² here is one minus the Brier score over that of predicting the overall prevalence."
        )
    settings = {row["model"]: row.get("setting") or "" for row in records(result, "models")}
    if "calibrate=yes" in settings.get("forest", ""):
        sentences.append("The forest's predictions were calibrated on its out-of-bag rows.")
    if study.balance:
        sentences.append(
            "For the models other than regressions, training rows were balanced by "
            f"{_BALANCING[study.balance]}, and their probabilities corrected back to the true prevalence."
        )
    return sentences


def _results(result: Result) -> list[str]:
    summary, scores = result.summary, scores_of(result, result.summary["part"])
    others = {"rmse": "RMSE"} if is_numeric(result) else {"auc": "AUC", "accuracy": "accuracy"}
    metrics = {"r2": "R²", **others}

    def reached(model: str) -> str:
        return listed(
            [f"{name} = {METRICS[m].style(scores[model][m]['value'])}" for m, name in metrics.items()]
        )

    sentences = [f"On held-out rows the regression reached {reached('regression')}."]
    if best := summary["best"]:
        title, (own,) = the_model(result, best), records(result, "gains", model=best)
        on = f" on the {summary['verdict_rows']:,} test rows independent of training" * (
            summary["verdict_rows"] < summary["scored_rows"]
        )
        sentences += [
            f"The best challenger, {title}, reached {reached(best)}: a gain{on} of "
            f"{bounded(own['gain'])}, 95% interval {interval(own['low'], own['high'], bounded)}.",
            "For the best gain of any challenger, the interval was "
            f"{interval(summary['low'], summary['high'], bounded)}.",
            _CONCLUSIONS[summary["verdict"]],
        ]
    return sentences
