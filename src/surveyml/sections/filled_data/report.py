"""The report of `impute`: what was filled, how well, and how to use the file."""

import itertools
from pathlib import Path

from surveyml.errors import counted, listed
from surveyml.render.blocks import Block, Cell, Chapter, Code, Document, Paragraph, Row, Table, under
from surveyml.render.citations import paper_section
from surveyml.render.numbers import count, percent, significant
from surveyml.sections.filled_data.accuracy import FOLDS
from surveyml.sections.filled_data.output import COPY, ROW
from surveyml.sections.imputation.report import chained_phrase
from surveyml.sections.records import Record, records, variable_titles
from surveyml.sections.result import Result
from surveyml.sections.sample.paper import software_sentence
from surveyml.sections.sample.report import sample_lead, sample_sections


def document(result: Result) -> Document:
    study, summary = result.study, result.summary
    names = [row["variable"] for row in records(result, "imputation")]
    pieces = [study.data and Path(study.data).name, counted(summary["rows"], "row"), summary["design"]]
    times = f" in each of {summary['draws']} completions" * (summary["draws"] > 1)
    sections = [_distributions(result), _use(result), _methods(result), *sample_sections(result)]
    return Document(
        f"Filling: {listed(names, most=4)}",
        " · ".join(filter(None, pieces)),
        f"{counted(summary['filled'], 'cell')} filled{times}" if summary["filled"] else "Nothing to fill",
        [Paragraph(summary["text"]), _errors(result), *sample_lead(result)],
        sections,
    )


def _errors(result: Result) -> Table:
    rows = []
    for row in records(result, "imputation"):
        style, measure = (significant, "mean error") if row["metric"] == "mae" else (percent, "share wrong")
        counts = count(row["filled"]), count(row["not_applicable"])
        rows.append(Row([row["label"], *counts, measure, style(row["error"]), style(row["median_error"])]))
    note = (
        f"Errors are on known answers, masked in {FOLDS} folds: the mean absolute error in the variable's "
        "own units, or the share of wrong categories. For categories, the median is the commonest answer."
    )
    if result.summary["draws"] > 1:
        note += " The errors are those of the best guess; a random draw errs more, on purpose."
    columns = ["Variable", "Filled", "Not applicable", "Measure", "SVM", "Median"]
    return Table("imputation", "Cells filled, and the error on masked values", columns, rows, note)


def _distributions(result: Result) -> Chapter:
    def cells(row: Record) -> list[Cell]:
        style = percent if row["statistic"] == "share" else significant
        name: str = {"mean": "Mean", "sd": "Standard deviation"}.get(row["statistic"]) or row["level"]
        return [name, style(row["answered"]), style(row["filled"])]

    titles, rows = variable_titles(result), []
    for name, own in itertools.groupby(records(result, "filled_values"), lambda row: row["variable"]):
        rows += under(titles[name], map(cells, own))
    note = "The two differ where those who did not answer differ on the predictors."
    note += " Best guesses vary less than answers do." * (result.summary["draws"] == 1)
    table = Table("filled_values", "Answers and filled values", ["", "Answered", "Filled"], rows, note)
    return Chapter("What was filled in", [table] if rows else [], "beside the answers", folded=False)


def _use(result: Result) -> Chapter:
    filled = records(result, "imputation")
    flags = listed([row["flag"] for row in filled])
    blocks: list[Block] = [Paragraph(f"A 1 in {flags} marks a filled cell. Every other cell is as it was.")]
    if result.summary["draws"] > 1:
        text = (
            f"The original rows come first, with {COPY} = 0, then each completion; {ROW} numbers the rows "
            "within each. Never analyse the stack as one sample. Every variable of your analysis, its "
            "outcome too, should be among the predictors listed under Variables. To pool:"
        )
        commands = (
            f"SPSS   SPLIT FILE LAYERED BY {COPY}.",
            f"Stata  mi import flong, m({COPY}) id({ROW}) imputed(THE FILLED VARIABLES) clear",
            f"R      mitools::imputationList(split(d, d${COPY})[-1])",
        )
        blocks += [Paragraph(text), Code("\n".join(commands))]
    return Chapter("Using the file", blocks, "flags" + " and pooling" * (result.summary["draws"] > 1))


def _methods(result: Result) -> Chapter:
    study, summary = result.study, result.summary
    filled = [f"{row['label']} ({row['filled']:,})" for row in records(result, "imputation") if row["filled"]]
    how = (
        f"imputed {summary['draws']} times (Rubin, 1987) by {chained_phrase(True, bool(study.cluster))}"
        if summary["draws"] > 1
        else "filled once by radial support vector machines (Cortes & Vapnik, 1995), each with the nearest "
        "answer that occurs in the data"
    )
    sentences = [
        f"Among {counted(summary['rows'], 'record')}, missing values of {listed(filled)} were {how}.",
        *([f"The models were weighted by {study.weights}."] if study.weights else []),
        "Values were assumed to be missing at random, given the other variables.",
        software_sentence(result),
    ]
    return paper_section(sentences if filled else [])
