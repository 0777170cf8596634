"""What each variable is worth to each model: a sentence, a chart and a table."""

from collections.abc import Collection

from surveyml.errors import listed
from surveyml.render import charts
from surveyml.render.blocks import Block, Cell, Chapter, Chart, Paragraph, Table, under
from surveyml.render.numbers import gain_cells, percent, significant
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.wording import errors_prefix
from surveyml.sections.effects.wording import by_importance, charted_models, loss_name
from surveyml.sections.importance import TABLES
from surveyml.sections.importance.compute import findings
from surveyml.sections.records import (
    Record,
    favoured_model,
    in_prose,
    model_titles,
    records,
    the_model,
    variable_titles,
)
from surveyml.sections.result import Result
from surveyml.sections.section import Section

MAX_CHARTED = 15
_MARK = "★"


def importance_sentence(result: Result) -> str:
    """What a winning flexible model alone makes use of; else what the favoured model relies on most."""
    model = favoured_model(result.summary) if result.summary["verdict"] == "ml_better" else "regression"
    alone = [in_prose(title) for title in _alone(result, model)]
    if alone and result.summary.get("cause") != "missing_terms":
        return (
            f"Held-out predictions improve with {listed(alone, most=4)} in {the_model(result, model)}, but "
            "not detectably in the regression, which points to a curve or an interaction."
        )
    titles, useful = variable_titles(result), records(result, "importance", model=model, useful=True)
    top = listed([in_prose(titles[row["variable"]]) for row in by_importance(useful)[:3]])
    return top and f"The predictions of {the_model(result, model)} rest most on {top}."


def _chapters(result: Result) -> list[Chapter]:
    if not (rows := records(result, "importance")):
        return []
    titles, best = variable_titles(result), favoured_model(result.summary)
    rows = [row for row in rows if result.study.importance == "all" or row["model"] in ("regression", best)]
    useful = [
        titles[row["variable"]]
        for row in by_importance(rows)
        if row["useful"] and row["model"] == "regression"
    ]
    gist = (
        f"to the regression: {listed(useful, most=4)}"
        if useful
        else "no one variable clearly adds to the rest"
    )
    blocks: list[Block] = [_chart(result, rows), _table(result, rows)]
    if alone := _alone(result, best):
        gist = f"to the flexible model alone: {listed(alone, most=4)}"
        text = (
            f"{_MARK} Useful to {the_model(result, best)} and not detectably to the regression: "
            f"{listed(alone)}. Such a variable works through a curve or an interaction that the regression "
            "has no term for."
        )
        blocks.insert(1, Paragraph(text))
    return [Chapter("What matters", blocks, gist)]


def _alone(result: Result, model: str | None) -> list[str]:
    titles = variable_titles(result)
    return [
        titles[r["variable"]]
        for r in by_importance(records(result, "importance", model=model, flexible_only=True))
    ]


def _permuted(result: Result, rows: Records) -> str:
    models = dict.fromkeys(row["model"] for row in rows if row["method"] == "permutation")
    return listed([the_model(result, model) for model in models])


def _series(result: Result, rows: Records) -> dict[str, str]:
    titles = model_titles(result)
    return {
        row["model"]: titles[row["model"]] + ("" if row["method"] == "refit" else " (permutation)")
        for row in rows
    }


def _chart(result: Result, rows: Records) -> Chart:
    series, titles, best = _series(result, rows), variable_titles(result), favoured_model(result.summary)
    models = charted_models(result, rows)
    rows = [row for row in rows if row["model"] in models]
    alone = {row["variable"] for row in rows if row["flexible_only"] and row["model"] == best}
    ranked = list(dict.fromkeys(row["variable"] for row in by_importance(rows)))
    shown = [name for place, name in enumerate(ranked) if place < MAX_CHARTED or name in alone]
    labels = {name: f"{_MARK} {titles[name]}" if name in alone else titles[name] for name in shown}
    estimates = [
        charts.Estimate(label, row["r2_change"], row["r2_low"], row["r2_high"], series[row["model"]])
        for name, label in labels.items()
        for row in rows
        if row["variable"] == name
    ]
    spec = charts.intervals(estimates, "Fall in held-out R² without the variable", references={0: "none"})
    note = "Approximate 95% intervals. Variables that can stand in for each other each count for little."
    if len(shown) < len(ranked):
        note += f" The table has all {len(ranked):,} variables."
    return Chart("importance", "Importance of each variable", spec, note)


def _table(result: Result, rows: Records) -> Table:
    titles, lines, p = variable_titles(result), [], errors_prefix(result) + "p"
    tests = records(result, "term_tests", model="regression")
    significant_variables = {test["term"] for test in tests if test[p] is not None and test[p] < 0.05}

    def cells(row: Record) -> list[Cell]:
        fall = gain_cells(row["r2_change"], row["r2_low"], row["r2_high"])
        rise = significant(row["loss_change"], signed=True)
        return [
            titles[row["variable"]],
            *fall,
            rise,
            percent(row["rvi"]),
            _reading(row, significant_variables),
        ]

    for model, title in _series(result, rows).items():
        lines += under(title, (cells(row) for row in by_importance(rows) if row["model"] == model))
    loss = loss_name(result)
    note = (
        "Each model is refitted without the variable and all its terms. Proving a gain on held-out rows "
        "takes more than a significant coefficient: a t of about 4. RVI is the size of the change in "
        f"{loss} as a share of the sum over variables; it ignores the sign, so it also credits a variable "
        "that harms the predictions."
    )
    if permuted := _permuted(result, rows):
        note += (
            f" Refitting {permuted} would take longer than the comparison, so the variable is permuted among "
            "similar held-out rows and the change halved. --importance all refits."
        )
    if (used := result.summary["importance_rows"]) < result.summary["scored_rows"]:
        note += f" Measured on {used:,} of the held-out rows."
    columns = ["Variable", "Fall in R²", "95% interval", f"Rise in {loss}", "RVI", "Reading"]
    return Table("importance", "Drop-one importance", columns, lines, note)


def _reading(row: Record, significant_variables: Collection[str]) -> str:
    if row["reason"]:
        return "could not be measured"
    if row["useful"]:
        return "adds, unlike in the regression" if row["flexible_only"] else "adds"
    return "has an effect; gain unproven" if row["variable"] in significant_variables else "gain unproven"


def _lead(result: Result) -> list[Paragraph]:
    return [Paragraph(text)] if (text := importance_sentence(result)) else []


IMPORTANCE = Section(TABLES, findings, _lead, _chapters)
