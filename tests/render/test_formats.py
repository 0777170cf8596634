import io
import re
import shutil
import subprocess
from functools import cache
from html.parser import HTMLParser

import docx
import openpyxl
import pytest
from rich.cells import cell_len
from rich.console import Console

from surveyml.render import file_stems, html, numbers, terminal
from surveyml.render.blocks import Chart, Row, Table, one_line
from surveyml.render.files import report_files
from surveyml.render.latex_text import Typesetter
from tests.render import specimen
from tests.render.specimen import LABELS, MARKUP

DOCUMENT = specimen.document()
CHARTS = [block for block in DOCUMENT.blocks if isinstance(block, Chart)]


@cache
def files():
    return dict(report_files(DOCUMENT, ["docx", "tex", "xlsx"]))


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.texts.append(data)


def test_the_page_runs_nothing_fetches_nothing_and_shows_labels_as_text():
    page = Page(html.page(DOCUMENT))
    assert "script" not in page.tags
    assert [value for name, value in page.attributes if name.endswith(("href", "src"))] == ["data:,"]
    assert page.tags.count("svg") == len(CHARTS)
    assert set(LABELS[:-1]) <= set(page.texts)
    assert "\x1b" not in "".join(page.texts)


def test_each_drawing_refers_to_its_own_clips_and_gradients():
    drawings = re.findall("<svg.*?</svg>", html.page(DOCUMENT), re.DOTALL)
    ids = [re.findall(' id="([^"]+)"', drawing) for drawing in drawings]
    assert len({name for own in ids for name in own}) == sum(map(len, ids)) > 1
    for drawing, own in zip(drawings, ids, strict=True):
        assert set(re.findall(r"url\(#([^)]+)\)", drawing)) <= set(own)


def test_a_fragments_styles_reach_nothing_else():
    fragment = html.fragment([specimen.coefficients()])
    selectors = re.findall(r"([^{};]+)\{", re.search("<style>(.*)</style>", fragment, re.DOTALL)[1])
    assert all(
        part.strip().startswith((".surveyml", "@media")) for each in selectors for part in each.split(",")
    )
    assert "body" not in Page(fragment).tags


def test_the_terminal_shows_markup_and_obeys_no_control_code():
    console = Console(file=io.StringIO(), width=120)
    terminal.show(DOCUMENT, console)
    assert MARKUP in console.file.getvalue()
    assert not re.search("[\x07\x1b]", console.file.getvalue())


@pytest.mark.parametrize("width", [40, 80])
def test_a_wide_table_is_split_and_loses_no_number(width):
    cells = [numbers.interval(-index - 0.5, index + 0.25) for index in range(12)]
    table = Table("wide", "Wide", ["Model", *["Balanced accuracy"] * 12], [Row([specimen.LONG, *cells])])
    console = Console(file=io.StringIO(), width=width)
    terminal.show_blocks([table], console)
    assert all(cell.text in console.file.getvalue() for cell in cells)
    assert max(map(cell_len, console.file.getvalue().splitlines())) <= width


def test_figures_are_saved_only_when_a_format_is_asked_for():
    assert list(dict(report_files(DOCUMENT))) == ["report.html"]
    for suffix, start in (("svg", b"<svg"), ("png", b"\x89PNG"), ("pdf", b"%PDF")):
        assert all(files()[f"figures/{chart.key}.{suffix}"].startswith(start) for chart in CHARTS)


def test_keys_become_distinct_file_names():
    assert file_stems(["../a b", "A_b", "信任", "", "x" * 9], 8) == [
        "a_b",
        "A_b_2",
        "item",
        "item_2",
        "x" * 8,
    ]


def test_word_has_real_tables_with_captions_notes_and_figures():
    word, table = docx.Document(io.BytesIO(files()["report.docx"])), specimen.coefficients()
    rows = [[cell.text for cell in row.cells] for row in word.tables[0].rows]
    assert rows[0] == table.columns
    assert rows[2:] == [[one_line(cell) for cell in row.cells] for row in table.rows[1:]]
    assert {table.title, f"Note. {table.note}"} <= {paragraph.text for paragraph in word.paragraphs}
    assert len(word.inline_shapes) == len(CHARTS)
    assert not word.element.xpath("//w:tcBorders/w:left | //w:tcBorders/w:right")


def test_excel_has_unrounded_numbers_and_no_formulas():
    book = openpyxl.load_workbook(io.BytesIO(files()["report.xlsx"]))
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    header, row = book["coefficients"][3], book["coefficients"][10]
    b = 12.3456**-2
    assert [cell.value for cell in header][3:5] == ["95% CI, lower", "95% CI, upper"]
    assert row[0].value == "=1+1"
    assert [cell.value for cell in row[1:]] == pytest.approx([b, b / 3, b - 1, b + 1, 0.3**5, 5 / 7, 7500])
    assert [cell.number_format for cell in row[5:]] == [".000", "0%", "#,##0"]


def test_latex_signs_are_escaped():
    assert Typesetter()(r"&%$#{}\input") == r"\&\%\$\#\{\}\textbackslash{}input"
    assert (
        Typesetter()("χ² ≥ −1") == r"\ensuremath{\chi}\textsuperscript{2} \ensuremath{\geq} \ensuremath{-}1"
    )
    assert Typesetter()("Доверие к a") == r"\inCyrillic{Доверие к} a"


@pytest.mark.parametrize("engine", ["xelatex", "pdflatex"])
def test_the_latex_compiles(tmp_path, engine):
    if not (shutil.which(engine) and shutil.which("pdftotext")):
        pytest.skip(f"needs {engine} and pdftotext")
    (tmp_path / "figures").mkdir()
    for name, content in files().items():
        (tmp_path / name).write_bytes(content)
    command = [engine, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "report.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=300)
    assert run.returncode == 0, run.stdout[-2000:]
    assert b"Missing character" not in (tmp_path / "report.log").read_bytes()
    text = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"]).decode()
    assert "<5% {a} #1" in text
    assert "--models" in text
