"""SPSS, Stata and SAS files, with their labels and declared missing values."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat
from numpy.typing import NDArray

from surveyml.errors import InputError
from surveyml.files.cells import Cells, Table, objects
from surveyml.files.encoding import detected_encoding
from surveyml.runtime import workers
from surveyml.study import Study

_BLOCK_CELLS = 4_000_000
_LOSSLESS = "ISO-8859-1"
"""Gives each byte a character of its own, so that text can be decoded afterwards."""


class Labelled(Table):
    def __init__(self, path: Path, kind: str, study: Study, declares_encoding: bool = True) -> None:
        self.path, self.kind, self.title = path, kind, path.name
        self.encoding = study.encoding if kind != "por" else None
        self.as_bytes = bool(self.encoding) or not declares_encoding
        meta = self._load(metadataonly=True)[1]
        self.stored, self.rows = list(meta.column_names), meta.number_rows or 0
        if self.as_bytes and not self.encoding:
            self.encoding = detected_encoding(self._telling_bytes(meta), path.name)
        super().__init__(path.name, map(self._text, self.stored), map(self._text, meta.column_labels))
        self.catalog = self._catalog()

    def read(
        self, names: Sequence[str], limit: int | None = None, verbatim: bool = False
    ) -> dict[str, Cells]:
        self.check_size(limit or self.rows, len(names))
        return self._cells(names, limit or 0)

    def blocks(
        self, names: Sequence[str], verbatim: Collection[str], rows: int
    ) -> Iterator[dict[str, Cells]]:
        # Compressed files are decoded from their start for each block, so blocks are large.
        rows = max(rows, _BLOCK_CELLS // len(names))
        for start in range(0, self.rows, rows) if self.rows > rows else ():
            yield self._cells(names, rows, start)
        if self.rows <= rows:
            yield from super().blocks(names, verbatim, rows)

    def _cells(self, names: Sequence[str], limit: int, offset: int = 0) -> dict[str, Cells]:
        stored = [self.stored[self.positions[name]] for name in names]
        wanted = stored if len(stored) < len(self.stored) else None
        # Lists are quicker to make than a frame of many columns, but four times as large.
        output = "dict" if 0 < (limit or self.rows) < 10_000 else "pandas"
        columns, meta = self._load(output, usecols=wanted, row_limit=limit, row_offset=offset)
        cells = {}
        for name, key in zip(names, stored, strict=True):
            workers.check()
            labels = meta.variable_value_labels.get(key) or self.catalog.get(meta.variable_to_label.get(key))
            ranges = [(span["lo"], span["hi"]) for span in meta.missing_ranges.get(key, ())]
            single = [low for low, high in ranges if low == high] + meta.missing_user_values.get(key, [])
            cells[name] = Cells(
                self._values(columns.pop(key), meta.readstat_variable_types[key] == "string"),
                self.labels[name],
                {self._text(code): self._text(label) for code, label in (labels or {}).items()},
                tuple(map(self._text, single)),
                tuple((low, high) for low, high in ranges if low != high),
                format=meta.original_variable_types.get(key) or "",
            )
        return cells

    def _load(self, output: str = "dict", **options: Any) -> Any:
        if self.kind in ("sav", "dta", "sas7bdat"):
            options["user_missing"] = True
        if self.as_bytes:
            options["encoding"] = _LOSSLESS
        try:
            return getattr(pyreadstat, f"read_{self.kind}")(str(self.path), output_format=output, **options)
        except (pyreadstat.ReadstatError, UnicodeError) as error:
            if isinstance(error, UnicodeError) or "encoding" in str(error) or "character set" in str(error):
                raise InputError(
                    f"The text in {self.title} is not in the encoding that the file declares. "
                    "Give the right one, such as --encoding cp1252.",
                    "encoding",
                ) from None
            raise

    def _values(self, values: Any, text: bool) -> NDArray[Any]:
        if not isinstance(values, list):
            if values.dtype.kind in "fiu":
                return np.asarray(values, dtype=float)
            values = values.tolist()
        if text:
            return objects([self._text(value) for value in values] if self.as_bytes else values)
        with suppress(TypeError, ValueError):  # dates, and missing values such as Stata's .a
            return np.array(values, dtype=float)
        return objects(values)

    def _text(self, value: Any) -> Any:
        if not (self.encoding and isinstance(value, str)) or value.isascii():
            return value
        # Fixed-width fields cut characters in half, so one bad byte must not refuse the file.
        return value.encode(_LOSSLESS).decode(self.encoding, errors="replace")

    def _telling_bytes(self, meta: Any) -> bytes:
        """The names, labels and text cells of a file that declares no encoding, where they are not ASCII."""
        texts = [*meta.column_names, *meta.column_labels]
        texts += [label for labels in meta.value_labels.values() for label in labels.values()]
        words = [name for name, kind in meta.readstat_variable_types.items() if kind == "string"]
        if words and all(text.isascii() for text in texts if text):
            texts += [cell for column in self._load(usecols=words)[0].values() for cell in column]
        return "\n".join(text for text in dict.fromkeys(texts) if text and not text.isascii()).encode(
            _LOSSLESS
        )

    def _catalog(self) -> dict[Any, Any]:
        """SAS keeps value labels in a catalog beside the data."""
        beside = [self.path.with_suffix(".sas7bcat"), self.path.with_name("formats.sas7bcat")]
        found = next((path for path in beside if self.kind == "sas7bdat" and path.is_file()), None)
        if found is None:
            return {}
        self.note("catalog", f"Value labels were read from {found.name}.")
        meta = pyreadstat.read_sas7bcat(str(found), encoding=_LOSSLESS if self.as_bytes else None)[1]
        return dict(meta.value_labels)
