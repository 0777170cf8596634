"""Words and choices that the explanations share."""

from collections.abc import Sequence

from surveyml.render import charts
from surveyml.render.charts.style import Spec
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.wording import errors_prefix
from surveyml.sections.records import family_of, favoured_model, in_prose, model_titles, records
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
    summary = result.summary
    return family_of(result).prediction_title(summary["outcome_label"], of_class or summary.get("event"))


def prediction_phrase(result: Result, of_class: str | None) -> str:
    """The same within a sentence."""
    summary = result.summary
    return family_of(result).prediction_phrase(
        in_prose(summary["outcome_label"]), of_class or summary["event"]
    )


def prediction_plot(result: Result, rows: Records, series: Sequence[str], x_title: str, title: str) -> Spec:
    """Mean predictions in some series: as lines along a number, or as dots by category."""
    prefix = errors_prefix(result)
    marks = [
        (r, name, r.get(f"{prefix}low"), r.get(f"{prefix}high")) for r, name in zip(rows, series, strict=True)
    ]
    if rows[0]["level"] is None:
        points = [charts.Point(r["x"], r["prediction"], name, low, high) for r, name, low, high in marks]
        return charts.lines(points, x_title, title)
    means = [charts.Estimate(r["level"], r["prediction"], low, high, name) for r, name, low, high in marks]
    return charts.intervals(means, title)


def loss_name(result: Result) -> str:
    return family_of(result).loss
