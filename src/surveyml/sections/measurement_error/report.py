"""The coefficients corrected for measurement error, and the comparison as error is added."""

from surveyml.errors import listed
from surveyml.render import charts
from surveyml.render.blocks import Block, Cell, Chapter, Chart, Paragraph, Row, Table
from surveyml.render.numbers import bounded, fixed, significant
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.wording import (
    by_class,
    estimate_style,
    inference_cells,
    term_name,
    term_rows,
    units_note,
)
from surveyml.sections.effects.wording import VERDICTS, charted_models, ranked_variables
from surveyml.sections.measurement_error import TABLES
from surveyml.sections.measurement_error.compute import findings
from surveyml.sections.records import Record, records, variable_titles
from surveyml.sections.result import Result
from surveyml.sections.section import Section
from surveyml.sections.verdict.standings_report import gains_chart, standings_table

MAX_PANELS = 6
_ADDED = "Added error (× the present variance)"


def _chapters(result: Result) -> list[Chapter]:
    corrected, scores = records(result, "simex"), records(result, "error_scores")
    blocks: list[Block] = [Paragraph(f"The reliability is taken to be {_reliabilities(result)}.")]
    blocks += [Paragraph(note["text"]) for note in records(result, "notes", code="simex_failed")]
    gists = []
    if corrected:
        blocks += [_coefficients(result, corrected), *_paths(result, corrected)]
        gists.append(_largest_change(corrected))
    if not scores:
        return [Chapter("Measurement error", blocks, "; ".join(gists) or "not corrected")]
    note = (
        "Every model is tuned and fitted afresh after normal error is added. At 1 the error variance is "
        "twice what it is now."
    )
    blocks += [
        standings_table(
            result, "error_scores", "The comparison as error is added", scores, "added", "Added error",
            lambda value: fixed(value, 1), note,
        ),
        *gains_chart(result, "error_gains", "Gain as error is added", scores, "added", _ADDED),
        *_importance(result),
    ]  # fmt: skip
    gist = "; ".join(gists + _verdict_change(scores)) or "not corrected"
    return [Chapter("Measurement error", blocks, gist)]


def measurement_error_methods(result: Result) -> list[str]:
    sentences = []
    if "simex" in result.tables:
        sentences.append(
            "Coefficients were corrected for measurement error by simulation and extrapolation (SIMEX; "
            "Cook & Stefanski, 1994), with a rational extrapolant and sandwich errors, taking the "
            f"reliability to be {_reliabilities(result)}."
        )
    if "error_scores" in result.tables:
        sentences.append("The comparison was repeated with 0.5, 1 and 2 times the error variance added.")
    return sentences


def _reliabilities(result: Result) -> str:
    titles, rows = variable_titles(result), records(result, "reliabilities")
    sources = {"alpha": " (Cronbach's alpha)", "given": ""}
    return listed(
        [f"{bounded(r['reliability'], 2)} for {titles[r['variable']]}{sources[r['source']]}" for r in rows],
        most=len(rows),
    )


def _name(row: Record) -> str:
    return term_name({**row, "reference": ""}) + (f" ({row['class']})" if row.get("class") else "")


def _largest_change(corrected: Records) -> str:
    """Of the unreliable slopes, the one that moves by the most standard errors."""
    rows = [row for row in corrected if row["has_error"] and row["se"] and not row["level"]]
    if not rows:
        return "corrected coefficients"
    row = max(rows, key=lambda row: abs(row["estimate"] - row["uncorrected"]) / row["se"])
    before, after = significant(row["uncorrected"]), significant(row["estimate"])
    return f"the slope of {_name(row)} goes from {before} to {after} once corrected"


def _verdict_change(scores: Records) -> list[str]:
    verdicts = list(dict.fromkeys(row["verdict"] for row in scores if row["verdict"]))
    if len(verdicts) > 1:
        return [f"with more error the verdict becomes “{VERDICTS[verdicts[1]]}”"]
    return ["the verdict holds with more error"] if verdicts else []


def _coefficients(result: Result, corrected: Records) -> Table:
    def cells(row: Record) -> list[Cell]:
        style = estimate_style(row["se"])
        return [style(row["uncorrected"]), *inference_cells(row), style(row["quadratic"])]

    lines: list[Row] = []
    for _, contrast, rows in by_class(corrected):
        lines += [Row([contrast.removeprefix(": ")], "heading")] if contrast else []
        lines += term_rows(rows, cells)
    note = (
        f"{units_note(result)} The standard errors take the reliabilities as "
        "known, and the measurement error as random and unrelated to anything else. The last column is the "
        "usual quadratic extrapolation, which corrects only part of the bias."
    )
    columns = ["", "B as measured", "Corrected B", "SE", "95% CI", "p", "Quadratic"]
    return Table("simex", "Coefficients corrected for measurement error (SIMEX)", columns, lines, note)


def _paths(result: Result, corrected: Records) -> list[Block]:
    path, plots = records(result, "simex_path"), []
    for row in [row for row in corrected if row["has_error"]][:MAX_PANELS]:
        own = (step for step in path if (step["term"], step["class"]) == (row["term"], row.get("class")))
        points = [
            charts.Point(-1, row["estimate"], marked=True),
            *(charts.Point(s["added"], s["estimate"]) for s in own),
        ]
        plots.append((_name(row), charts.lines(points, _ADDED, "B", dots=True)))
    note = "0 is the data as measured. The ringed point, at −1, is extrapolated to no error."
    return (
        [Chart("simex_path", "Coefficients as error is added", charts.panels(plots), note)] if plots else []
    )


def _importance(result: Result) -> list[Block]:
    if not (rows := records(result, "error_importance")):
        return []
    models, titles = charted_models(result, rows), variable_titles(result)
    unreliable = ranked_variables(result, records(result, "reliabilities"))
    plots = []
    for name in list(dict.fromkeys(unreliable + ranked_variables(result, rows)))[:MAX_PANELS]:
        own = (row for row in rows if row["variable"] == name and row["model"] in models)
        points = [charts.Point(row["added"], row["r2_change"], models[row["model"]]) for row in own]
        title = f"{titles[name]} (error added)" if name in unreliable else titles[name]
        plots.append((title, charts.lines(points, _ADDED, "Importance (R²)", dots=True)))
    note = "A variable that gains importance as error is added to another is acting as its proxy."
    return [
        Chart("error_importance", "Importance as error is added", charts.panels(plots, share_y=True), note)
    ]


MEASUREMENT_ERROR = Section(
    TABLES, findings, chapters=_chapters, method=measurement_error_methods, needs="reliabilities"
)
