"""A report while its holdout is sealed. It lists what may be shown, so that a new section stays hidden."""

from dataclasses import replace

from surveyml.commands import document_of
from surveyml.render.blocks import Chapter, Document, Paragraph
from surveyml.sections.coefficients.report import coefficient_blocks
from surveyml.sections.diagnostics.report import assumption_sections
from surveyml.sections.learners.tuning_report import tuning_section
from surveyml.sections.result import Result
from surveyml.sections.subsets.checks.report import stability_section
from surveyml.sections.subsets.chosen.report import averaging_section, chosen_section
from surveyml.sections.subsets.ranking.report import models_section, ranked_table, trade_off_section

_FROM_TRAINING = ("choice", "predicts", "stable", "unchecked")
"""The answers of a selection that never see a holdout."""
_TO_COME = "The verdict, scores, Table 1, blocks, groups, importance, effects and notes come with the reveal."


def has_holdout(result: Result) -> bool:
    return bool(result.study.holdout or result.study.split)


def sealed_document(result: Result) -> Document:
    """What the training rows alone decided. Even the notes are held back: some describe every row."""
    whole = document_of(result)
    if result.study.analysis == "select":
        lead = [Paragraph(text) for name, text in result.summary["answers"].items() if name in _FROM_TRAINING]
        parts = (chosen_section, models_section, stability_section, trade_off_section, averaging_section)
        return replace(whole, lead=[*lead, ranked_table(result)], sections=[part(result) for part in parts])
    sections = [
        Chapter("The regression", coefficient_blocks(result), "coefficients and fit", folded=False),
        *assumption_sections(result),
        tuning_section(result),
    ]
    return replace(whole, headline="The verdict is sealed", lead=[Paragraph(_TO_COME)], sections=sections)
