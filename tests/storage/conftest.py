import pytest

from surveyml.commands import documents as report
from surveyml.render.blocks import Document, Paragraph


@pytest.fixture
def plain_report(monkeypatch):
    """A one-line report, for results that hold only models."""
    monkeypatch.setattr(report, "document_of", lambda result: Document("T", "S", "H", [Paragraph("P")], []))
