"""A document for Word, with tables and figures set as the APA manual asks."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt, RGBColor

from surveyml.render import pictures
from surveyml.render.arrangement import on_paper
from surveyml.render.blocks import (
    Block,
    Caution,
    Chapter,
    Chart,
    Code,
    Document,
    Row,
    Table,
    one_line,
    printable,
)
from surveyml.render.layout import PAGE, printed, with_italics

_SERIF = "Times New Roman"

# Each style's font, size, and space before and after.
_STYLES = {
    "Normal": (_SERIF, 11, 0, 8),
    "Title": (_SERIF, 16, 0, 6),
    "Subtitle": (_SERIF, 11, 0, 12),
    "Heading 1": (_SERIF, 13, 18, 6),
    "Caption": (_SERIF, 11, 12, 2),
    "Caption Title": (_SERIF, 11, 0, 6),
    "Note": (_SERIF, 10, 4, 12),
    "Code": ("Courier New", 9, 0, 8),
    **{f"Table Text {size}": (_SERIF, size, 2, 2) for size in (8, 9, 10)},
}


def docx_bytes(document: Document) -> bytes:
    writer = _WordWriter(document.title)
    writer.paragraph(document.title, "Title")
    writer.paragraph(document.subtitle, "Subtitle")
    paper, appendix = on_paper(document)
    writer.chapters(paper)
    if appendix:
        writer.start_appendix()
        writer.chapters(appendix)
    writer.file.save(saved := io.BytesIO())
    return saved.getvalue()


class _WordWriter:
    def __init__(self, title: str) -> None:
        self.file: Any = docx.Document()
        self.numbers, self.letter = Counter[str](), ""
        about, page = self.file.core_properties, self.file.sections[0]
        about.title, about.author, about.comments = one_line(title)[:255], "", ""
        about.created = about.modified = datetime.now(UTC)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Inches(1)
        self.styles = {name: _restyle(self.file.styles, name, *look) for name, look in _STYLES.items()}
        page.header.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT
        _field(page.header.paragraphs[0], "PAGE", "1")

    def chapters(self, chapters: Sequence[Chapter]) -> None:
        for chapter in chapters:
            self.paragraph(chapter.title, "Heading 1")
            for block in chapter.blocks:
                self.block(block)

    def start_appendix(self) -> None:
        """On a new page, with tables and figures numbered from A1."""
        self.paragraph("Appendix", "Title").paragraph_format.page_break_before = True
        self.numbers, self.letter = Counter(), "A"

    def block(self, block: Block) -> None:
        if isinstance(block, Table):
            self.table(block)
        elif isinstance(block, Chart):
            self.figure(block)
        elif isinstance(block, Code):
            self.paragraph("", "Code").add_run(printable(block.text))
        elif isinstance(block, Caution):
            paragraph = self.paragraph("")
            paragraph.add_run("Caution. ").bold = True
            _write(paragraph, block.text)
        else:
            self.paragraph(block.text)

    def paragraph(self, text: str, style: str = "Normal") -> Any:
        paragraph = self.file.add_paragraph(style=self.styles[style])
        _write(paragraph, text)
        return paragraph

    def caption(self, kind: str, title: str) -> str:
        """A number that Word keeps up to date, and the title under it."""
        self.numbers[kind] += 1
        start = self.paragraph(f"{kind} {self.letter}", "Caption")
        _field(start, f"SEQ {kind}{self.letter} \\* ARABIC", str(self.numbers[kind]))
        self.paragraph(one_line(title), "Caption Title")
        return f"{self.letter}{self.numbers[kind]}"

    def note(self, text: str) -> None:
        paragraph = self.paragraph("", "Note")
        if text:
            paragraph.add_run("Note. ").italic = True
            _write(paragraph, text)

    def figure(self, chart: Chart) -> None:
        self.caption("Figure", chart.title)
        paragraph = self.paragraph("")
        paragraph.paragraph_format.keep_with_next = bool(chart.note)
        width, _ = pictures.printed_size(chart, PAGE)
        picture = paragraph.add_run().add_picture(io.BytesIO(pictures.png(chart)), width=Pt(width))
        picture._inline.docPr.set("descr", one_line(chart.title))
        if chart.note:
            self.note(chart.note)

    def table(self, table: Table) -> None:
        number, layout = self.caption("Table", table.title), printed(table)
        style_id = self.styles[f"Table Text {layout.size}"].style_id
        for index, shares in enumerate(layout.parts):
            if index:
                self.paragraph(f"Table {number} (continued)", "Caption")
            _fill(self.file.add_table(0, len(shares)), table, shares, style_id, layout.kept_whole)
        self.note(table.note)


def _fill(grid: Any, table: Table, shares: Mapping[int, float], style_id: str, whole: bool) -> None:
    grid.autofit, numeric = False, table.numeric
    for column, share in zip(grid.columns, shares.values(), strict=True):
        column.width = Pt(PAGE[0] * share)
    for place, row in enumerate([Row(table.columns), *table.rows]):
        line, texts, last = grid.add_row(), table.filled(row), place == len(table.rows)
        line._tr.get_or_add_trPr().extend(
            map(_element, ["cantSplit"] if place else ["cantSplit", "tblHeader"])
        )
        cells = [line.cells[0].merge(line.cells[-1])] if row.spans else line.cells
        rules = ["top", "bottom"] if place == 0 else ["bottom"] if last else []
        held = place == 0 or row.style == "heading" or whole
        for cell, column in zip(cells, shares, strict=False):
            paragraph = cell.paragraphs[0]
            paragraph._p.style = style_id  # By name, python-docx would search all styles for every cell.
            _write(paragraph, one_line(texts[column]), bold=row.style == "strong", symbols=not place)
            for run in () if place else paragraph.runs:  # A heading must not break within "n = 120".
                run.text = run.text.replace(" = ", "\xa0=\xa0")
            form = paragraph.paragraph_format
            form.keep_with_next = bool(table.note) if last else held
            form.alignment = WD_ALIGN_PARAGRAPH.RIGHT if numeric[column] and not row.spans else None
            form.left_indent = Pt(10) if row.style == "indented" and column == 0 else None
            _rule(cell, rules, at_foot=place == 0)


def _rule(cell: Any, sides: list[str], at_foot: bool) -> None:
    if sides:
        borders = _element("tcBorders")
        borders.extend(_element(side, val="single", sz="6", color="000000") for side in sides)
        cell._tc.get_or_add_tcPr().append(borders)
    if at_foot:
        cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM


def _write(paragraph: Any, text: str, *, bold: bool = False, symbols: bool = True) -> None:
    for piece, italic in with_italics(printable(text)) if symbols else [(text, False)]:
        run = paragraph.add_run(piece)
        if bold or italic:
            run.bold, run.italic = bold or None, italic or None


def _restyle(styles: Any, name: str, font: str, size: int, before: int, after: int) -> Any:
    style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
    # The template's theme fonts, colours and borders would override ours.
    for found in style.element.xpath("w:rPr | w:pPr/w:pBdr"):
        found.getparent().remove(found)
    style.font.name, style.font.size, style.font.color.rgb = font, Pt(size), RGBColor(0, 0, 0)
    style.font.bold, style.font.italic = name in ("Title", "Heading 1", "Caption"), name == "Caption Title"
    form = style.paragraph_format
    form.space_before, form.space_after = Pt(before), Pt(after)
    form.line_spacing = 1.15 if name == "Normal" else 1.0
    form.keep_with_next = name.startswith(("Heading", "Caption"))
    return style


def _field(paragraph: Any, instruction: str, shown: str) -> None:
    field = _element("fldSimple", instr=instruction)
    field.append(paragraph.add_run(shown)._r)
    paragraph._p.append(field)


def _element(name: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{name}", {qn(f"w:{key}"): value for key, value in attributes.items()})
