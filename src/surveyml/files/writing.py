"""Writing a table as CSV, Excel, SPSS or Stata. The file appears whole or not at all."""

import codecs
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from surveyml.errors import InputError, listed
from surveyml.files import open_file
from surveyml.files.writing_safely import check_writable, scratch_folder
from surveyml.study import Study

SUFFIXES = (".csv", ".tsv", ".xlsx", ".sav", ".zsav", ".dta")
MAX_EXCEL_ROWS, MAX_EXCEL_COLUMNS = 1_048_575, 16_384

_FORMULA = re.compile(r"(?![+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)\s*[=+@-]")
_NEEDS_QUOTES = re.compile('[,;"\t\r\n]')
_SPECIAL = re.compile('[,;"\t\r\n=+@-]')
_BLOCK_ROWS = 50_000

Place = str | os.PathLike[str]


@dataclass(frozen=True)
class Labels:
    """What SPSS and Stata files say of their columns, by column name."""

    variables: Mapping[str, str] = field(default_factory=dict)
    values: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    missing: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """Declared missing values: codes, {"lo": ..., "hi": ...} ranges, or Stata's letters."""
    formats: Mapping[str, str] = field(default_factory=dict)
    """Display formats. Those of numbers and dates are kept, where the written file knows them."""
    weighted_by: str | None = None
    """The column that an SPSS file is weighted by."""


@dataclass(frozen=True)
class OutputKind:
    """What a command writes with `--to`. It may replace only an earlier file of the same kind."""

    title: str
    """For messages: "predictions"."""
    recognises: Callable[[Sequence[str]], bool]
    """Whether a file with these column names is such an output."""


def check_target(path: Place, inputs: Iterable[Place | None], kind: OutputKind) -> Path:
    """Refuse, before any work, a file that could not or must not be written."""
    target = _writable(path, inputs)
    if not target.exists() or not target.stat().st_size:
        return target
    with suppress(InputError):
        if kind.recognises(open_file(target, Study()).names):
            return target
    raise InputError(
        f"{target} exists, and is not a file of {kind.title} as surveyml writes them, so it is not replaced. "
        "Choose another --to, or remove the file.",
        "to",
    )


def _writable(path: Place, inputs: Iterable[Place | None]) -> Path:
    target = Path(path).expanduser()
    with _explained(target):
        if target.exists() and any(Path(each).exists() and target.samefile(each) for each in inputs if each):
            raise InputError(f"{target} is the input, which is never overwritten. Choose another --to.", "to")
        if target.suffix.lower() not in SUFFIXES or target.is_dir():
            raise InputError(f"--to takes a file that ends in {listed(SUFFIXES, 'or')}, not {target}.", "to")
        check_writable(next(place for place in target.absolute().parents if place.exists()))
    return target


def write_table(
    table: pd.DataFrame | Iterable[pd.DataFrame],
    path: Place,
    labels: Labels | None = None,
    *,
    inputs: Iterable[Place | None] = (),
    verbatim: Collection[str] = (),
) -> Path:
    """Write a table, or its blocks of rows, in the format of the path's suffix. Text files are streamed.

    In text files, words that a spreadsheet would take for a formula get an apostrophe, except in the
    `verbatim` columns.
    """
    target = _writable(path, inputs)
    suffix, blocks = target.suffix.lower(), _blocks(table) if isinstance(table, pd.DataFrame) else table
    with _explained(target), _replacing(target) as draft:
        if suffix in (".csv", ".tsv"):
            _write_text(_lines(blocks, "," if suffix == ".csv" else "\t", verbatim), draft)
        elif suffix == ".xlsx":
            _write_workbook(blocks, draft)
        else:
            from surveyml.files.writing_labelled import write_labelled

            write_labelled(pd.concat(blocks, ignore_index=True), draft, labels or Labels())
    return target


def csv_bytes(table: pd.DataFrame) -> bytes:
    """UTF-8. Unless it is plain ASCII it starts with a byte-order mark, without which Excel misreads it."""
    content = b"".join(_lines([table], ",", ()))
    return content if content.isascii() else codecs.BOM_UTF8 + content


def guarded(text: str) -> str:
    """Text that a spreadsheet will show and not run. A signed number needs no guard."""
    return f"'{text}" if _FORMULA.match(text) else text


def workbook(file: Path | IO[bytes], **options: Any) -> Any:
    import xlsxwriter

    return xlsxwriter.Workbook(file, options or {"in_memory": True})


def write_text(sheet: Any, row: int, column: int, text: str, look: Any = None) -> None:
    """A cell of plain text, never a formula or a link."""
    # XlsxWriter would pass text of the form <r>...</r> through as XML.
    if text:
        looks_like_xml = text.startswith("<r>") and text.endswith("</r>")
        sheet.write_string(row, column, f"{text} " if looks_like_xml else text, look)


def _blocks(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (table.iloc[start : start + _BLOCK_ROWS] for start in range(0, max(len(table), 1), _BLOCK_ROWS))


def _write_text(pieces: Iterable[bytes], file: Path) -> None:
    """With a byte-order mark as in `csv_bytes`, though only the last piece may show that it needs one."""
    all_ascii = True
    with file.open("wb") as stream:
        for piece in pieces:
            stream.write(piece)
            all_ascii = all_ascii and piece.isascii()
    if not all_ascii:
        with file.rename(file.with_name("unmarked")).open("rb") as unmarked, file.open("wb") as stream:
            stream.write(codecs.BOM_UTF8)
            shutil.copyfileobj(unmarked, stream)


def _lines(blocks: Iterable[pd.DataFrame], delimiter: str, verbatim: Collection[str]) -> Iterator[bytes]:
    for index, block in enumerate(blocks):
        columns = [_cells(column, name in verbatim) for name, column in block.items()]
        header = [_cell(str(name), name in verbatim) for name in block]
        rows = list(map(delimiter.join, zip(*columns, strict=True)))
        if index == 0:
            rows.insert(0, delimiter.join(header))
        # A lone empty cell would make a blank line, which readers skip.
        rows = [row or '""' for row in rows] if len(columns) == 1 else rows
        yield "\n".join([*rows, ""]).encode(errors="replace")


def _cells(column: pd.Series, verbatim: bool) -> list[str]:
    """A column as text, with a look at each cell only where some cell needs it."""
    present = column.notna().to_numpy()
    values = (
        column[present].tolist() if column.dtype.kind in "mM" else np.asarray(column.array[present]).tolist()
    )
    if column.dtype.kind == "f":
        texts = "\n".join([*map(repr, values), ""]).replace(".0\n", "\n").split("\n")[:-1]
    elif column.dtype.kind in "iub":
        texts = list(map(str, values))
    elif set(map(type, values)) == {str} and not _SPECIAL.search("".join(values)):
        texts = values
    else:
        texts = [_cell(value, verbatim) for value in values]
    if present.all():
        return texts
    cells = np.full(len(column), "", dtype=object)
    cells[present] = texts
    return list(cells)


def _cell(value: Any, verbatim: bool) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    text = guarded(value) if isinstance(value, str) and not verbatim else str(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _write_workbook(blocks: Iterable[pd.DataFrame], file: Path) -> None:
    from xlsxwriter.exceptions import FileCreateError

    table = pd.concat(blocks, ignore_index=True)
    if len(table) > MAX_EXCEL_ROWS or table.shape[1] > MAX_EXCEL_COLUMNS:
        limits = f"{MAX_EXCEL_ROWS:,} rows and {MAX_EXCEL_COLUMNS:,} columns"
        raise InputError(f"An Excel sheet holds at most {limits}. Give --to a .csv file.", "to")
    options = {"constant_memory": True, "tmpdir": file.parent, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    try:
        with workbook(file, remove_timezone=True, **options) as book:
            sheet = book.add_worksheet()
            for column, name in enumerate(table):
                write_text(sheet, 0, column, str(name))
            for row, values in enumerate(table.astype(object).itertuples(index=False), 1):
                for column, value in enumerate(values):
                    if isinstance(value, str) or _too_large_for_excel(value):
                        write_text(sheet, row, column, str(value))
                    elif not pd.isna(value):
                        sheet.write(row, column, value)
    except FileCreateError as error:
        raise error.args[0] from None


def _too_large_for_excel(value: Any) -> bool:
    """Excel has no infinity, and would round a whole number of more than 15 digits."""
    return isinstance(value, int | float) and abs(value) >= (10**15 if isinstance(value, int) else np.inf)


@contextmanager
def _replacing(target: Path) -> Iterator[Path]:
    target.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(target.parent) as scratch:
        yield (draft := scratch / f"draft{target.suffix.lower()}")
        with draft.open("r+b") as stream:
            os.fsync(stream.fileno())
        draft.replace(target)


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror or error}. Nothing was changed. "
            "Close it if it is open, make room, or choose another --to.",
            "to",
        ) from None
