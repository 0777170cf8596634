"""The report of `inspect`: each variable as it will be read, what was decided, and what is still open."""

import itertools
from collections.abc import Sequence
from pathlib import PurePath

from surveyml.errors import counted, listed
from surveyml.files.spelling import spelt
from surveyml.render.blocks import (
    Block,
    Caution,
    Chapter,
    Code,
    Document,
    Number,
    Paragraph,
    Row,
    Table,
    under,
)
from surveyml.render.numbers import count
from surveyml.sections.derived.report import DERIVED
from surveyml.sections.records import Record
from surveyml.sections.result import Result
from surveyml.study import as_arguments

MAX_NOTES = 12
MAX_IN_DETAIL = 10
"""Up to this many variables, the terminal shows every answer and its count."""


def document(result: Result) -> Document:
    summary, variables = result.summary, result.tables["variables"].to_dict("records")
    notes = result.tables["notes"].to_dict("records")
    answers = _answers(result.tables["values"].to_dict("records"))
    in_detail = bool(result.study.columns) and len(variables) <= MAX_IN_DETAIL
    lead: list[Block] = [_variables(variables), *answers[:in_detail], *DERIVED.lead(result)]
    lead += [*_notes(notes), *_design(result)]
    if summary["asking"]:
        lead += [Paragraph("A model that uses these variables will stop and ask:"), Code(summary["asking"])]
    sections = [Chapter("Answers", answers)] if answers and not in_detail else []
    if len(notes) > MAX_NOTES:
        sections.append(Chapter("Every decision", [Paragraph(note["text"]) for note in notes]))
    name = PurePath(result.study.data).name if result.study.data else "the data"
    questions = (
        counted(summary["open_questions"], "open question") if summary["asking"] else "no open questions"
    )
    return Document(
        f"How {name} is read",
        f"{counted(summary['rows'], 'row')}, {counted(summary['columns'], 'variable')}",
        f"{summary['usable']:,} of {counted(len(variables), 'variable')} usable as predictors; {questions}",
        lead,
        sections,
    )


def _variables(variables: Sequence[Record]) -> Table:
    rows = [
        [
            row["variable"],
            _shortened(row["label"], 60),
            f"{row['kind']} (left out: {row['left_out']})" if row["role"] == "left out" else row["kind"],
            _shortened(row["values"], 90),
            count(row["missing"]),
            ", ".join(map(spelt, row["missing_codes"])),
        ]
        for row in variables
    ]
    columns = ["Variable", "Label", "Kind", "Values", "Missing", "Missing codes"]
    used = [j for j in range(len(columns)) if any(row[j] for row in rows)]
    return Table(
        "variables",
        "Variables",
        [columns[j] for j in used],
        [Row([row[j] for j in used]) for row in rows],
        "A variable that is left out is used only if you name it. --categorical and --numeric change a kind.",
    )


def _answers(values: Sequence[Record]) -> list[Block]:
    rows = []
    for name, own in itertools.groupby(values, lambda row: row["variable"]):
        rows += under(
            name, ([r["label"], Number(r["code"], spelt(r["code"])), count(r["count"])] for r in own)
        )
    return [Table("values", "Answers", ["Answer", "Code", "Rows"], rows)] if rows else []


def _notes(notes: Sequence[Record]) -> list[Block]:
    blocks: list[Block] = [(Caution if note["caution"] else Paragraph)(note["text"]) for note in notes]
    if len(blocks) <= MAX_NOTES:
        return blocks
    more = counted(len(blocks) - MAX_NOTES, "more decision")
    return [
        *blocks[:MAX_NOTES],
        Paragraph(f"{more}: name variables with --columns, or see them all with --json."),
    ]


def _design(result: Result) -> list[Block]:
    found = result.summary["design_columns"]
    if not found:
        return []
    roles = "; ".join(f"{role}: {listed(names, 'or', most=4)}" for role, names in found.items())
    example = as_arguments({role: names[0] for role, names in found.items()})
    return [
        Paragraph(f"The file seems to have a survey design ({roles}). To use it, for example:"),
        Code(example),
    ]


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"
