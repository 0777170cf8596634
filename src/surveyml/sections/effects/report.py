"""Effect curves over the regression's line, and average marginal effects."""

import itertools
from typing import Any

import numpy as np

from surveyml.errors import listed
from surveyml.render import charts
from surveyml.render.blocks import Block, Cell, Chapter, Chart, Table
from surveyml.render.charts.style import Spec
from surveyml.render.numbers import count, significant
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.wording import (
    errors_prefix,
    estimate_style,
    inference_cells,
    se_title,
    term_rows,
)
from surveyml.sections.effects import TABLES
from surveyml.sections.effects.compute import findings
from surveyml.sections.effects.paper import effect_sentences
from surveyml.sections.effects.wording import (
    by_importance,
    charted_models,
    predicted,
    prediction_plot,
    ranked_variables,
)
from surveyml.sections.records import (
    Record,
    family_of,
    favoured_model,
    records,
    the_model,
    variable_titles,
)
from surveyml.sections.result import Result
from surveyml.sections.section import Section

MAX_CURVES_DRAWN = 9
MAX_FACTORS_DRAWN = 4
MAX_LEVELS_DRAWN = 12
_BENT = 0.25
"""A curve bends if it leaves its own straight line by this share of its range."""


def _chapters(result: Result) -> list[Chapter]:
    effects, curves = records(result, "marginal_effects"), records(result, "effect_curves")
    numbers, levels = ([row for row in curves if (row["level"] is None) == flag] for flag in (True, False))
    blocks = [*_curves(result, numbers), *_levels(result, levels), _table(result, effects)]
    gist = _foremost(result, effects) or "curves and average marginal effects"
    if bent := _bent(result, numbers):
        gist = f"{listed(bent, most=3)} {'bends' if len(bent) == 1 else 'bend'}; average marginal effects"
    return [Chapter("Effects", blocks, gist)]


def effects_methods(result: Result) -> list[str]:
    return [
        "Effects are average marginal effects with delta-method intervals, and curves are mean predictions "
        "with one variable set and the others as observed."
    ]


def _foremost(result: Result, effects: Records) -> str:
    """The regression's effect of the variable that it relies on most, if one figure gives it."""
    useful = by_importance(records(result, "importance", model="regression", useful=True))
    own = [
        r for r in effects if useful and (r["model"], r["variable"]) == ("regression", useful[0]["variable"])
    ]
    if len(own) != 1 or own[0]["estimate"] is None:
        return ""
    (row,) = own
    scale, unit = family_of(result).change_unit
    size = f"{significant(row['estimate'] * scale, 2, signed=True)}{unit}"
    step = "per unit" if row["level"] is None else f"for {row['level']} against {row['reference']}"
    return f"{variable_titles(result)[row['variable']]}: {size} {step}"


def _bent(result: Result, curves: Records) -> list[str]:
    """The variables that are useful to a winning challenger, and whose curve is far from straight."""
    summary, best, bent = result.summary, favoured_model(result.summary), []
    if summary["verdict"] != "ml_better" or not family_of(result).single_index:
        return []
    for name in ranked_variables(result, records(result, "importance", model=best, useful=True)):
        points = [(r["x"], r["prediction"]) for r in curves if (r["model"], r["variable"]) == (best, name)]
        if len(points) > 2:
            x, y = np.transpose(points)
            if np.abs(y - np.polynomial.Polynomial.fit(x, y, 1)(x)).max() > _BENT * np.ptp(y) > 0:
                bent.append(variable_titles(result)[name])
    return bent


def _panels(result: Result, rows: Records, most: int) -> tuple[list[tuple[str, Spec]], str]:
    """A plot for each variable and perhaps each class; and a sentence if some are left out."""
    models, titles = charted_models(result, rows), variable_titles(result)
    classes, variables = dict.fromkeys(row["class"] for row in rows), ranked_variables(result, rows)
    shown, plots = variables[: max(most * (1 + (len(classes) > 1)) // len(classes), 1)], []
    for name, of_class in itertools.product(shown, classes):
        own = [r for r in rows if (r["variable"], r["class"]) == (name, of_class) and r["model"] in models]
        # Curves share one axis, so their class goes into their titles.
        in_title = of_class and own[0]["level"] is None
        series, axis = (
            [models[row["model"]] for row in own],
            predicted(result, None if in_title else of_class),
        )
        title = f"{titles[name]}: {of_class}" if in_title else titles[name]
        plots.append((title, prediction_plot(result, own, series, "", axis)))
    return plots, " The most important variables are shown." if len(shown) < len(variables) else ""


def _curves(result: Result, rows: Records) -> list[Block]:
    if not rows:
        return []
    plots, more = _panels(result, rows, MAX_CURVES_DRAWN)
    note = (
        "The mean prediction if everyone had this value and kept their other answers, with the "
        "regression's 95% band. These describe the models, not causes."
    )
    tells = result.summary.get("cause") in ("missing_terms", "flexible")
    return [Chart("effect_curves", "Effect curves", charts.panels(plots, share_y=True), note + more, tells)]


def _levels(result: Result, rows: Records) -> list[Block]:
    many = {row["variable"] for row in rows if row["x"] >= MAX_LEVELS_DRAWN}
    if not (rows := [row for row in rows if row["variable"] not in many]):
        return []
    plots, more = _panels(result, rows, MAX_FACTORS_DRAWN)
    note = "The mean prediction if everyone were in this category, with the regression's 95% interval."
    return [Chart("effect_levels", "Predictions by category", charts.panels(plots, columns=2), note + more)]


def _table(result: Result, effects: Records) -> Table:
    others = {m: title for m, title in charted_models(result, effects).items() if m != "regression"}
    estimates = {(r["model"], r["variable"], r["level"], r["class"]): r["estimate"] for r in effects}
    prefix, titles = errors_prefix(result), variable_titles(result)
    own = [r for r in effects if r["model"] == "regression"]

    def as_term(row: Record) -> dict[str, Any]:
        level = ": ".join(filter(None, [row["level"], row["class"] and f"P({row['class']})"]))
        beside = [estimates[model, row["variable"], row["level"], row["class"]] for model in others]
        words = {"role": "slope", "whole_term": row["variable"], "label": titles[row["variable"]]}
        return {**row, **words, "level": level, "beside": beside}

    def cells(row: Record) -> list[Cell]:
        return [*inference_cells(row, prefix), *map(estimate_style(row[f"{prefix}se"]), row["beside"])]

    lines = term_rows([as_term(row) for name in titles for row in own if row["variable"] == name], cells)
    columns = ["", "Regression", se_title(result, prefix), "95% CI", "p", *others.values()]
    return Table("marginal_effects", "Average marginal effects", columns, lines, _note(result, effects))


def _note(result: Result, effects: Records) -> str:
    what = predicted(result)
    note = (
        f"The mean change in the {what[0].lower()}{what[1:]} for one more unit of a number, or against the "
        "reference category. The regression's errors are by the delta method"
        f"{', design-based' if result.summary.get('design') else ''}."
    )
    rows = {row["model"]: row["rows"] for row in effects}
    if rows["regression"] < result.summary["training_rows"]:
        note += f" Its effects are averaged over {count(rows['regression'])} rows drawn at random."
    if others := [model for model in charted_models(result, effects) if model != "regression"]:
        note += (
            f" For {listed([the_model(result, model) for model in others])}, a slope is measured between "
            f"nearby values, on {count(rows[others[0]])} rows, and has no interval."
        )
    return note


MAIN_EFFECTS = Section[object](results=effect_sentences)
"""The findings that open a paper's results, from the tables of `EFFECTS`."""
EFFECTS = Section(TABLES, findings, chapters=_chapters, method=effects_methods, needs="marginal_effects")
