"""A run's report as HTML. Its charts take time, so it is drawn in a job."""

from dataclasses import dataclass, replace

from htmltools import TagChild

from surveyml.app.sealed import sealed_document
from surveyml.app.widgets import shown
from surveyml.app.wording import naming_fields
from surveyml.render import pictures
from surveyml.render.blocks import Block, Caution, Chart, Paragraph, Table
from surveyml.runtime import workers
from surveyml.sections.result import Result
from surveyml.storage.folder import report_of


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
    sections = [replace(each, blocks=list(map(_reworded, each.blocks))) for each in document.sections]
    report = replace(document, lead=list(map(_reworded, document.lead)), sections=sections)
    return Drawn(shown(replace(document, lead=(), sections=())), shown(report))


def _reworded(block: Block) -> Block:
    """On the screen, a report's advice names fields and not flags."""
    if isinstance(block, Paragraph | Caution):
        return replace(block, text=naming_fields(block.text))
    return replace(block, note=naming_fields(block.note)) if isinstance(block, Table) else block
