"""CSV, TSV and other delimited text."""

import gzip
import io
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, TextIO

import chardet
import pandas as pd

from surveyml.errors import InputError
from surveyml.files.cells import Cells
from surveyml.files.layout import HEAD, Grid
from surveyml.files.records import Dialect, Records, lines_of
from surveyml.files.spelling import decimal_of_table, is_number, spelt
from surveyml.study import Study

DELIMITERS = "\t;|,"
"""In order of preference where two fit equally, since commas also occur inside numbers."""
_PLAIN = re.compile(r"-?(0|[1-9]\d{0,8}|(0|[1-9]\d*)\.\d+)")
_DECLARED = re.compile(r'"?sep=([\t -~])', re.IGNORECASE)
"""The first line with which Excel declares a delimiter."""
DETECTED_BYTES = 1 << 23
# Left to choose from all that it knows, chardet often reads Western text as one of its rarer code pages.
_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1250 cp1251 cp1253 cp1254"
_ENCODINGS += " cp1255 cp1256 koi8-r cp932 euc-jp gb18030 big5 cp949"


class Delimited(Grid):
    def __init__(self, path: Path, study: Study, zipped: bool = False) -> None:
        self.path, self.zipped, self.title = path, zipped, path.name
        with self._open() as file:
            start = file.read(DETECTED_BYTES)
        found = chardet.detect(start, max_bytes=DETECTED_BYTES, include_encodings=_ENCODINGS.split())
        self.encoding = study.encoding or (found["encoding"] or "ascii").replace("ascii", "utf-8")
        with self._text() as file:
            lines = lines_of(file, path.name)
            first = list(islice(lines, HEAD))
            self.dialect, spelling = _dialect(first), cache(spelt)
            rows = islice(self.dialect.rows(chain(first, lines)), HEAD + (study.header_row or 0))
            head = [list(map(spelling, row)) for row in rows]
        if first and _DECLARED.match(first[0]):
            head[0] = []
        super().__init__(path.name, head, study.header_row)
        self.first_cells = dict(enumerate(map(set, zip_longest(*head[self.start :], fillvalue=""))))
        cells = set[str]().union(*self.first_cells.values())
        among_na = (column for column in self.first_cells.values() if "NA" in column)
        self.writes_na = any(sum(map(is_number, column)) > len(column) / 2 for column in among_na)
        european = self.dialect.delimiter == ";" and not any(self.labels.values())
        self.decimal = study.decimal or decimal_of_table(cells, self.dialect.delimiter == ";", european)
        if not (study.encoding or self.encoding.lower().startswith("utf")):
            # A wrong guess changes only the accented letters, so the note shows some.
            word = re.search(r"[A-Za-z]{0,20}[^\0-~]\w{0,20}", start.decode(self.encoding, "ignore"))
            text = f"The text was read as {self.encoding}, as in {word and word[0]!r}."
            self.note("encoding", f"{text} If wrong, give --encoding.")

    def read(
        self, names: Sequence[str], limit: int | None = None, verbatim: bool = False
    ) -> dict[str, Cells]:
        as_text = [name for name in names if verbatim or self.may_hold_words(name)]
        with self._text() as file, _quiet():
            return self._cells(self._parse(file, names, as_text, nrows=limit), names)

    def blocks(
        self, names: Sequence[str], verbatim: Collection[str], rows: int
    ) -> Iterator[dict[str, Cells]]:
        as_text = verbatim if self.decimal == "point" else names
        with self._text() as file, self._parse(file, names, as_text, chunksize=rows) as frames:
            while True:
                with _quiet():
                    if (frame := next(frames, None)) is None or frame.empty:
                        return
                yield self._cells(frame, names)

    def _key(self, name: str) -> str:
        return str(self.columns[self.positions[name]])

    def may_hold_words(self, name: str) -> bool:
        """Not if it starts with plain numbers, which pandas parses faster than they are tallied."""
        cells = self.first_cells.get(int(self._key(name)), set()) - {"", "NA"}
        return not (self.decimal in (None, "point") and cells and all(map(_PLAIN.fullmatch, cells)))

    def _parse(self, file: TextIO, names: Sequence[str], as_text: Collection[str], **options: Any) -> Any:
        keys, texts = list(map(self._key, names)), set(map(self._key, as_text))

        def runs() -> Iterator[str]:
            yield self.dialect.delimiter.join(map(str, range(self.width))) + "\n"
            total = 0
            for text, rows in Records(file, self, self.dialect).data():
                if "chunksize" not in options:
                    self.check_size(total := total + rows, len(names))
                yield text

        return pd.read_csv(
            _Stream(runs()),
            sep=r"\s+" if self.dialect.delimiter == " " else self.dialect.delimiter,
            usecols=keys,
            dtype=dict.fromkeys(texts, object),
            keep_default_na=False,
            na_values={key: ["", "NA"] for key in keys if key not in texts},
            index_col=False,
            skipinitialspace=self.dialect.spaced,
            **options,
        )

    def _cells(self, frame: pd.DataFrame, names: Sequence[str]) -> dict[str, Cells]:
        cells = partial(Cells, decimal=self.decimal, writes_na=self.writes_na)
        return {name: cells(frame[self._key(name)].to_numpy(), self.labels[name]) for name in names}

    def _open(self) -> gzip.GzipFile | io.BufferedReader:
        return gzip.GzipFile(self.path) if self.zipped else self.path.open("rb")

    @contextmanager
    def _text(self) -> Iterator[TextIO]:
        with io.TextIOWrapper(self._open(), self.encoding) as file:
            try:
                yield file
            except UnicodeError:
                raise InputError(
                    f"{self.title} is not all {self.encoding} text. If it is a text file, give its encoding, "
                    "such as --encoding cp1252. Or save it again as CSV UTF-8, Excel, SPSS or Stata.",
                    "encoding",
                ) from None


class _Stream(io.TextIOBase):
    """Runs of records as a file for pandas to read."""

    def __init__(self, runs: Iterator[str]) -> None:
        self.runs, self.pending = filter(None, runs), ""

    def read(self, size: int | None = None, /) -> str:
        text = self.pending or next(self.runs, "")
        self.pending = text[size:] if size else ""
        return text[:size]


def _quiet() -> AbstractContextManager[Any]:
    """pandas warns of columns that mix numbers and words, which the rules settle later."""
    return warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning)


def _dialect(lines: list[str]) -> Dialect:
    """The delimiter that splits the most rows into the same number of cells."""

    @cache
    def evenness(delimiter: str) -> float:
        if not any(delimiter in line for line in lines):
            return 0
        widths = Counter(len(row) for row in Dialect(delimiter).rows(lines) if row)
        rows = max((count for width, count in widths.items() if width > 1), default=0)
        return rows / widths.total() if rows and widths[1] <= widths.total() / 2 else 0

    best = max(DELIMITERS, key=evenness)
    if not evenness(best):
        # A single column of words also has spaces.
        tabular = any('"' in line or any(map(is_number, line.split())) for line in lines[-3:])
        best = " " if tabular and evenness(" ") > 0.7 else ","
    best = declared[1] if lines and (declared := _DECLARED.match(lines[0])) else best
    return Dialect(best, best == " " or any(f'{best} "' in line for line in lines))
