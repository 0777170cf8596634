"""Every score, the confusion matrices, and predictions drawn against outcomes."""

from collections.abc import Iterator

import numpy as np

from surveyml.render import charts
from surveyml.render.blocks import Block, Cell, Chapter, Chart, Row, Table, under
from surveyml.render.numbers import bounded, count, interval
from surveyml.sections.performance import TABLES
from surveyml.sections.performance.compute import findings
from surveyml.sections.performance.metric_names import METRICS, scores_of
from surveyml.sections.records import family_of, favoured_model, model_titles, records
from surveyml.sections.result import Result
from surveyml.sections.section import Section
from surveyml.sections.verdict.paper import evaluation_phrase


def performance_sections(result: Result) -> list[Chapter]:
    plots = _curves(result)
    return [
        Chapter("Scores", [_overfitting(result), _scores(result)], "every metric, and over-fitting"),
        Chapter("Classification", _classification(result), "confusion matrices and each class's scores"),
        Chapter("Predictions against outcomes", plots, "on held-out rows"),
    ]


def _featured(result: Result) -> dict[str, str]:
    """The regression and the favoured model, with their titles."""
    shown = ("regression", favoured_model(result.summary))
    return {model: title for model, title in model_titles(result).items() if model in shown}


def _overfitting(result: Result) -> Table:
    titles, names = model_titles(result), ("train_r2", "held_out_r2", "gap")
    rows = [
        Row([titles[row["model"]], *(bounded(row[name]) for name in names)])
        for row in records(result, "models")
    ]
    note = "A wide gap shows a model fitting noise; only the held-out score counts."
    columns = ["Model", "Training R²", "Held-out R²", "Gap"]
    return Table("overfitting", "Training against held-out scores", columns, rows, note)


def _scores(result: Result) -> Table:
    held_out, trained = scores_of(result, result.summary["part"]), scores_of(result, "train")
    titles, rows = model_titles(result), []
    for name, metric in METRICS.items():
        if name not in trained["regression"]:
            continue
        rows.append(Row([metric.title], "heading"))
        for model in ["regression"] if name == "majority_accuracy" else trained:
            score = held_out[model][name]
            cells = [metric.style(score["value"]), interval(score["low"], score["high"], metric.style)]
            label = "Any model" if name == "majority_accuracy" else titles[model]
            rows.append(Row([label, *cells, metric.style(trained[model][name]["value"])], "indented"))
    note = f"Held-out scores are from {evaluation_phrase(result)}."
    if not family_of(result).single_index:
        note += (
            " Sensitivity, specificity, precision, F1 and AUC are macro averages of each class against the "
            "rest."
        )
    reasons = {
        row["reason"] for row in records(result, "scores") if row["reason"] and row["model"] in trained
    }
    note += f" A dash means that {' or '.join(sorted(reasons))}." if reasons else ""
    return Table("scores", "Every score", ["", "Held out", "95% CI", "Training"], rows, note)


def _classification(result: Result) -> list[Block]:
    if "confusion" not in result.tables:
        return []
    part, titles = result.summary["part"], model_titles(result)
    levels = list(dict.fromkeys(result.tables["confusion"]["actual"]))
    matrix, by_class = [], []
    for model in dict.fromkeys(result.tables["confusion"]["model"]):
        counts = {
            (r["actual"], r["predicted"]): r["count"]
            for r in records(result, "confusion", model=model, part=part)
        }
        lines: list[list[Cell]] = [[f"Actually {a}", *(count(counts[a, p]) for p in levels)] for a in levels]
        matrix += under(titles[model], lines)
        by_class += under(titles[model], _class_lines(result, model))
    note = "Counts of held-out rows, unweighted."
    if family_of(result).has_event:
        cut = result.study.threshold
        words = "a threshold tuned in each training fold" if cut == "tuned" else f"a probability of {cut:g}"
        note += f" The event is predicted from {words} up."
    predictions, measures = (f"Predicted {level}" for level in levels), ["Precision", "Recall", "F1", "Rows"]
    return [
        Table("confusion", "Confusion matrices", ["", *predictions], matrix, note),
        Table("classes", "Each class's scores", ["", *measures], by_class, "On held-out rows."),
    ]


def _class_lines(result: Result, model: str) -> Iterator[list[Cell]]:
    classes = records(result, "classes", model=model, part=result.summary["part"])
    measures, present = ("precision", "recall", "f1"), [c for c in classes if c["support"]]
    yield from ([c["class"], *(bounded(c[m]) for m in measures), count(c["support"])] for c in classes)
    scores = [[c[m] or 0 for m in measures] for c in present]
    for name, weights in (("Macro", None), ("Weighted", [c["share"] for c in present])):
        yield [f"{name} average", *map(bounded, np.average(scores, axis=0, weights=weights))]


def _curves(result: Result) -> list[Block]:
    def points(table: str, model: str, x: str = "predicted", y: str = "observed") -> list[charts.Point]:
        return [charts.Point(row[x], row[y], shown[model]) for row in records(result, table, model=model)]

    def both(table: str, *axes: str) -> list[charts.Point]:
        return [point for model in shown for point in points(table, model, *axes)]

    shown, blocks = _featured(result), list[Block]()
    if "predicted" in result.tables:
        plots = []
        for model, title in shown.items():
            bins = [
                charts.Point(
                    r["predicted"], r["observed"], title, r["observed"] - r["sd"], r["observed"] + r["sd"]
                )
                for r in records(result, "predicted", model=model)
            ]
            plots.append((title, charts.lines(bins, "Predicted", "Observed", dots=True, diagonal=True)))
        title = f"Predicted against observed {result.summary['outcome_label']}"
        note = (
            "Held-out rows in bins of the prediction. Their mean outcome should follow the diagonal; the "
            "band is one standard deviation either side."
        )
        return [Chart("predicted", title, charts.panels(plots, columns=2, share_y=True), note)]
    if roc := both("roc", "false_positive_rate", "true_positive_rate"):
        ends = (0, 1)
        spec = charts.lines(roc, "1 − specificity", "Sensitivity", diagonal=True, x_range=ends, y_range=ends)
        note = "The further above the diagonal, the better a model ranks the rows."
        blocks.append(Chart("roc", "ROC curves", spec, note))
    means = both("calibration")
    spec = charts.lines(means, "Predicted probability", "Observed share", dots=True, diagonal=True)
    note = "Held-out rows in ten bins. On the diagonal, predicted probabilities match the observed shares."
    return [*blocks, Chart("calibration", "Calibration", spec, note)]


PERFORMANCE = Section(TABLES, findings, chapters=performance_sections)
