"""Words and choices that the explanations share."""

from surveyml.sample.sample import Records
from surveyml.sections.records import family_of, favoured_model, is_numeric, model_titles, records
from surveyml.sections.result import Result

MAX_SERIES = 4
VERDICTS = {
    "ml_better": "real gain",
    "no_meaningful_gain": "no meaningful gain",
    "inconclusive": "inconclusive",
    None: "no verdict",
}


def charted_models(result: Result, rows: Records) -> dict[str, str]:
    """The models of some rows with their titles. Unless all were asked for and fit a chart, only two."""
    models = list(dict.fromkeys(row["model"] for row in rows))
    if len(models) > (MAX_SERIES if result.study.importance == "all" else 2):
        models = [model for model in models if model in ("regression", favoured_model(result.summary))]
    titles = model_titles(result)
    return {model: titles[model] for model in models}


def by_importance(rows: Records) -> Records:
    return sorted(rows, key=lambda row: (row["r2_change"] is None, -(row["r2_change"] or 0)))


def ranked_variables(result: Result, rows: Records) -> list[str]:
    """The variables of some rows, those that matter most to any model first."""
    present = dict.fromkeys(row["variable"] for row in rows)
    ranked = (row["variable"] for row in by_importance(records(result, "importance")))
    return list(dict.fromkeys([*(name for name in ranked if name in present), *present]))


def predicted(result: Result, of_class: str | None = None) -> str:
    """What a model's output is, as an axis names it."""
    if is_numeric(result):
        return f"Predicted {result.summary['outcome_label']}"
    name = of_class or result.summary.get("event")
    return f"Probability of “{name}”" if name else "Probability"


def loss_name(result: Result) -> str:
    return family_of(result).loss
