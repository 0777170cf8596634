"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from surveyml.errors import InputError, did_you_mean, listed
from surveyml.files.cells import Cells, objects
from surveyml.files.layout import HEAD, TAIL, Grid
from surveyml.files.spelling import decimal_of_table, spelt
from surveyml.runtime import workers
from surveyml.study import Study


class Workbook(Grid):
    def __init__(self, path: Path, study: Study) -> None:
        with path.open("rb") as file:
            self.lists_merges = path.suffix.lower() != ".ods" and b"opendocument" not in file.read(100)
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
        self.sheet, others = _sheet(book, study.sheet, path.name, self.lists_merges)
        first = list(islice(self._rows(), HEAD + (study.header_row or 0)))
        title = f"Sheet {self.sheet.name!r} of {path.name}" if study.sheet else path.name
        super().__init__(title, [list(map(spelt, row)) for row in first], study.header_row)
        self.check_size(self.sheet.height, 1)
        typed = {cell.strip() for row in first[self.start :] for cell in row if isinstance(cell, str)}
        self.decimal = study.decimal or decimal_of_table(typed, may_group_with_points=True)
        if others:
            text = f"Read the sheet {self.sheet.name!r}. --sheet chooses {listed(others, 'or')} instead."
            self.note("sheet", text)

    def read(
        self, names: Sequence[str], limit: int | None = None, verbatim: bool = False
    ) -> dict[str, Cells]:
        self.check_size(min(self.sheet.height, limit or self.sheet.height), len(names))
        columns = [self.columns[self.positions[name]] for name in names]
        rows = [[row[j] for j in columns] for row in islice(self._data(), limit)]
        return {
            name: Cells(objects([row[k] for row in rows]), self.labels[name], decimal=self.decimal)
            for k, name in enumerate(names)
        }

    def _rows(self) -> Iterator[list[Any]]:
        """The sheet's rows. A cell that is merged down over several rows holds for each of them."""
        if not self.sheet.height:
            return
        left, merges = (self.sheet.start or (0, 0))[1], dict[int, list[tuple[int, int]]]()
        for (top, column), (bottom, _) in self.sheet.merged_cell_ranges if self.lists_merges else ():
            if bottom > top:
                merges.setdefault(top, []).append((column - left, bottom))
        held: list[tuple[int, int, Any]] = []
        for at, row in enumerate(self.sheet.iter_rows()):
            workers.check()
            held = [merge for merge in held if merge[1] >= at]
            held += [(j, bottom, row[j]) for j, bottom in merges.get(at, ()) if 0 <= j < len(row)]
            for j, _, cell in held:
                row[j] = cell
            yield row

    def _data(self) -> Iterator[list[Any]]:
        tail: list[list[Any]] = []
        for row in islice(self._rows(), self.start, None):
            if spelt(row[self.columns[0]]) in self.header and self.repeats_header(list(map(spelt, row))):
                continue
            if any(map(spelt, row)):
                tail.append(row)
            elif tail and tail[-1]:
                tail.append([])
            if len(tail) > TAIL and (row := tail.pop(0)):
                yield row
        end = self.without_footer([list(map(spelt, row)) for row in tail])
        yield from filter(None, tail[:end])


def _sheet(
    book: CalamineWorkbook, wanted: str | None, title: str, merges: bool
) -> tuple[CalamineSheet, list[str]]:
    """The sheet to read, and the other sheets with data where none was asked for."""
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        known = {str(number): name for number, name in enumerate(names, 1)}
        known |= {name.strip().casefold(): name for name in names}
        if (name := known.get(wanted.strip().casefold())) is None:
            hint = did_you_mean(wanted, names) or f" It has {listed([repr(name) for name in names])}."
            raise InputError(f"{title} has no sheet {wanted!r}.{hint}", "sheet")
        return book.get_sheet_by_name(name, load_merged_cells=merges), []
    shown = {sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible}
    sheets = [book.get_sheet_by_name(name, load_merged_cells=merges) for name in names if name in shown]
    if not sheets:
        raise InputError(f"{title} has no visible sheet of cells. Name one with --sheet.", "sheet")
    # A cover page or a codebook is far smaller than the data.
    largest = max(sheet.height * sheet.width for sheet in sheets)
    chosen = next(sheet for sheet in sheets if sheet.height * sheet.width >= largest / 2)
    return chosen, [repr(sheet.name) for sheet in sheets if sheet.height and sheet is not chosen]
