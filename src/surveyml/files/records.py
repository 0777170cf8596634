"""The records of delimited text, checked before pandas parses them.

Asked for a few columns, pandas sees neither a row with too many cells, which shifts its answers, nor an
empty row. So every line's delimiters are counted first, and the csv module reads the lines that look odd.
"""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import TextIO

from surveyml.errors import InputError, counted
from surveyml.files.layout import TAIL, Grid
from surveyml.files.spelling import spelt
from surveyml.runtime import workers

LONGEST_LINE = 1 << 24
_BLOCK = 1 << 17
_BYTES = bytes(range(256))

Run = tuple[str, int]
"""Whole records as text, and how many they are; an empty row is no text and no record."""


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    spaced: bool = True
    """Whether a space may stand between a delimiter and an opening quotation mark."""

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
        if self.delimiter == " ":
            lines = (line.strip() for line in lines)
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=self.spaced)


def lines_of(file: TextIO, title: str) -> Iterator[str]:
    while line := file.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise InputError(f"{title} has a line of over {len(line):,} characters, which is the limit.")
        yield line.lstrip("\ufeff")


@dataclass
class Records:
    """One pass over a file."""

    file: TextIO
    table: Grid
    dialect: Dialect
    _line: int = 0
    _short: list[int] = field(default_factory=list)

    def data(self) -> Iterator[Run]:
        """The records that hold data: no header, empty row or footer, whichever columns are wanted."""
        tail = deque[Run]()
        for run in self._runs():
            if run[1] or (tail and tail[-1][1]):
                tail.append(run)
            while len(tail) > (1 if run[1] >= TAIL else TAIL):
                yield tail.popleft()
        last: list[str] = []
        while tail and len(last) < TAIL:
            text, rows = tail.pop()
            last[:0] = io.StringIO(text) if rows > 1 else [text]
        yield from tail
        cells = [list(map(spelt, next(self.dialect.rows([record]), []))) for record in last[-TAIL:]]
        end = len(last) - len(cells) + self.table.without_footer(cells)
        yield "".join(last[:end]), sum(map(bool, last[:end]))

    def _runs(self) -> Iterator[Run]:
        rest = lines_of(self.file, self.table.title)
        for _ in range(self.table.start):
            self._record(next(rest), rest)
        while block := self.file.read(_BLOCK):
            workers.check()
            block += next(rest, "")
            if (rows := self._full_rows(block)) and not self._may_be_no_data.search(f"\n{block}"):
                self._line += rows
                yield block, rows
                continue
            lines = io.StringIO(block)
            for line in lines:
                if run := self._checked(line.lstrip("\ufeff"), chain(lines, rest)):
                    yield run
        if self._short:
            text = f"{counted(len(self._short), 'row')} ended early, first on line {self._short[0]:,}."
            self.table.note("short_rows", f"{text} The cells that they lack are missing.", caution=True)

    def _full_rows(self, text: str) -> int:
        """The number of lines, if each closes its quotations and has a cell for each column; else 0."""
        delimiter = self.dialect.delimiter.encode()
        if delimiter == b" " or "\0" in text or "\ufeff" in text or not text.endswith("\n"):
            return 0
        marks = text.encode().translate(None, _BYTES.translate(None, b'"\n' + delimiter))
        rows, first = marks.count(b"\n"), marks[: marks.index(b"\n") + 1]
        # A delimiter within quotation marks does not count.
        marks = (first if marks == first * rows else marks).replace(b'""', b"")
        marks = re.sub(rb'"[^"\n]*"', b"", marks) if b'"' in marks else marks
        return rows if marks == (delimiter * (self.table.width - 1) + b"\n") * marks.count(b"\n") else 0

    @cached_property
    def _may_be_no_data(self) -> re.Pattern[str]:
        """Finds the start of a line that is empty, or whose first cell is that of the header."""
        blank = rf'[{re.escape(self.dialect.delimiter)}" \t\xa0\x1a\0]'
        first = re.escape(next(filter(None, self.table.header), ""))
        return re.compile(rf"\n{blank}*+(?:\n|{first}(?:{blank}|\n))")

    def _checked(self, line: str, rest: Iterator[str]) -> Run | None:
        """The record that starts with a line; None for one to pass over."""
        number, width, cells = self._line + 1, self.table.width, list[str]()
        if self._full_rows(line):
            self._line = number
        else:
            line, cells = self._record(line, rest)
        if self._may_be_no_data.match(f"\n{line}\n"):
            row = list(map(spelt, next(self.dialect.rows([line.replace("\0", "")]), [])))
            if not any(row):
                return "", 0
            if self.table.repeats_header(row):
                return None
        if line.startswith("#") and 0 < len(cells) < width:
            self.table.note("comments", "Lines that start with # were left out as comments.")
            return None
        if any(map(spelt, cells[width:])):
            raise InputError(
                f"Line {number:,} of {self.table.title} has {len(cells):,} cells, but the header has "
                f"{width:,}. Put quotation marks around any cell that holds {self.dialect.delimiter!r}, "
                "or give the row of names with --header-row."
            )
        if 1 < len(cells) <= self.table.columns[-1]:
            self._short.append(number)
        return line.replace("\0", ""), 1

    def _record(self, line: str, rest: Iterator[str]) -> tuple[str, list[str]]:
        """The record that starts with a line, which runs on while a quotation is open, and its cells."""
        taken, mark = [line], f"A quotation mark on line {self._line + 1:,} of {self.table.title}"

        def lines() -> Iterator[str]:
            yield line
            for more in rest:
                taken.append(more)
                yield more
            raise InputError(f"{mark} is never closed. Close or remove it.")

        cells = next(self.dialect.rows(lines()))
        self._line += len(taken)
        if len(taken) > 2 and min(t.count(self.dialect.delimiter) for t in taken) >= self.table.width - 1 > 1:
            raise InputError(f"{mark} swallows the {len(taken) - 1:,} rows under it. Close or remove it.")
        return "".join(taken), cells
