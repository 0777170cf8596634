"""Fitting a table to a page or a terminal of fixed width, measured in characters; and APA's italics."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from rich.cells import cell_len

from surveyml.render.blocks import Number, Table, one_line

INDENT = 2
PAGE = (468.0, 560.0)
"""The room for a table or figure on paper, in points."""

_NARROWEST_WORDS = 14
_LONGEST_NAME = 40
"""A longer run without spaces is a sentence in a script that has none, and may break anywhere."""
_PRINTED_GAP = 3
_MAX_STRETCH = 1.4
"""A narrow table is widened this much at most, so that the eye can follow its rows."""
_SYMBOL = r"(?:SE|SD|OR|df|[bnprtzBFMNR])²?"
_SYMBOLS = re.compile(rf"(^{_SYMBOL}$|(?<![^\s(]){_SYMBOL}(?= [=<>] |\(\d)|\bR²)")

Widths = dict[int, int]
"""Some of a table's columns, each with its width."""


def parts(table: Table, room: int, gap: int) -> list[Widths]:
    """The table in parts that each fit the room and are each led by its first column."""
    sizes = [_sizes(table, column) for column in range(len(table.columns))]
    groups = [[0]]
    for column in range(1, len(sizes)):
        if len(groups[-1]) > 1 and sum(sizes[each][0] + gap for each in groups[-1]) + sizes[column][0] > room:
            groups.append([0])
        groups[-1].append(column)
    return [_widths({each: sizes[each] for each in group}, room - gap * (len(group) - 1)) for group in groups]


@dataclass(frozen=True)
class Printed:
    """How a table is set on paper."""

    size: int
    """Of the type, in points."""
    parts: list[dict[int, float]]
    """Each part's columns, as shares of the page's width."""
    lines: int
    """About how many the tallest part takes."""

    @property
    def kept_whole(self) -> bool:
        """Whether it is short enough to stay on one page."""
        return self.lines <= 28


def printed(table: Table) -> Printed:
    """The largest type that neither splits the table further nor wraps its labels much more."""
    layouts = [_printed(table, size) for size in (10, 9, 8)]
    return min(layouts, key=lambda each: (len(each.parts), each.lines * {10: 1, 9: 1.15, 8: 2}[each.size]))


def _printed(table: Table, size: int) -> Printed:
    room = int(PAGE[0] / (size * 0.52))
    split = parts(table, room - _PRINTED_GAP, _PRINTED_GAP)
    lengths = [[cell_len(one_line(cell)) for cell in table.filled(row)] for row in table.rows]

    def lines(part: Widths) -> int:
        return sum(max(1, *(-(-row[column] // width) for column, width in part.items())) for row in lengths)

    def shares(part: Widths) -> dict[int, float]:
        used = sum(part.values()) + _PRINTED_GAP * len(part)
        page = max(used, room / _MAX_STRETCH)
        return {column: (width + _PRINTED_GAP) / page for column, width in part.items()}

    return Printed(size, [shares(part) for part in split], max(map(lines, split)))


def with_italics(text: str) -> list[tuple[str, bool]]:
    """Text in pieces, each with whether it is a statistical symbol such as the p of "p < .001"."""
    return [(piece, index % 2 == 1) for index, piece in enumerate(_SYMBOLS.split(text)) if piece]


def _sizes(table: Table, column: int) -> tuple[int, int]:
    """The least and the most width that a column can use. No number or name is broken."""
    heading = one_line(table.columns[column])
    least = _longest_word(heading)
    most = cell_len(heading)
    for row in table.rows:
        cell = table.filled(row)[column]
        indent = INDENT if column == 0 and row.style == "indented" else 0
        length = cell_len(text := one_line(cell)) + indent
        wrapped = max(min(length, _NARROWEST_WORDS), _longest_word(text) + indent)
        least = max(least, length if isinstance(cell, Number) else wrapped)
        most = max(most, length)
    return least, max(least, most)


def _longest_word(text: str) -> int:
    return min(max([1, *map(cell_len, text.split())]), _LONGEST_NAME)


def _widths(sizes: Mapping[int, tuple[int, int]], room: int) -> Widths:
    """Spare room goes in turn to the column that would wrap most."""
    widths = {column: least for column, (least, _) in sizes.items()}
    for _ in range(room - sum(widths.values())):
        neediest = max(widths, key=lambda column: sizes[column][1] / widths[column])
        widths[neediest] += widths[neediest] < sizes[neediest][1]
    return widths
