"""Methods and results paragraphs for a manuscript, written from what was run."""

from surveyml.errors import counted, listed
from surveyml.render.numbers import bounded
from surveyml.sections.performance.metric_names import METRICS, scores_of
from surveyml.sections.records import deciding_model, family_of, records, the_model
from surveyml.sections.result import Result
from surveyml.sections.verdict.answer import verdict_sentences

_SOURCES = {
    "elastic_net": "Zou & Hastie, 2005",
    "svm": "Cortes & Vapnik, 1995",
    "tree": "Breiman et al., 1984",
    "forest": "Breiman, 2001",
    "boosting": "Friedman, 2001",
}
_DEPARTURES = {
    "forest": "Unlike Breiman's, the forest drew rows without replacement and was by default recalibrated on "
    "those left out.",
    "boosting": "Unlike Friedman's, boosting took penalised Newton steps on binned values.",
    "elastic_net": "The elastic net's coefficients were not rescaled, as Zou and Hastie's are.",
}
"""Where a learner differs from the source that is cited for it."""
_STACK = (
    "The verdict rests on one comparison, of the baseline with the blend of all the models that minimised "
    "squared error (the stack; van der Laan et al., 2007). Unlike in that source, the weights were shrunk "
    "towards the baseline."
)
_STACKED = {
    "cv": (
        _STACK,
        "Each fold's came from the held-out predictions of the other folds.",
    ),
    "test": (_STACK, "They came from cross-validation within the training rows."),
}
_BALANCING = {
    "weights": "class weights",
    "over": "random over-sampling",
    "under": "random under-sampling",
    "smote": "SMOTE (Chawla et al., 2002)",
}


def comparison_method(result: Result) -> list[str]:
    study, summary = result.study, result.summary
    challengers = [
        row["title"]
        + "".join(f" ({work})" for stem, work in _SOURCES.items() if row["model"].startswith(stem))
        for row in records(result, "models")[1:]
        if not row["reason"] and row["model"] != "stack"
    ]
    scored = f"{'by' if summary['part'] == 'cv' else 'on'} {evaluation_phrase(result)}"
    if not challengers:
        return [f"The regression's predictions were scored {scored}."]
    repeats = any(row["code"] in ("repeated_records", "repeated_ids") for row in records(result, "notes"))
    grouped = "clusters" if study.cluster else "repeated records" * repeats
    loss = family_of(result).loss_phrase
    sentences = [
        f"The baseline was compared with {listed(challengers, most=30)}.",
        f"All models were scored {scored}"
        + (f", keeping {grouped} together" if grouped and not study.split else "")
        + f", and each challenger was tuned on {loss} within its training rows only (Varma & Simon, 2006).",
        *(_STACKED[summary["part"]] if deciding_model(result) == "stack" else []),
        "A gain is the difference in held-out R² from the baseline, with an approximate 95% interval, "
        f"and one under {bounded(study.margin)} was taken as negligible.",
    ]
    if r2_note := family_of(result).r2_note:
        sentences.append(r2_note)
    fitted = {row["model"] for row in records(result, "models") if not row["reason"]}
    sentences += [text for model, text in _DEPARTURES.items() if model in fitted]
    if study.balance:
        sentences.append(
            "For the models other than regressions, training rows were balanced by "
            f"{_BALANCING[study.balance]}, and their probabilities corrected back to the true prevalence."
        )
    return sentences


def comparison_results(result: Result) -> list[str]:
    summary, scores = result.summary, scores_of(result, result.summary["part"])
    metrics = {"r2": "R²", **family_of(result).paper_metrics}

    def reached(model: str) -> str:
        return listed(
            [f"{name} = {METRICS[m].style(scores[model][m]['value'])}" for m, name in metrics.items()]
        )

    sentences = [f"On held-out rows the regression reached {reached('regression')}."]
    if best := summary["best"]:
        is_unchanged = best == "regression_plus" and not records(result, "added_terms", in_model=True)
        sentences.append(
            "No single challenger did better than the extended regression, which added no term."
            if is_unchanged
            else f"The best single challenger, {the_model(result, best)}, reached {reached(best)}."
        )
        if summary["verdict_rows"] < summary["scored_rows"]:
            sentences.append(f"Gains use the {summary['verdict_rows']:,} test rows independent of training.")
        sentences += verdict_sentences(result)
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
