"""What every analysis reports of its sample: how variables were read, which rows were lost, and notes."""

from collections.abc import Iterable
from pathlib import Path

from surveyml.errors import counted, listed
from surveyml.render.blocks import Block, Caution, Cell, Chapter, Code, Paragraph, Row, Table
from surveyml.render.numbers import bounded, count, p_value, significant
from surveyml.sections.derived.report import definitions_chapter, scales_chapter
from surveyml.sections.records import Record, capitalised, records
from surveyml.sections.result import Result
from surveyml.sections.sample.paper import sample_sentences, software_sentence
from surveyml.sections.section import Section
from surveyml.study import as_command

MAX_CAUTIONS = 6


def subtitle(result: Result) -> str:
    """The file, the rows, the event and the design."""
    study, summary = result.study, result.summary
    rows = counted(summary["rows"], "row")
    if summary["rows_in_file"] != summary["rows"]:
        rows = f"{summary['rows']:,} of {counted(summary['rows_in_file'], 'row')}"
    event = f" = {summary['event']}" if summary.get("event") is not None else ""
    name = summary.get("outcome_label" if study.plausible else "outcome")
    outcome = f"outcome {name}{event}" if name else None
    pieces = [study.data and Path(study.data).name, outcome, rows]
    return " · ".join(filter(None, [*pieces, study.where and f"where {study.where}", summary["design"]]))


def sample_lead(result: Result) -> list[Block]:
    """What must be seen without unfolding anything: decisions about the data, then every caution."""
    codes = [f"{name} ({_codes(values)})" for name, values in result.study.missing_codes.items()]
    sentences = [f"Read as missing: {listed(codes)}."] if codes else []
    if left_out := [row["variable"] for row in records(result, "variables", role="left out")]:
        what = "Not used as predictors" if "outcome" in result.summary else "Left out"
        sentences.append(f"{what}: {listed(left_out)}.")
    scales = {row["scale"]: row["alpha"] for row in records(result, "scale_items")}
    if alphas := [f"{name} {bounded(alpha, 2)}" for name, alpha in scales.items() if alpha is not None]:
        sentences.append(f"Cronbach's alpha: {listed(alphas)}.")
    blocks: list[Block] = [Paragraph(" ".join(sentences))] if sentences else []
    cautions = [row["text"] for row in records(result, "notes", caution=True)]
    blocks += map(Caution, cautions[:MAX_CAUTIONS])
    if more := cautions[MAX_CAUTIONS:]:
        blocks.append(Caution(f"{counted(len(more), 'more caution')}: see the report's notes."))
    return blocks


def sample_sections(result: Result) -> list[Chapter]:
    """The closing sections of every report."""
    chapters = (_variables, definitions_chapter, scales_chapter, _lost_rows, _notes, _rerun)
    return [chapter(result) for chapter in chapters]


def _codes(values: Iterable[float | str]) -> str:
    return ", ".join(value if isinstance(value, str) else f"{value:.15g}" for value in values)


def _variables(result: Result) -> Chapter:
    variables = records(result, "variables")
    rows = [Row([row["variable"], row["label"] or "", *_reading(row)]) for row in variables]
    columns = ["Variable", "Label", "Role", "Read as", "Values", "Missing", "Missing codes"]
    used = sum(row["role"] == "predictor" for row in variables)
    slopes = "An ordered predictor enters as one slope on its codes. " if used else ""
    note = f"{slopes}Missing counts are for the whole file."
    table = Table("variables", "How each variable was read", columns, rows, note)
    return Chapter("Variables", [table] if rows else [], counted(used, "predictor") if used else "")


def _reading(row: Record) -> list[Cell]:
    """A variable's role and, if it was used, how it was read."""
    if row["role"] == "left out":
        return [f"left out ({row['left_out']})" if row["left_out"] else "left out"]
    values = "" if row["role"] in ("cluster", "strata") else row["values"] or ""
    return [row["role"], row["kind"], values, count(row["missing"]), _codes(row["missing_codes"] or ())]


def _lost_rows(result: Result) -> Chapter:
    lost, summary = records(result, "lost_rows"), result.summary
    if not lost:
        return Chapter("Lost rows", [])
    compared, rows = "p" in lost[0], []
    for row in lost:
        cells: list[Cell] = [capitalised(row["reason"]), row["variable"] or "", count(row["rows"])]
        if compared and row["outcome_lost"] is not None:
            cells.append(count(row["alone"]) if row["variable"] else "")
            cells += [significant(row["outcome_lost"]), significant(row["outcome_kept"]), p_value(row["p"])]
        rows.append(Row(cells, "strong" if row["reason"] == "missing any predictor" else "plain"))
    columns = ["Reason", "Variable", "Rows"]
    if compared:
        columns += ["Only this missing", "Outcome if lost", "Outcome if kept", "p"]
    note = (
        "A row can miss several predictors. The outcome is a mean, or a share of the event or of the "
        "commonest class; p tests whether the lost rows differ from the kept."
    )
    gist = f"{summary['rows_in_file'] - summary['rows']:,} of {summary['rows_in_file']:,}"
    table = Table("lost_rows", "Which rows were lost, and why", columns, rows, note if compared else "")
    return Chapter("Lost rows", [table], gist)


def _notes(result: Result) -> Chapter:
    rows = [
        Row([row["text"], row["code"]], "strong" if row["caution"] else "plain")
        for row in records(result, "notes")
    ]
    table = Table("notes", "What was decided or found on the way", ["Note", "Code"], rows)
    return Chapter("Notes", [table] if rows else [], counted(len(rows), "note"))


def _rerun(result: Result) -> Chapter:
    text = "The study.toml beside this report repeats the analysis with surveyml run. So does this command:"
    return Chapter(
        "To repeat it", [Paragraph(text), Code(as_command(result.study))] if result.study.data else []
    )


SAMPLE = Section[object](method=sample_sentences)
"""Opens a report: who was analysed."""
RECORD = Section[object](
    lead=sample_lead, chapters=sample_sections, method=lambda result: [software_sentence(result)]
)
"""Closes a report: how the data were read, the notes, and how to run it again."""
