"""A report as plain blocks. Each table, chart and sentence is defined once, and every format renders it.

All text is plain text: renderers escape it.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Number:
    """A cell that shows `text`, and keeps its `value` for spreadsheets."""

    value: float | None
    text: str
    parts: tuple[tuple[str, "Number"], ...] = ()
    """The named numbers in a cell of several, such as an interval. A spreadsheet gives each a column."""

    def __str__(self) -> str:
        return self.text


Cell = str | Number


@dataclass(frozen=True)
class Row:
    cells: Sequence[Cell]
    style: Literal["plain", "heading", "indented", "strong"] = "plain"
    """A heading names the indented rows under it, and may have fewer cells than the table has columns."""

    @property
    def spans(self) -> bool:
        """Whether it is a heading with nothing beside it, which may run across the table."""
        return self.style == "heading" and not any(self.cells[1:])


def under(heading: str, lines: Iterable[Sequence[Cell]]) -> list[Row]:
    """A heading with rows indented under it; nothing where there are none."""
    rows = [Row(cells, "indented") for cells in lines]
    return [Row([heading], "heading"), *rows] if rows else []


@dataclass(frozen=True)
class Table:
    key: str
    """Unique in the report, and fit for a file name."""
    title: str
    columns: Sequence[str]
    rows: Sequence[Row]
    note: str = ""
    for_paper: bool = False
    """Whether it goes into the paper that opens the report, and not the appendix."""

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers and so is set flush right."""
        found = {i for row in self.rows for i, cell in enumerate(row.cells) if isinstance(cell, Number)}
        return [i in found for i in range(len(self.columns))]

    def filled(self, row: Row) -> list[Cell]:
        """A row's cells, one for each column."""
        return [*row.cells, *[""] * (len(self.columns) - len(row.cells))]


@dataclass(frozen=True)
class Chart:
    key: str
    title: str
    spec: Mapping[str, Any]
    """Vega-Lite, with its data inline."""
    note: str = ""
    for_paper: bool = False
    """Whether it may be the paper's figure. The first such chart is."""


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Caution:
    """Shown only where something is wrong."""

    text: str


@dataclass(frozen=True)
class Code:
    """Text to paste into a shell or a script."""

    text: str


Block = Table | Chart | Paragraph | Caution | Code


@dataclass(frozen=True)
class Chapter:
    title: str
    blocks: Sequence[Block]
    gist: str = ""
    """A few words that stay in sight while the section is folded."""
    folded: bool = True


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    """The file, the rows, the event and the design."""
    headline: str
    """The answer in a few words."""
    lead: Sequence[Block]
    """The answer in full. The terminal shows its sentences and tables, and no section."""
    sections: Sequence[Chapter]
    """Those without blocks are dropped."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "sections", [section for section in self.sections if section.blocks])

    @property
    def blocks(self) -> list[Block]:
        """Every block, in reading order."""
        return [*self.lead, *(block for section in self.sections for block in section.blocks)]


_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    """Text with a space for each control code, which a terminal would obey and XML refuses."""
    return _UNPRINTABLE.sub(" ", str(text))


def one_line(text: object) -> str:
    return re.sub(r"[ \t\n]+", " ", printable(text)).strip(" ")
