"""Readers for every kind of data file. A file's first bytes choose its reader, since names mislead."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from surveyml.errors import Cancelled, InputError, did_you_mean
from surveyml.files.cells import RawTable
from surveyml.study import Study

_SIGNATURES = {
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    b"HEADER RECORD*******": "xport",
    bytes(12) + b"\xc2\xea\x81\x60": "sas7bdat",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PAR1\x15": "parquet",
    b"ARROW1\x00": "feather",
    b"\x1f\x8b": "gzip",
}
_SUFFIXES = {".sav": "sav", ".por": "por", ".dta": "dta", ".xpt": "xport", ".sas7bdat": "sas7bdat"}
_UNREAD = {".rds", ".rda", ".rdata", ".json", ".jsonl", ".xml", ".html", ".pdf", ".docx", ".zip", ".numbers"}
_UNREAD |= {".spv", ".sps", ".do", ".toml", ".pkl"}


def open_file(path: Path, study: Study) -> RawTable:
    try:
        "a".encode(study.encoding or "utf-8")
    except (LookupError, ValueError):
        text = f"There is no text encoding {study.encoding!r}. Try utf-8 or cp1252."
        raise InputError(text, "encoding") from None
    with failing_clearly(str(path)):
        start = _first_bytes(path)
        kind = next((kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)), None)
        kind = kind or _SUFFIXES.get(path.suffix.lower())
        if kind is None or kind == "gzip":
            from surveyml.files.delimited import Delimited

            return Delimited(path, study, zipped=kind == "gzip")
        if kind == "workbook":
            from surveyml.files.workbook import Workbook

            return Workbook(path, study)
        if kind in ("parquet", "feather"):
            from surveyml.files.frames import read_arrow

            return read_arrow(path, kind)
        from surveyml.files.labelled import Labelled

        # Stata names its encoding from version 14 on, and SAS transport files never do.
        is_old = kind == "xport" or (kind == "dta" and not re.search(b"<release>1(1[89]|2)", start))
        return Labelled(path, kind, study.encoding, names_encoding=not is_old)


@contextmanager
def failing_clearly(title: str) -> Iterator[None]:
    """Turn whatever a reading library makes of a damaged file into one message."""
    try:
        yield
    except (InputError, Cancelled, MemoryError):
        raise
    except PermissionError:
        remedy = "Close any program that is using it, and check that you may read it."
        raise InputError(f"{title} cannot be opened. {remedy}") from None
    except Exception as error:
        reason = " ".join(str(error).split())[:120].rstrip(".") or type(error).__name__
        raise InputError(
            f"{title} cannot be read ({reason}). It may be damaged, cut short or protected by a password. "
            "Open it in the program that made it, and save it again."
        ) from error


def _first_bytes(path: Path) -> bytes:
    if not path.exists():
        beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        raise InputError(f"There is no file {path}.{did_you_mean(path.name, beside) or ' Check the path.'}")
    if not path.is_file():
        raise InputError(f"{path} is {'a folder' if path.is_dir() else 'no ordinary file'}. Name a file.")
    if path.suffix.lower() in _UNREAD:
        raise InputError(f"surveyml does not read {path.suffix} files. Use CSV, Excel, SPSS, Stata or SAS.")
    with path.open("rb") as file:
        return file.read(64)
