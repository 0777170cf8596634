"""The answer in a terminal. All text goes out as `Text`, which rich never reads as markup."""

from collections.abc import Iterable, Mapping

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from surveyml.render.blocks import Block, Caution, Code, Document, Paragraph, Table, one_line, printable
from surveyml.render.layout import INDENT, parts

_WIDEST_PROSE = 100
_GAP = 2


def show(document: Document, console: Console) -> None:
    """The headline, the subtitle and the lead without its charts."""
    console.print()
    _say(Text(printable(document.headline), "bold"), console)
    _say(Text(printable(document.subtitle), "dim"), console)
    show_blocks(document.lead, console)


def show_blocks(blocks: Iterable[Block], console: Console) -> None:
    for block in blocks:
        if isinstance(block, Paragraph | Caution):
            console.print()
            warning = Text("Caution: " if isinstance(block, Caution) else "", "bold yellow")
            _say(Text.assemble(warning, printable(block.text)), console)
        elif isinstance(block, Code):
            console.print()
            # Left for the terminal to wrap, so that it can be copied whole.
            console.print(Text(printable(block.text), "cyan"), soft_wrap=True)
        elif isinstance(block, Table):
            _show_table(block, console)


def _say(text: Text, console: Console) -> None:
    for line in text.wrap(console, min(console.width, _WIDEST_PROSE)):
        line.rstrip()
        console.print(line)


def _show_table(table: Table, console: Console) -> None:
    console.print()
    _say(Text(printable(table.title), "bold"), console)
    for index, widths in enumerate(parts(table, console.width, _GAP)):
        if index:
            console.print()
        console.print(_grid(table, widths))
    if table.note:
        _say(Text(printable(table.note), "dim"), console)


def _grid(table: Table, widths: Mapping[int, int]) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1), pad_edge=False, header_style="")
    numeric = table.numeric
    for column, width in widths.items():
        heading = Text(one_line(table.columns[column]))
        grid.add_column(heading, justify="right" if numeric[column] else "left", width=width, overflow="fold")
    for row in table.rows:
        texts = [Text(one_line(cell)) for cell in table.filled(row)]
        cells: list[RenderableType] = [
            Padding(texts[0], (0, 0, 0, INDENT * (row.style == "indented"))),
            *texts[1:],
        ]
        grid.add_row(*(cells[column] for column in widths), style="bold" if row.style == "strong" else "")
    return grid
