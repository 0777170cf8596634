"""The report of `impute`: what was filled, how well, and how to use the file."""

import itertools
from pathlib import Path

from surveyml.errors import counted, listed
from surveyml.render.blocks import Block, Cell, Chapter, Code, Paragraph, Row, Table, under
from surveyml.render.numbers import count, percent, significant
from surveyml.sections.derived.report import derived_sentences
from surveyml.sections.filled_data import ACCURACY_TABLES, VALUES_TABLES
from surveyml.sections.filled_data.compute import (
    FOLDS,
    UNDERSTATES,
    Imputed,
    accuracy_findings,
    values_findings,
)
from surveyml.sections.filled_data.output import COPY, ROW
from surveyml.sections.imputation.report import chained_phrase
from surveyml.sections.records import Record, records, variable_titles
from surveyml.sections.result import Result
from surveyml.sections.section import Section


def answer(result: Result) -> str:
    study, errors = result.study, records(result, "imputation")
    filled = {row["variable"]: row["filled"] for row in errors if row["filled"]}
    written = f" The data are in {Path(study.to).name}." if study.to else " No file was written (see --to)."
    if not filled:
        return f"There was no gap to fill in {listed([row['variable'] for row in errors])}.{written}"
    what = f"{counted(sum(filled.values()), 'cell')} of {listed(list(filled))}"
    if study.draws:
        return f"Drew {study.draws} random completions of {what}, to be analysed apart and pooled.{written}"
    return f"Filled {what} with support vector machines' best guesses.{written} {UNDERSTATES}"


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
    if result.study.cluster:
        note += " The rows of a cluster share a fold."
    if result.summary["draws"] > 1:
        note += " The errors are those of the best guess; a random draw errs more, on purpose."
    columns = ["Variable", "Filled", "Not applicable", "Measure", "SVM", "Median"]
    return Table(
        "imputation", "Cells filled, and the error on masked values", columns, rows, note, for_paper=True
    )


def _distributions(result: Result) -> Chapter:
    def cells(row: Record) -> list[Cell]:
        style = percent if row["statistic"] == "share" else significant
        name: str = {"mean": "Mean", "sd": "Standard deviation"}.get(row["statistic"]) or row["level"]
        return [name, style(row["answered"]), style(row["filled"])]

    titles, rows = variable_titles(result), []
    for name, own in itertools.groupby(records(result, "filled_values"), lambda row: row["variable"]):
        rows += under(titles[name], map(cells, own))
    note = "The two differ where those who did not answer differ on the predictors."
    if result.summary["draws"] == 1:
        note += " Best guesses vary less than answers do."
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
    return Chapter("Using the file", blocks, "flags and pooling" if result.summary["draws"] > 1 else "flags")


def _method(result: Result) -> list[str]:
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
    ]
    return [*derived_sentences(result), *sentences] if filled else []


ACCURACY = Section[Imputed](
    ACCURACY_TABLES,
    accuracy_findings,
    lead=lambda result: [Paragraph(result.summary["text"]), _errors(result)],
    method=_method,
)
FILLED_VALUES = Section[Imputed](
    VALUES_TABLES, values_findings, chapters=lambda result: [_distributions(result)]
)
FILLED_FILE = Section[Imputed](chapters=lambda result: [_use(result)])
