"""SPSS, Stata and SAS files, with their labels and declared missing values."""

import codecs
import math
import re
import struct
from collections import ChainMap
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat
from numpy.typing import NDArray

from surveyml.errors import InputError
from surveyml.files.cells import Cells, Epoch, RawTable, objects
from surveyml.runtime import workers

WEIGHT_SLOT_AT = 76
"""Where the header of an SPSS file says which variable weights it."""
_BLOCK_CELLS = 4_000_000
_UNREADABLE = (pyreadstat.ReadstatError, UnicodeError)

_SPSS_DATES = {r"[AEJS]?DATE|YMDHMS|MOYR|QYR|WKYR": Epoch("1582-10-14", 1)}
_SAS_DATES = {
    r"DATETIME|DATEAMPM|MDYAMPM|(E|B|IS)8601DT": Epoch("1960-01-01", 1),
    r"(WEEK|WORD)?DATE|MMDDYY|DDMMYY|YYMMDD|MONYY|(E|B|IS)8601DA": Epoch("1960-01-01", 86_400),
}
_STATA_DATES = {r"%-?t[cC](?![Hh])": Epoch("1960-01-01", 0.001), r"%-?t?d": Epoch("1960-01-01", 86_400)}
_DATES = {"sav": _SPSS_DATES, "por": _SPSS_DATES, "dta": _STATA_DATES}


class Labelled(RawTable):
    def __init__(self, path: Path, kind: str, encoding: str | None, names_encoding: bool) -> None:
        self.path, self.kind, self.title = path, kind, path.name
        self.may_be_latin = not (encoding or names_encoding)
        # The reader knows encodings by iconv's names.
        name = (
            codecs.lookup(encoding).name.replace("_", "-")
            if encoding
            else None
            if names_encoding
            else "utf-8"
        )
        self.encoding = {"mac-roman": "macintosh", "utf-8-sig": "utf-8"}.get(name or "", name)
        try:
            self.meta = meta = self._load(metadataonly=True)[1]
        except _UNREADABLE as error:
            text = f"{self.title} cannot be read ({str(error)[:120]}). It is damaged, unless its labels need"
            raise InputError(f"{text} another encoding, such as --encoding cp1252.", "encoding") from None
        self.stored, self.rows = list(meta.column_names), meta.number_rows or 0
        super().__init__(path.name, self.stored, meta.column_labels)
        self.catalog = self._catalog()
        self.weighted_by = self._weighted_by() if kind == "sav" else None

    def read(
        self, names: Sequence[str], limit: int | None = None, verbatim: bool = False
    ) -> dict[str, Cells]:
        self.check_size(limit or self.rows, len(names))
        try:
            return self._cells(names, limit or 0)
        except _UNREADABLE:
            if not (texts := list(filter(self.may_hold_words, names))):
                raise
        if len(names) > 1:  # a broken letter in one column of text must not cost the others
            parts = filter(None, [[name for name in names if name not in texts], *([name] for name in texts)])
            cells = ChainMap(*(self.read(part, limit, verbatim) for part in parts))
            return {name: cells[name] for name in names}
        text = f"The text in {names[0]} is not in the file's encoding. To use it, give --encoding."
        if verbatim or not self.rows:
            raise InputError(text, "encoding")
        self.note("unreadable_text", text)
        return {names[0]: Cells(np.full(min(limit or self.rows, self.rows), np.nan), self.labels[names[0]])}

    def blocks(
        self, names: Sequence[str], verbatim: Collection[str], rows: int
    ) -> Iterator[dict[str, Cells]]:
        # Compressed files are decoded from their start for each block, so blocks are large.
        rows = max(rows, _BLOCK_CELLS // len(names))
        if self.rows <= rows:
            return super().blocks(names, verbatim, rows)
        return (self._cells(names, rows, start) for start in range(0, self.rows, rows))

    def _cells(self, names: Sequence[str], limit: int, offset: int = 0) -> dict[str, Cells]:
        stored = [self.stored[self.positions[name]] for name in names]
        wanted = stored if len(stored) < len(self.stored) else None
        # Lists are quicker to make than a frame of many columns, but four times as large.
        output = "dict" if 0 < (limit or self.rows) < 10_000 else "pandas"
        columns, meta = self._load(output, usecols=wanted, row_limit=limit, row_offset=offset)
        if self.encoding == "iso-8859-1":
            self.note("encoding", "The text was read as Latin-1. If wrong, give --encoding.")
        cells, dates = {}, _DATES.get(self.kind, _SAS_DATES)
        for name, key in zip(names, stored, strict=True):
            workers.check()
            ranges = [(span["lo"], span["hi"]) for span in meta.missing_ranges.get(key, ())]
            single = [low for low, high in ranges if low == high] + meta.missing_user_values.get(key, [])
            shown = meta.original_variable_types.get(key) or ""
            cells[name] = Cells(
                _values(columns.pop(key), self.may_hold_words(name)),
                self.labels[name],
                self.value_labels(name),
                tuple(single),
                tuple((low, high) for low, high in ranges if low != high),
                format=shown,
                epoch=next((epoch for form, epoch in dates.items() if re.match(form, shown)), None),
            )
        return cells

    def value_labels(self, name: str) -> dict[float | str, str]:
        key, meta = self.stored[self.positions[name]], self.meta
        return meta.variable_value_labels.get(key) or self.catalog.get(meta.variable_to_label.get(key)) or {}

    def may_hold_words(self, name: str) -> bool:
        return bool(self.meta.readstat_variable_types[self.stored[self.positions[name]]] == "string")

    def _load(self, output: str = "dict", **options: Any) -> Any:
        if self.kind in ("sav", "dta", "sas7bdat"):
            options["user_missing"] = True
        if self.encoding and self.kind != "por":
            options["encoding"] = self.encoding
        read = getattr(pyreadstat, f"read_{self.kind}")
        try:
            return read(str(self.path), output_format=output, disable_datetime_conversion=True, **options)
        except _UNREADABLE:
            if not self.may_be_latin:
                raise
        self.encoding, self.may_be_latin = "iso-8859-1", False  # what an old file is if it is not UTF-8
        return self._load(output, **options)

    def _weighted_by(self) -> str | None:
        """The variable of SPSS's WEIGHT BY. The header counts 8-byte slots, and text takes several."""
        with self.path.open("rb") as file:
            header = file.read(80)
        order = "<" if header[64] in (2, 3) else ">"
        wanted, slot = struct.unpack_from(f"{order}i", header, WEIGHT_SLOT_AT)[0], 1
        for name, key in zip(self.names, self.stored, strict=True):
            if slot == wanted:
                return name
            slot += spss_slots(self.meta.variable_storage_width[key])
        return None

    def _catalog(self) -> dict[Any, Any]:
        """SAS keeps value labels in a catalog beside the data."""
        beside = [self.path.with_suffix(".sas7bcat"), self.path.with_name("formats.sas7bcat")]
        found = next((path for path in beside if self.kind == "sas7bdat" and path.is_file()), None)
        if found is None:
            return {}
        try:
            labels = pyreadstat.read_sas7bcat(str(found), encoding=self.encoding)[1].value_labels
        except _UNREADABLE:
            self.note("catalog", f"{found.name} cannot be read, so the values have no labels.", caution=True)
            return {}
        self.note("catalog", f"Value labels were read from {found.name}.")
        return dict(labels)


def spss_slots(width: int) -> int:
    """How many 8-byte slots of an SPSS row a variable of this many bytes takes."""
    segments = (width - 1) // 252 if width > 255 else 0  # each holds 252 bytes in 32 slots
    return 32 * segments + max(1, math.ceil((width - 252 * segments) / 8))


def _values(values: Any, text: bool) -> NDArray[Any]:
    if not text:
        with suppress(TypeError, ValueError):  # missing values such as Stata's .a
            return np.array(values, dtype=float)
    return objects(list(values))
