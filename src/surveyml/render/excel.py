"""A document as a workbook: its sentences on the first sheet, then a sheet for each table.

Numbers are stored unrounded and shown as in the report. No cell is a formula.
"""

import io
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from rich.cells import cell_len

from surveyml.files.writing import workbook, write_text
from surveyml.render import file_stems, pictures
from surveyml.render.blocks import (
    Block,
    Caution,
    Cell,
    Chart,
    Document,
    Number,
    Row,
    Table,
    one_line,
    printable,
)

_PROSE_WIDTH = 110
_WIDEST_COLUMN = 60
_ROW_PIXELS = 20
_SHOWN = re.compile(r"([+−]?)([\d,]*)(?:\.(\d+))?(%|×10[^*]+)?(\**)")
_BOUND = re.compile(r"[<>] [\d.]+%?")


def xlsx_bytes(document: Document) -> bytes:
    tables = [block for block in document.blocks if isinstance(block, Table)]
    # Excel keeps the name History for itself.
    names = file_stems(["Summary", "Figures", "History", *(table.key for table in tables)], 31)[3:]
    with workbook(saved := io.BytesIO()) as book:
        writer = _ExcelWriter(book, dict(zip(map(id, tables), names, strict=True)))
        writer.summary(document)
        for table, name in zip(tables, names, strict=True):
            writer.table(_one_number_to_a_cell(table), writer.sheet(name))
        if charts := [block for block in document.blocks if isinstance(block, Chart)]:
            writer.figures(charts)
    return saved.getvalue()


class _ExcelWriter:
    def __init__(self, book: Any, sheet_names: dict[int, str]) -> None:
        self.book, self.sheet_names = book, sheet_names
        self.look = cache(lambda **properties: book.add_format({"valign": "top"} | properties))

    def sheet(self, name: str) -> Any:
        sheet = self.book.add_worksheet(name)
        sheet.hide_gridlines(2)
        sheet.fit_to_pages(1, 0)
        return sheet

    def summary(self, document: Document) -> None:
        sheet = self.sheet("Summary")
        sheet.set_column(0, 0, _PROSE_WIDTH)
        entries: list[str | Block] = [document.title, document.subtitle, "", document.headline]
        entries += document.lead
        for section in document.sections:
            entries += ["", section.title, *section.blocks]
        for line, entry in enumerate(entries):
            if isinstance(entry, Table | Chart):
                sheet.write_url(line, 0, f"internal:'{self.sheet_names.get(id(entry), 'Figures')}'!A1")
                write_text(sheet, line, 0, one_line(entry.title), self.book.get_default_url_format())
                continue
            text = entry if isinstance(entry, str) else entry.text
            text = f"Caution. {text}" if isinstance(entry, Caution) else text
            look = self.look(text_wrap=True, bold=isinstance(entry, str) and line != 1)
            write_text(sheet, line, 0, printable(text), look)
            _make_room(sheet, line, [text], _PROSE_WIDTH)

    def table(self, table: Table, sheet: Any) -> None:
        write_text(sheet, 0, 0, one_line(table.title), self.look(bold=True))
        for column, (heading, numeric) in enumerate(zip(table.columns, table.numeric, strict=True)):
            flush = "right" if numeric else "left"
            write_text(
                sheet, 2, column, one_line(heading), self.look(bold=True, top=1, bottom=1, align=flush)
            )
            cells = [table.filled(row)[column] for row in table.rows]
            widest = max(cell_len(one_line(cell)) for cell in [heading, *cells])
            sheet.set_column(column, column, min(widest + 3, _WIDEST_COLUMN))
            for line, (row, cell) in enumerate(zip(table.rows, cells, strict=True), 3):
                look = {"align": flush, "bold": row.style == "strong", "italic": row.spans}
                self.cell(
                    sheet, line, column, cell, look | {"indent": int(row.style == "indented" and not column)}
                )
        for line, row in enumerate(table.rows, 3):
            _make_room(sheet, line, map(one_line, row.cells), _WIDEST_COLUMN)
        if table.note:
            write_text(sheet, len(table.rows) + 4, 0, f"Note. {one_line(table.note)}", self.look(italic=True))
        sheet.freeze_panes(3, 0)

    def cell(self, sheet: Any, line: int, column: int, cell: Cell, look: dict[str, Any]) -> None:
        if isinstance(cell, Number) and (shown := _number_format(cell)):
            sheet.write_number(line, column, cell.value, self.look(num_format=shown, **look))
        else:
            write_text(sheet, line, column, one_line(cell), self.look(text_wrap=True, **look))

    def figures(self, charts: list[Chart]) -> None:
        sheet, line = self.sheet("Figures"), 0
        for chart in charts:
            write_text(sheet, line, 0, one_line(chart.title), self.look(bold=True))
            write_text(sheet, line + 1, 0, one_line(chart.note), self.look(italic=True))
            image = {"image_data": io.BytesIO(pictures.png(chart)), "description": one_line(chart.title)}
            shrink = 72 / 96 / pictures.PNG_SCALE
            sheet.insert_image(line + 2, 0, "chart.png", image | {"x_scale": shrink, "y_scale": shrink})
            line += int(pictures.size(chart)[1] / _ROW_PIXELS) + 5


def _make_room(sheet: Any, line: int, texts: Iterable[str], width: int) -> None:
    """Heighten a row for its wrapped text, which not every spreadsheet does on opening."""
    lines = [sum(cell_len(part) // (width - 2) + 1 for part in text.split("\n")) for text in texts]
    if max(lines, default=1) > 1:
        sheet.set_row_pixels(line, min(max(lines) * _ROW_PIXELS, 540))


def _number_format(number: Number) -> str | None:
    """The format that shows a value as its text does; None if the text says more than the value."""
    if number.value is None:
        return None
    if _BOUND.fullmatch(number.text):
        return f'"{number.text}"'
    if not (shown := _SHOWN.fullmatch(number.text)):
        return None
    sign, whole, decimals, unit, stars = shown.groups("")
    digits = "#,##0" if "," in whole else "0" if whole else ""
    digits += "." + "0" * len(decimals) if decimals else ""
    ending = (unit if unit in ("", "%") else "E+00") + (f'"{stars}"' if stars else "")
    return ("+" if sign == "+" else "") + digits + ending


def _one_number_to_a_cell(table: Table) -> Table:
    """The table with a column for each part of the cells that hold several numbers."""
    parts = {
        index: [name for name, _ in cell.parts]
        for row in table.rows
        for index, cell in enumerate(row.cells)
        if isinstance(cell, Number) and cell.parts
    }

    def split(index: int, cell: Cell) -> list[Cell]:
        if isinstance(cell, Number) and cell.parts:
            return [number for _, number in cell.parts]
        return [cell, *("" for _ in parts.get(index, ())[1:])]

    columns: list[str] = []
    for index, heading in enumerate(table.columns):
        columns += [f"{heading}, {name}" for name in parts.get(index, ())] or [heading]
    rows = [
        Row([part for index, cell in enumerate(row.cells) for part in split(index, cell)], row.style)
        for row in table.rows
    ]
    return Table(table.key, table.title, columns, rows, table.note)
