"""Looking things up in a result's long tables."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from surveyml.outcomes import FAMILIES
from surveyml.outcomes.family import Family
from surveyml.sample.sample import Records
from surveyml.sections.result import Result
from surveyml.validation.challengers import with_article

Record = Mapping[str, Any]

LEVEL = 0.05
"""A paper's sentences call a result clear below this p-value."""


def records(result: Result, table: str, **where: Any) -> Records:
    """The rows of a table, which may be absent, whose columns have these values. A missing cell is None."""
    if table not in result.tables or result.tables[table].empty:
        return []
    frame = result.tables[table]
    # A report asks hundreds of times, and NumPy answers ten times sooner than pandas.
    names, cells = frame.columns.tolist(), frame.to_numpy(object, na_value=None)
    for column, value in where.items():
        cells = cells[cells[:, frame.columns.get_loc(column)] == value]
    return [dict(zip(names, row, strict=True)) for row in cells.tolist()]


def in_prose(label: str) -> str:
    """A variable's label within a sentence, where several words need quotation marks."""
    return f"“{label}”" if " " in label else label


def model_titles(result: Result) -> dict[str, str]:
    """Each model's name as a table or chart shows it, the regression first."""
    return {row["model"]: capitalised(row["title"]) for row in records(result, "models")}


def the_model(result: Result, model: str) -> str:
    """A model's name within a sentence."""
    return with_article(model, records(result, "models", model=model)[0]["title"])


def deciding_model(result: Result) -> str:
    """The model whose gain is the verdict: the stack, or in results without one the best challenger."""
    return "stack" if "stack_weights" in result.tables else result.summary["best"]


def favoured_model(summary: Record) -> str:
    """The model to set beside the regression in a report: the stack if it won, else the best challenger."""
    return "stack" if summary["verdict"] == "ml_better" and summary.get("cause") else summary["best"]


def scale_directions(result: Result) -> dict[str, str]:
    """The ends of each labelled scale that has one slope in the regression: "1 = Never … 5 = Always"."""
    return {row["term"]: row["direction"] for row in records(result, "coefficients") if row.get("direction")}


def variable_titles(result: Result) -> dict[str, str]:
    """Each variable's label, or its name where it has none. A shared label is followed by the name."""
    titles = {row["variable"]: row["label"] or row["variable"] for row in records(result, "variables")}
    uses = Counter(titles.values())
    return {name: title if uses[title] == 1 else f"{title} ({name})" for name, title in titles.items()}


def family_of(result: Result) -> Family:
    """The kind of outcome, with its words for reports."""
    return FAMILIES[result.summary["outcome_kind"]]


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
