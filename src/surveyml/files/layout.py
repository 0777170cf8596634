"""Where the table stands in a sheet or text file: titles, the header, rows of labels, and footers."""

import re
from collections.abc import Sequence
from functools import lru_cache

from surveyml.errors import InputError, counted
from surveyml.files.cells import RawTable
from surveyml.files.spelling import is_empty, is_moment, is_number
from surveyml.files.words import is_non_answer

HEAD = 120
"""The rows that the layout is judged from."""
TAIL = 12
"""The most rows that a footer may have."""

Row = Sequence[str]

_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|means?|averages?|median|sd|count):?", re.I)
_MONKEY = {"Response", "Open-Ended Response"}


class Grid(RawTable):
    """A table in a sheet or text file. Its layout is judged from its first rows."""

    def __init__(self, title: str, head: Sequence[Row], header_row: int | None) -> None:
        if not any(map(any, head)):
            super().__init__(title, [])  # which refuses it
        width = max(map(len, head))
        rows = [[*row, *[""] * (width - len(row))] for row in head]
        self.measured = _measured(rows[header_row or 0 :])
        if header_row and not (header_row <= len(rows) and any(rows[header_row - 1])):
            raise InputError(f"Row {header_row} of {title} is empty, so it holds no names.", "header_row")
        at = header_row - 1 if header_row else _header(rows, self.measured, title)
        names, labels, self.start = _headings(rows, at, self.measured)
        self.header, body = list(head[at]), [row for row in head[self.start :] if any(row)]
        if _has_row_names(self.header, body):
            names = ["", *names[:-1]]
        elif not names[0].strip("# "):
            names = ["", *names[1:]]
        reach = max(len(self.header), min(map(len, body), default=0))
        self.columns = [j for j in range(reach) if names[j] or any(row[j] for row in rows[self.start :])]
        self.width = max(len(self.header), self.columns[-1] + 1)
        super().__init__(title, [names[j] for j in self.columns], [labels[j] for j in self.columns])
        if above := sum(map(any, head[:at])):
            text = f"The column names were found in row {at + 1}, under {counted(above, 'row')} of titles."
            self.note("header_row", f"{text} --header-row chooses another.")
        if extra := sum(map(any, head[at + 1 : self.start])):
            self.note("label_rows", f"The header has {counted(extra, 'more row')}, which holds no data.")

    def repeats_header(self, row: Row) -> bool:
        if repeats := row == self.header:
            self.note("repeated_header", "Rows that repeat the column names were left out.")
        return repeats

    def without_footer(self, tail: Sequence[Row]) -> int:
        """How many of the table's last rows are data, before any totals and notes under it."""
        end = len(tail)
        while end and (not any(tail[end - 1]) or _is_footer(tail, end - 1, self)):
            end -= 1
        if dropped := [next(filter(None, row)) for row in tail[end:] if any(row)]:
            rows = counted(len(dropped), "row")
            self.note("footer", f"Left out {rows} under the table, from {dropped[0][:40]!r} on.")
        return end


def _headings(rows: Sequence[Row], at: int, measured: frozenset[int]) -> tuple[Row, Row, int]:
    """The names, the labels and the first row of data, where the names are in row `at`."""
    names, under, unlabelled = rows[at], rows[min(at + 1, len(rows) - 1)], [""] * len(rows[at])
    if (imports := _import_row(rows)) > at:
        return names, next(filter(any, rows[at + 1 : imports]), unlabelled), imports + 1
    if _are_options(under):
        # SurveyMonkey puts a question over its first column, and an option under it in each column.
        questions = [next(filter(None, names[j::-1]), "") for j in range(len(names))]
        names = [q if o in ("", *_MONKEY) else f"{q} - {o}" for q, o in zip(questions, under, strict=True)]
        return names, unlabelled, at + 2
    if any(under) and all(cell[0] == "#" for cell in under if cell):
        return names, unlabelled, at + 2  # the tags that KoboToolbox puts under the names
    return (names, under, at + 2) if _holds_labels(rows, at + 1, measured) else (names, unlabelled, at + 1)


def _are_options(row: Row) -> bool:
    return not (row[0] or _MONKEY.isdisjoint(row))


def _is_footer(tail: Sequence[Row], at: int, table: Grid) -> bool:
    filled = [(j, cell) for j, cell in enumerate(tail[at]) if cell]
    column, first = filled[0]
    above = [row[column] for row in tail[:at] if len(row) > column]
    after_gap = any(not any(row) for row in tail[max(at - 3, 0) : at])
    if not _is_word(first) or is_non_answer(first) or first in above or column > table.columns[0]:
        return False
    if _SUMMARY.fullmatch(first):
        # "Average" is also an answer.
        apart = first.lower() != "average" or after_gap or column in table.measured
        return apart and not any(_is_word(cell) for _, cell in filled[1:])
    if len(filled) > max(1, len(table.columns) // 3) or len(table.columns) == 1:
        return False
    is_remark = first.startswith(("#", "```")) or (" " in first and (after_gap or ":" in first))
    return is_remark or column in table.measured


@lru_cache(maxsize=1024)
def _is_value(cell: str) -> bool:
    return is_number(cell) or is_moment(cell)


def _is_word(cell: str) -> bool:
    return not (is_empty(cell) or _is_value(cell))


def _measured(rows: Sequence[Row]) -> frozenset[int]:
    """The columns where, past any titles, nearly every cell is a number or a date."""
    filled = [row for row in rows if any(row)]
    sample = filled[min(len(filled) // 2, 30) :][:20]
    columns = ([cell for cell in column if not is_empty(cell)] for column in zip(*sample, strict=True))
    return frozenset(j for j, cells in enumerate(columns) if sum(map(_is_value, cells)) > 0.7 * len(cells))


def _header(rows: Sequence[Row], measured: frozenset[int], title: str) -> int:
    """The row with the most words above the first row of numbers; without numbers, the first full row."""
    filled = [sum(map(bool, row)) for row in rows]
    fullest = max(filled)
    wide = [i for i, count in enumerate(filled) if count > fullest / 2]
    if len(above := [i for i in range(_import_row(rows)) if filled[i]]) > 1:
        return above[-2]
    for i, row in enumerate(rows[1:5]):
        if _are_options(row) and rows[i][0]:
            return i
    first_data = next((i for i in wide if _mostly(rows[i], measured)), 0)
    words = [sum(map(_is_word, row)) for row in rows[:first_data]]
    most = max(words, default=0)
    if most >= fullest / 2 and (most > 1 or not rows[words.index(1)][0] or fullest == 1):
        best = [i for i, count in enumerate(words) if count == most]
        return next((i for i in best if filled[i + 1]), best[-1])
    header = next(i for i, count in enumerate(filled) if count + (not rows[i][0]) >= 0.75 * fullest)
    if measured and _repeats_below(rows, header, measured):
        raise InputError(
            f"{title} seems to have no column names: row {header + 1} looks like data. Add a row of names "
            f"above it, or if these are the names, give --header-row {header + 1}.",
            "header_row",
        )
    return header


def _import_row(rows: Sequence[Row]) -> int:
    """The last of Qualtrics' three header rows; -1 if there is none."""
    return next((i for i, row in enumerate(rows[:12]) if '{"ImportId"' in "".join(row[:3])), -1)


def _mostly(row: Row, measured: frozenset[int]) -> bool:
    """Whether a row has values, rather than words, in the columns that hold values."""
    return sum(_is_value(row[j]) for j in measured) > sum(_is_word(row[j]) for j in measured)


def _repeats_below(rows: Sequence[Row], at: int, measured: frozenset[int]) -> bool:
    """Whether a row looks like those under it: values where they have values, and some of their words."""
    if any(_is_word(rows[at][j]) for j in measured):
        return False
    words = [j for j, cell in enumerate(rows[at]) if _is_word(cell)]
    return not words or any(row[j] == rows[at][j] for row in rows[at + 1 :] for j in words)


def _holds_labels(rows: Sequence[Row], at: int, measured: frozenset[int]) -> bool:
    """Whether the row under the names holds questions or units, as in a Qualtrics export."""
    if at + 1 >= len(rows):
        return False
    row = rows[at]
    words = [j for j, cell in enumerate(row) if _is_word(cell)]
    if any(_is_value(cell) or is_non_answer(cell) for cell in row):
        return False
    if any(below[j] == row[j] for below in rows[at + 1 :] for j in words):
        return False
    in_measured = len(measured.intersection(words))
    # One word in a column of numbers may be a respondent's slip, unless the whole row reads like labels.
    telling = in_measured > 1 or in_measured == len(words) or all(" " in row[j] for j in words)
    return telling and in_measured >= max(1, len(measured) / 2)


def _has_row_names(header: Row, body: Sequence[Row]) -> bool:
    """R's write.table gives row names no heading, so that the header is one cell short."""
    longer = all(len(row) == len(header) + 1 for row in body) and any(row[-1] for row in body)
    return longer and len({row[0] for row in body}) == len(body) > 1
