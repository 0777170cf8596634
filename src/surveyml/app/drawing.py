"""A run's report as HTML, whole or sealed. Its charts take time, so it is drawn in a job."""

from dataclasses import dataclass, replace

from htmltools import TagChild

from surveyml.api import reworded
from surveyml.app.widgets import shown
from surveyml.app.wording import naming_fields
from surveyml.commands import document_of
from surveyml.render import pictures
from surveyml.render.blocks import Chapter, Chart, Document, Paragraph
from surveyml.runtime import workers
from surveyml.sections.coefficients.report import coefficient_blocks
from surveyml.sections.diagnostics.report import assumption_sections
from surveyml.sections.learners.tuning_report import tuning_section
from surveyml.sections.result import Result
from surveyml.sections.subsets.checks.report import stability_section
from surveyml.sections.subsets.chosen.report import averaging_section, chosen_section
from surveyml.sections.subsets.ranking.report import models_section, ranked_table, trade_off_section
from surveyml.storage.folder import report_of

_FROM_TRAINING = ("choice", "predicts", "stable", "unchecked")
"""The answers of a selection that never see a holdout."""
_TO_COME = "The verdict, scores, Table 1, blocks, groups, importance, effects and notes come with the reveal."


@dataclass(frozen=True)
class Drawn:
    heading: TagChild
    report: TagChild


def draw(result: Result, *, sealed: bool) -> Drawn:
    """Render a result's report. While it is sealed, nothing from the test rows reaches the browser."""
    document = sealed_document(result) if sealed else report_of(result)
    charts = [block for block in document.blocks if isinstance(block, Chart)]
    for done, chart in enumerate(charts):
        workers.check()
        workers.current().progress("Drawing", done, len(charts))
        pictures.drawable_blocks([chart])
    return Drawn(shown(replace(document, lead=(), sections=())), shown(reworded(document, naming_fields)))


def has_holdout(result: Result) -> bool:
    return bool(result.study.holdout or result.study.split)


def sealed_document(result: Result) -> Document:
    """What the training rows alone decided. Even the notes are held back: some describe every row.

    This lists what may be shown, so that a new section stays hidden.
    """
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
