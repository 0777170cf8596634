"""The migration from format 1, so that all other code knows only today's format.

Saved models need none: their classes have only gained fields with defaults. Tables that held a point for
each respondent are binned or dropped. Sections that format 1 did not have stay absent from the report.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.special import stdtr

from surveyml.models.base import Setting, Trial
from surveyml.sample.sample import Records
from surveyml.sections.learners.tuning import tuning_curves
from surveyml.sections.result import marked
from surveyml.stats.curves import predicted_against_observed


def upgraded_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """A study's options, for its own data. They list every missing code, so no rule may add one."""
    return {**options, "keep_codes": ["*"]}


def upgraded_results(content: Mapping[str, Any]) -> dict[str, Any]:
    """The content of a `results.json`."""
    old = content["tables"]
    tables = {name: _TABLES.get(name, list)(rows) for name, rows in old.items() if name != "svm_points"}
    if curves := _tuning_curves(old.get("tuning", [])):
        tables["tuning_curves"] = curves
    if content["analysis"] == "select":
        tables["coefficients"] = [
            row | {"p": _own_p(row), "full_model_p": row["p"]} for row in old["coefficients"]
        ]
    return {**content, "tables": tables}


def _own_p(row: Mapping[str, Any]) -> float | None:
    """The p-value that agrees with a selected coefficient's 95% interval, Bonferroni's correction included.

    The saved one came from the model with every candidate.
    """
    if not row["se"] or row["high"] is None:
        return None
    distances = np.array([abs(row["estimate"]), row["high"] - row["estimate"]]) / row["se"]
    from_zero, to_limit = stdtr(row["df"] or np.inf, -distances)
    return min(float(0.05 * from_zero / to_limit), 1.0)


def _by_model(rows: Records) -> Iterator[tuple[str, Records]]:
    for model in dict.fromkeys(row["model"] for row in rows):
        yield model, [row for row in rows if row["model"] == model]


def _predicted(rows: Records) -> Records:
    binned = Records()
    for model, own in _by_model(rows):
        observed, predicted = (
            np.array([row[name] for row in own], float) for name in ("observed", "predicted")
        )
        binned += marked(predicted_against_observed(observed, predicted, np.ones(len(own))), model=model)
    return binned


def _assumption_plots(rows: Records) -> Records:
    return [row for row in rows if row["check"] not in ("normal_residuals", "influential_rows")]


def _influential_rows(rows: Records) -> Records:
    return [row | dict.fromkeys(["cooks_distance", "leverage", "dfbetas"]) for row in rows]


def _tree(rows: Records) -> Records:
    """A node's condition was one text, such as "≤ 0.5" or "North / West"."""
    nodes = []
    for row in map(dict, rows):
        condition, numeric = row.pop("condition"), row.pop("numeric")
        if numeric:
            relation, cut = condition.split()
            nodes.append(row | {"relation": relation, "cut": float(cut), "levels": ""})
        else:
            nodes.append(row | {"relation": "in" if condition else "", "cut": None, "levels": condition})
    return nodes


def _tuning_curves(rows: Records) -> Records:
    curves = Records()
    for model, own in _by_model([row for row in rows if row["score"] is not None]):
        trials = [Trial(_setting(row["setting"]), row["score"]) for row in own]
        chosen = next((_setting(row["setting"]) for row in own if row["chosen"]), {})
        curves += marked(tuning_curves(trials, chosen), model=model)
    return curves


def _setting(text: str) -> Setting:
    """From text such as "C=4, multiclass=ovo"."""
    setting: dict[str, float | str] = {}
    for name, _, value in (pair.partition("=") for pair in text.split(", ")):
        setting[name] = value
        with suppress(ValueError):
            setting[name] = float(value)
    return setting


_TABLES: dict[str, Callable[[Records], Records]] = {
    "predicted": _predicted,
    "tree": _tree,
    "assumption_plots": _assumption_plots,
    "influential_rows": _influential_rows,
}
