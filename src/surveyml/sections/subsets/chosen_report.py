"""The chosen model's coefficients, and the coefficients averaged over models."""

from dataclasses import replace

from surveyml.errors import counted
from surveyml.render.blocks import Chapter, Row, Table
from surveyml.render.numbers import significant
from surveyml.sections.coefficients.report import coefficient_blocks, term_name
from surveyml.sections.records import records
from surveyml.sections.result import Result
from surveyml.sections.subsets.chosen import SELECTED
from surveyml.sections.subsets.models_report import weights_scope

_AFTER_A_SEARCH = (
    "The search chose these terms for looking strong, so B leans away from zero and the ordinary p-values "
    "would mislead. Each p comes instead from the model with every candidate, and both p and the interval "
    "have a Bonferroni correction for the number of candidate coefficients. A kept term's are not "
    "corrected, and a term that another builds on has no p of its own."
)


def chosen_section(result: Result) -> Chapter:
    table, gist = coefficient_blocks(result, SELECTED)[0], counted(len(result.summary["terms"]), "term")
    table = replace(table, note=f"{table.note} {_AFTER_A_SEARCH}")
    return Chapter("The chosen model", [table], gist, folded=False)


def averaging_section(result: Result) -> Chapter:
    rows = [
        Row([term_name(row), significant(row["estimate"]), significant(row["when_present"])])
        for row in records(result, "averaged_coefficients")
        if row["when_present"] is not None
    ]
    over = weights_scope(result)
    note = (
        f"Averaged by Akaike weight over {over}. The first column counts an absent term as zero, and so "
        "shrinks the doubtful ones; the second averages only the models that hold the term."
    )
    columns = ["", "B", "B when present"]
    table = Table("averaged_coefficients", "Model-averaged coefficients", columns, rows[1:] + rows[:1], note)
    return Chapter("Model averaging", [table], f"over {over}")
