"""Confusion matrices of a binary outcome's held-out predictions, at one threshold."""

from collections.abc import Mapping

from htmltools import TagChild, TagList, tags

from surveyml.app.fields import put
from surveyml.app.project import Project, Run
from surveyml.app.running import run_with
from surveyml.app.widgets import button, call, offer, shown
from surveyml.render.blocks import Block, Cell, Number, Row, Table, under
from surveyml.render.numbers import bounded, count
from surveyml.sections.performance.metric_names import METRICS
from surveyml.sections.records import model_titles, records
from surveyml.sections.result import Result
from surveyml.sections.verdict.paper import evaluation_phrase

_RIGHT = ("true_positive", "true_negative")
_WRONG = ("false_positive", "false_negative")
_SHARES = {
    "accuracy": (_RIGHT, _WRONG),
    "sensitivity": (("true_positive",), ("false_negative",)),
    "specificity": (("true_negative",), ("false_positive",)),
    "precision": (("true_positive",), ("false_positive",)),
}
"""Each measure is the total of its first group of cells over the total of both groups."""


def view(project: Project, run: Run) -> TagChild:
    """A slider that starts at the run's own threshold, and a way to adopt another."""
    result = run.result
    own = records(result, "models", model="regression")[0]["threshold"]
    start = min(max(round(100 * own), 1), 99)
    at = int(project.words(run.key).get("threshold", start))
    slider = tags.input(type="range", min=1, max=99, value=at, data_slide=call(put, run.key, "threshold"))
    used = str(bounded(own, 2))
    if result.study.threshold == "tuned":
        used = f"each model's tuned threshold, {used} for the regression"
    adopt = button(f"Use {bounded(at / 100, 2)} and run again", run_with, "compare", {"threshold": at / 100})
    return TagList(
        tags.label(f"Predict “{result.summary['event']}” from this probability up", slider, class_="slider"),
        offer(f"The report and the downloads use {used}.", adopt if at != start else None, look="notice"),
        shown(threshold_blocks(result, at)),
    )


def threshold_blocks(result: Result, hundredths: int) -> list[Block]:
    """Every model's confusion matrix and its shares, where the event is predicted from `hundredths` up."""
    titles, wanted = model_titles(result), hundredths / 100
    other, event = dict.fromkeys(result.tables["confusion"]["actual"])
    matrices, shares = [], []
    for model in dict.fromkeys(result.tables["thresholds"]["model"]):
        # Saved results lack the thresholds that only a few rows lie between.
        row = min(records(result, "thresholds", model=model), key=lambda row: abs(row["threshold"] - wanted))
        title = titles[model] + (
            "" if row["threshold"] == wanted else f" (at {bounded(row['threshold'], 2)})"
        )
        lines: list[list[Cell]] = [
            [f"Actually {other}", count(row["true_negative"]), count(row["false_positive"])],
            [f"Actually {event}", count(row["false_negative"]), count(row["true_positive"])],
        ]
        matrices += under(title, lines)
        shares.append(Row([title, *(_share(row, *cells) for cells in _SHARES.values())]))
    at = f"at a threshold of {bounded(wanted, 2)}"
    weighted = " Rows count by their weights, which average 1." if result.study.weights else ""
    source = f"From {evaluation_phrase(result)}.{weighted}"
    classes = ["", f"Predicted {other}", f"Predicted {event}"]
    measures = ["Model", *(METRICS[name].title for name in _SHARES)]
    caveat = (
        "A threshold picked by looking at these scores flatters them. Write “tuned” under Threshold to have "
        "one picked inside the training folds."
    )
    return [
        Table("threshold_confusion", f"Confusion matrices {at}", classes, matrices, source),
        Table("threshold_scores", f"Scores {at}", measures, shares, caveat),
    ]


def _share(row: Mapping[str, float], part: tuple[str, ...], rest: tuple[str, ...]) -> Number:
    whole = sum(row[cell] for cell in part + rest)
    return bounded(sum(row[cell] for cell in part) / whole if whole else None)
