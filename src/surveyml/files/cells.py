"""What every reader gives: columns of cells, as the file has them, and the limits on their size."""

import datetime
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from surveyml.errors import InputError, Note, listed

MAX_ROWS = 2_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000
"""Of the columns that one command reads, not of the file."""


class Epoch(NamedTuple):
    """How a file stores dates as numbers: the day that it counts from, and the seconds in one unit."""

    start: str
    seconds: float

    def date(self, number: Any) -> datetime.datetime | None:
        """None for a number that is no day of the calendar, and for a missing value such as `.a`."""
        try:
            since = datetime.timedelta(seconds=round(number * self.seconds, 3))
            return datetime.datetime.fromisoformat(self.start) + since
        except (OverflowError, TypeError, ValueError):
            return None


@dataclass(frozen=True)
class Cells:
    """One column before any rule is applied."""

    values: NDArray[Any]
    """Floats, or objects: text, numbers, dates and None."""
    label: str = ""
    value_labels: Mapping[float | str, str] = field(default_factory=dict)
    missing: tuple[float | str, ...] = ()
    """Values that the file declares missing. Stata's `.a` is the text "a"."""
    missing_ranges: tuple[tuple[float, float], ...] = ()
    categories: tuple[str, ...] = ()
    """The categories of a frame's categorical column, in their order."""
    ordered: bool | None = False
    """Whether those are declared to be ordered; None where the frame says so of every labelled column."""
    decimal: str | None = None
    """The decimal mark that the file shows, if any; "either" where even 1.234 is in doubt."""
    writes_na: bool = False
    """Whether the file has NA among numbers, and so for an empty cell."""
    format: str = ""
    """The display format of an SPSS, Stata or SAS variable."""
    epoch: Epoch | None = None
    """Where that format shows the numbers as dates, how they are counted."""

    def dated(self) -> Self:
        """These cells with dates in place of the numbers that stand for them. A declared code is no date."""
        if self.epoch is None:
            return self
        index, numbers = pd.factorize(self.values)
        dates = [None if self.is_declared(n) else self.epoch.date(n) for n in numbers.tolist()]
        are_days = all(date is None or date.time() == datetime.time() for date in dates)
        shown = [date.date() if date and are_days else date for date in dates]
        return type(self)(objects([*shown, None])[index], self.label)

    def is_declared(self, value: Any) -> bool:
        within = not isinstance(value, str) and any(low <= value <= high for low, high in self.missing_ranges)
        return within or value in self.missing


class RawTable:
    """A file or frame whose column names are known and whose cells are read on demand."""

    weighted_by: str | None = None
    """The column that the file itself is weighted by, as with SPSS's WEIGHT BY."""

    def __init__(self, title: str, names: Iterable[Any], labels: Iterable[str | None] = ()) -> None:
        self.title = title
        self.names, renamed = _distinct([" ".join(str(name).split()) for name in names])
        self.labels = {name: (label or "").strip() for name, label in zip(self.names, labels, strict=False)}
        self.positions = {name: position for position, name in enumerate(self.names)}
        self.notes: list[Note] = []
        if not self.names:
            raise InputError(f"{title} is empty. It needs a row of column names and a row for each case.")
        if len(self.names) > MAX_COLUMNS:
            raise InputError(
                f"{title} has {len(self.names):,} columns; the limit is {MAX_COLUMNS:,}. "
                "Save a copy with the columns you need, and one row for each case."
            )
        if renamed:
            self.note("repeated_names", f"Column names that repeat were numbered: {listed(renamed)}.")

    def read(
        self, names: Sequence[str], limit: int | None = None, verbatim: bool = False
    ) -> dict[str, Cells]:
        """Some columns, or their first `limit` rows. With `verbatim`, numbers in a text file stay text."""
        raise NotImplementedError

    def blocks(
        self, names: Sequence[str], verbatim: Collection[str], rows: int
    ) -> Iterator[dict[str, Cells]]:
        """Some columns, `rows` at a time."""
        whole = self.read(names, verbatim=True)
        for start in range(0, len(whole[names[0]].values), rows):
            yield {
                name: replace(cells, values=cells.values[start : start + rows])
                for name, cells in whole.items()
            }

    def may_hold_words(self, name: str) -> bool:
        """False for a column that is known to hold numbers without reading it."""
        return True

    def value_labels(self, name: str) -> Mapping[float | str, str]:
        """A column's value labels, where they are known without reading it."""
        return {}

    def note(self, code: str, text: str, caution: bool = False) -> None:
        if (note := Note(code, text, caution=caution)) not in self.notes:
            self.notes.append(note)

    def check_size(self, rows: int, columns: int) -> None:
        if rows > MAX_ROWS:
            raise InputError(f"{self.title} has over {MAX_ROWS:,} rows, which is the limit. Use a sample.")
        if rows * columns > MAX_CELLS:
            raise InputError(
                f"Reading {columns:,} columns of {self.title} takes over {MAX_CELLS:,} cells, which is the "
                "limit. Name the variables that you need."
            )


def objects(values: Sequence[Any]) -> NDArray[Any]:
    """Values as a flat array of objects, even where they are themselves lists."""
    return np.fromiter(values, dtype=object, count=len(values))


def _distinct(given: list[str]) -> tuple[list[str], list[str]]:
    """Names for every column, no two alike, and those that had to be numbered."""
    taken, names, renamed = set(given), dict[str, None](), list[str]()
    for position, name in enumerate(given, 1):
        if not name or name in names:
            stem, number = (name, 2) if name else ("column", position)
            while f"{stem}_{number}" in taken:
                number += 1
            renamed += [f"{stem}_{number}"] if name else []
            name = f"{stem}_{number}"
            taken.add(name)
        names[name] = None
    return list(names), renamed
