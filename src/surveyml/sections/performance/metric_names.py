"""How each metric is named and printed."""

from typing import Any, NamedTuple

from surveyml.render.numbers import Style, bounded, significant
from surveyml.sections.records import records
from surveyml.sections.result import Result


class Metric(NamedTuple):
    title: str
    style: Style = bounded


METRICS = {
    "rmse": Metric("RMSE", lambda value: significant(value, 4)),
    "mae": Metric("MAE", lambda value: significant(value, 4)),
    "accuracy": Metric("Accuracy"),
    "majority_accuracy": Metric("Accuracy of the commonest class"),
    "sensitivity": Metric("Sensitivity"),
    "specificity": Metric("Specificity"),
    "balanced_accuracy": Metric("Balanced accuracy"),
    "precision": Metric("Precision"),
    "f1": Metric("F1"),
    "weighted_precision": Metric("Weighted precision"),
    "weighted_f1": Metric("Weighted F1"),
    "auc": Metric("AUC"),
    "brier": Metric("Brier score"),
    "log_loss": Metric("Log loss", significant),
    "r2": Metric("R²"),
    "correlation": Metric("Correlation"),
}


def scores_of(result: Result, part: str) -> dict[str, dict[str, dict[str, Any]]]:
    """The rows of `scores` for one part, by model and then by metric."""
    scores: dict[str, dict[str, dict[str, Any]]] = {}
    for row in records(result, "scores", part=part):
        scores.setdefault(row["model"], {})[row["metric"]] = row
    return scores
