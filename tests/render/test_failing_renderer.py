"""Whatever the chart renderer does, every report is written and says what is missing."""

import io
import sys
import zipfile

import pytest

from surveyml.render import pictures
from surveyml.render.blocks import Chart, Document, Paragraph
from surveyml.render.files import report_files

POINT = {"data": {"values": [{"x": 2}]}, "mark": "point", "encoding": {"x": {"field": "x"}}}
LIMITED = """
import resource, runpy
resource.setrlimit(resource.RLIMIT_AS, (16 * 10**9, 16 * 10**9))
runpy.run_path({!r}, run_name="__main__")
"""


def report(*specs):
    charts = [Chart(f"chart{number}", f"Chart {number}", spec) for number, spec in enumerate(specs)]
    document = Document("Title", "", "Headline", [Paragraph("The answer."), *charts], [])
    return dict(report_files(document, ["docx", "tex", "xlsx"]))


@pytest.mark.parametrize(
    "program",
    [
        "import os; os._exit(134)",
        "import time; time.sleep(60)",
        pytest.param(
            LIMITED.format(str(pictures._PROGRAM)),
            marks=pytest.mark.skipif(sys.platform != "linux", reason="limits addresses as ulimit -v does"),
            id="ulimit",
        ),
    ],
)
def test_a_renderer_that_dies_or_hangs_costs_only_the_charts(program, tmp_path, monkeypatch):
    (tmp_path / "renderer.py").write_text(program)
    monkeypatch.setattr(pictures, "_PROGRAM", tmp_path / "renderer.py")
    monkeypatch.setattr(pictures, "MAX_SECONDS", 0.3 if "sleep" in program else 60)
    renderers = pictures._idle_renderers.__wrapped__(0)
    monkeypatch.setattr(pictures, "_idle_renderers", lambda _: renderers)
    files = report(POINT | {"description": program})
    assert files.keys() == {"report.html", "report.docx", "report.tex", "report.xlsx"}
    word = zipfile.ZipFile(io.BytesIO(files["report.docx"])).read("word/document.xml")
    for content in (files["report.html"], files["report.tex"], word):
        assert b"The answer." in content
        assert b"could not be drawn" in content


def test_one_bad_chart_leaves_the_others():
    files = report({"mark": "no such mark"}, POINT)
    assert files["report.html"].count(b"<svg") == files["report.html"].count(b"could not be drawn") == 1
    assert files["figures/chart1.png"].startswith(b"\x89PNG")
