"""The chosen model's coefficients, and the coefficients averaged over models."""

from dataclasses import replace

from surveyml.errors import counted
from surveyml.render.blocks import Chapter, Row, Table
from surveyml.render.numbers import p_value, significant
from surveyml.sections.coefficients.report import coefficient_blocks
from surveyml.sections.coefficients.wording import term_name
from surveyml.sections.records import records
from surveyml.sections.result import Findings, Result
from surveyml.sections.section import Section
from surveyml.sections.subsets import SELECTED
from surveyml.sections.subsets.chosen import AVERAGING_TABLES, TABLES
from surveyml.sections.subsets.chosen.compute import averaged_rows, model_findings
from surveyml.sections.subsets.ranking.report import weights_scope
from surveyml.sections.subsets.search.selection import Selection

AFTER_A_SEARCH = (
    "Every figure is from this model. The search chose its terms for looking strong, so B leans away from "
    "zero, and their p-values and intervals have a Bonferroni correction for the number of candidate "
    "coefficients. Those of kept terms and the intercept have none."
)
_CORRECTED = {"p": "Corrected p", "95% CI": "Corrected 95% CI"}
_METHOD = (
    "The chosen terms' p-values and intervals have a Bonferroni correction for the number of candidate "
    "coefficients. Each term was also tested in the model with every candidate."
)


def chosen_section(result: Result) -> Chapter:
    table, gist = coefficient_blocks(result, SELECTED)[0], counted(len(result.summary["terms"]), "term")
    columns = [_CORRECTED.get(heading, heading) for heading in table.columns]
    tables = [replace(table, columns=columns, note=f"{table.note} {AFTER_A_SEARCH}", for_paper=True)]
    added = records(result, "terms", chosen=True, kept=False)
    if any(row["p"] is not None for row in added):
        note = (
            "No search chose this model, so its tests need only a Bonferroni correction for "
            f"{counted(result.summary['candidates'], 'candidate')}. A term can matter in the chosen model "
            "and not here, if other candidates say much the same."
        )
        rows = [Row([row["label"], p_value(row["p"])]) for row in added]
        title = "The chosen terms, tested in the model with every candidate"
        tables.append(Table("full_model_tests", title, ["Term", "p in the full model"], rows, note))
    return Chapter("The chosen model", tables, gist, folded=False)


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


def _findings(run: Selection, _: Findings) -> list[Findings]:
    return [model_findings(run.spec.data, run.plan, run.winner, run.full_model_tests)]


CHOSEN = Section(
    TABLES, _findings, chapters=lambda result: [chosen_section(result)], method=lambda _: [_METHOD]
)
AVERAGING = Section[Selection](
    AVERAGING_TABLES,
    lambda run, _: [Findings(tables={"averaged_coefficients": averaged_rows(run)})],
    chapters=lambda result: [averaging_section(result)],
)
