"""Methods and results paragraphs for a manuscript, written from what was run."""

from surveyml.errors import counted, listed
from surveyml.render.numbers import bounded, interval
from surveyml.sections.performance.metric_names import METRICS, scores_of
from surveyml.sections.records import is_numeric, records, the_model
from surveyml.sections.result import Result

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
_CONCLUSIONS = {
    "ml_better": "That interval lies above zero, so a challenger predicted better than the regression.",
    "no_meaningful_gain": "That interval lies below the margin, so no challenger offered a meaningful gain.",
    "inconclusive": "That interval includes both zero and the margin, so the comparison was inconclusive.",
}


def comparison_method(result: Result) -> list[str]:
    study, summary = result.study, result.summary
    challengers = [
        row["title"]
        + "".join(f" ({work})" for stem, work in _SOURCES.items() if row["model"].startswith(stem))
        for row in records(result, "models")[1:]
        if not row["reason"]
    ]
    scored = f"{'by' if summary['part'] == 'cv' else 'on'} {evaluation_phrase(result)}"
    if not challengers:
        return [f"The regression's predictions were scored {scored}."]
    repeats = any(row["code"] in ("repeated_records", "repeated_ids") for row in records(result, "notes"))
    grouped = "clusters" if study.cluster else "repeated records" * repeats
    loss = "squared error" if is_numeric(result) else "the Brier score (Brier, 1950)"
    sentences = [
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


def comparison_results(result: Result) -> list[str]:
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


def evaluation_phrase(result: Result) -> str:
    """How the held-out predictions were made."""
    summary = result.summary
    if summary["part"] == "cv":
        return f"{summary['folds']}-fold cross-validation"
    return (
        f"a test set of {counted(summary['scored_rows'], 'row')}, after training on "
        f"{summary['training_rows']:,}"
    )
