"""One module for each command: `analyse` gives its result, and `document` the report of one."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from surveyml.render.blocks import Document
    from surveyml.sections.result import Result


def document_of(result: "Result") -> "Document":
    """The report of a result, from the module named for its command."""
    document: Document = import_module(f"{__name__}.{result.study.analysis}").document(result)
    return document
