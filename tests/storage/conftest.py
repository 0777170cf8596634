import pytest

from surveyml import commands
from surveyml.render.blocks import Document, Paragraph


@pytest.fixture
def plain_report(monkeypatch):
    """A one-line report, for results that hold only models."""
    monkeypatch.setattr(commands, "document_of", lambda result: Document("T", "S", "H", [Paragraph("P")], []))
