"""`inspect`: how each variable of a file will be read."""

from typing import Any

import numpy as np
import pandas as pd

from surveyml.codebook import variable_record
from surveyml.codebook.names import find_columns
from surveyml.codebook.questions import as_one, by_pattern, message, settle, with_decisions
from surveyml.codebook.reading import open_source
from surveyml.codebook.survey import Survey, Variable
from surveyml.codebook.usable import PERSONAL
from surveyml.errors import Question, counted
from surveyml.sections.codebook.report import document as document
from surveyml.sections.result import Findings, Result, notes_table
from surveyml.study import Study, as_arguments


def analyse(study: Study, data: Any) -> Result:
    source = open_source(data, study)
    words = [word for word in study.columns if word not in {*study.derive, *study.scale}]
    columns = find_columns(words, source.names, "columns") if words else None
    survey = source.read(columns)
    if study.accept_guesses and (guessable := [q for q in _questions(survey) if q.guessable]):
        source = source.under(settle(source.study, guessable))
        survey = source.read(columns)
    variables, groups = list(survey.variables.values()), by_pattern(_questions(survey))
    questions = list(map(as_one, groups))
    derived = Findings()
    if study.derive or study.scale:  # its imports take a tenth of the time of a whole run
        from surveyml.sections.derived.compute import derived_findings

        derived = derived_findings(source)
    notes = [*survey.notes, *(note for variable in variables for note in variable.notes), *derived.notes]
    records = [variable_record(v, survey, "left out" if v.left_out else "usable") for v in variables]
    size = f"{counted(len(survey.data), 'row')} and {counted(len(source.names), 'variable')}"
    summary = {
        "rows": len(survey.data),
        "columns": len(source.names),
        "usable": sum(not variable.left_out for variable in variables),
        "design_columns": source.design_columns(),
        "open_questions": len(questions),
        "asking": message(questions),
        "text": f"{source.table.title} has {size}, with {counted(len(questions), 'open question')}.",
    }
    tables = {
        **{name: pd.DataFrame(rows) for name, rows in derived.tables.items()},
        "variables": pd.DataFrame([*records, *derived.tables.get("variables", ())]),
        "values": pd.DataFrame(
            [row for variable in variables for row in _levels(variable, survey)],
            columns=["variable", "code", "label", "count"],
        ),
        "questions": pd.DataFrame(
            list(map(_record, groups)),
            columns=["code", "variable", "variables", "text", "guessable", "answers"],
        ),
        "notes": notes_table(notes),
    }
    return Result(with_decisions(source.study, variables), summary, tables)


def _questions(survey: Survey) -> list[Question]:
    return [question for variable in survey.variables.values() for question in variable.questions]


def _levels(variable: Variable, survey: Survey) -> list[tuple[str, float, str, int]]:
    """Each answer with its count. Ids and free text are not listed: they could name a respondent."""
    if not variable.levels or variable.left_out in (*PERSONAL, "ticked list"):
        return []
    codes = survey.codes(variable.name)
    counts = np.unique(codes[~np.isnan(codes)], return_counts=True)[1].tolist()
    return [
        (variable.name, level.code, level.label, n) for level, n in zip(variable.levels, counts, strict=True)
    ]


def _record(group: list[Question]) -> tuple[Any, ...]:
    question, names = as_one(group), [each.variable for each in group]
    answers = [
        {"meaning": answer.meaning, "options": as_arguments(answer.options)} for answer in question.answers
    ]
    return question.code, question.variable, names, question.text, question.guessable, answers
