"""What each variable is worth to each model: a sentence, a chart and a table."""

from surveyml.errors import listed
from surveyml.render import charts
from surveyml.render.blocks import Block, Cell, Chapter, Chart, Paragraph, Table, under
from surveyml.render.numbers import gain_cells, percent, significant
from surveyml.sample.sample import Records
from surveyml.sections.effects.wording import by_importance, charted_models, loss_name
from surveyml.sections.importance import TABLES
from surveyml.sections.importance.compute import findings
from surveyml.sections.records import Record, in_prose, model_titles, records, the_model, variable_titles
from surveyml.sections.result import Result
from surveyml.sections.section import Section

MAX_CHARTED = 15
_MARK = "★"


def importance_sentence(result: Result) -> str:
    """What a winning flexible model alone makes use of; else what the favoured model relies on most."""
    model = result.summary["best"] if result.summary["verdict"] == "ml_better" else "regression"
    if alone := [in_prose(title) for title in _alone(result, model)]:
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
    titles, best = variable_titles(result), result.summary["best"]
    useful = list(dict.fromkeys(titles[row["variable"]] for row in by_importance(rows) if row["useful"]))
    gist = listed(useful, most=4) if useful else "no variable makes a detectable contribution"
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


def importance_methods(result: Result) -> list[str]:
    if not (rows := records(result, "importance")):
        return []
    sentences = [
        "The importance of a variable is the fall in held-out R² when a model is refitted without it, with "
        "the same settings and the same division of the rows."
    ]
    if permuted := _permuted(result, rows):
        sentences.append(
            f"For {permuted}, the variable was instead permuted among held-out rows alike on the other "
            "predictors, and the fall was halved to put it on the same scale."
        )
    return sentences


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
        row["model"]: titles[row["model"]] + " (permutation)" * (row["method"] != "refit") for row in rows
    }


def _chart(result: Result, rows: Records) -> Chart:
    series, titles, best = _series(result, rows), variable_titles(result), result.summary["best"]
    models = charted_models(result, rows)
    rows = [row for row in rows if row["model"] in models]
    alone = {row["variable"] for row in rows if row["flexible_only"] and row["model"] == best}
    ranked = list(dict.fromkeys(row["variable"] for row in by_importance(rows)))
    shown = [name for place, name in enumerate(ranked) if place < MAX_CHARTED or name in alone]
    labels = {name: f"{_MARK} " * (name in alone) + titles[name] for name in shown}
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
    titles, lines = variable_titles(result), []

    def cells(row: Record) -> list[Cell]:
        fall = gain_cells(row["r2_change"], row["r2_low"], row["r2_high"])
        rise = significant(row["loss_change"], signed=True)
        return [titles[row["variable"]], *fall, rise, percent(row["rvi"]), _reading(row)]

    for model, title in _series(result, rows).items():
        lines += under(title, (cells(row) for row in by_importance(rows) if row["model"] == model))
    loss = loss_name(result)
    note = (
        f"Each model is refitted without the variable and all its terms. RVI is the size of the change in "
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


def _reading(row: Record) -> str:
    if row["reason"]:
        return "could not be measured"
    if row["flexible_only"]:
        return "useful, unlike in the regression"
    return "useful" if row["useful"] else "no detectable contribution"


def _lead(result: Result) -> list[Paragraph]:
    return [Paragraph(text)] if (text := importance_sentence(result)) else []


IMPORTANCE = Section(TABLES, findings, _lead, _chapters, importance_methods)
