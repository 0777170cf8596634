"""Bytes to text."""

import codecs
import re
from collections.abc import Iterable
from itertools import islice

from surveyml.errors import InputError

# Left to choose from all that it knows, chardet often reads Western text as one of its rarer code pages.
_COMMON = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1250 cp1251 cp1253 cp1254 cp1255"
_COMMON += " cp1256 cp874 iso8859-2 koi8-r cp932 euc-jp gb18030 big5 cp949 cp850"


def detected_encoding(texts: Iterable[bytes]) -> str:
    """chardet's answer for the cells that are not ASCII. It judges by language, which numbers drown."""
    lines = (line for text in texts if not text.isascii() for line in text.splitlines() if not line.isascii())
    cells = re.split(rb"[\n\t,;]", b"\n".join(islice(lines, 200)))
    if not (words := b"\n".join(dict.fromkeys(cell for cell in cells if not cell.isascii()))):
        return "utf-8"
    import chardet

    return chardet.detect(words, include_encodings=_COMMON.split())["encoding"] or "utf-8"


def iconv_name(encoding: str) -> str:
    """The name by which the readers of SPSS, Stata and SAS files know an encoding."""
    name = codecs.lookup(encoding).name.replace("_", "-")
    return {"mac-roman": "macintosh", "utf-8-sig": "utf-8"}.get(name, name)


def check_encoding(name: str) -> None:
    try:
        "".encode(name).decode(name)
    except (LookupError, ValueError):
        raise InputError(f"There is no text encoding {name!r}. Try utf-8 or cp1252.", "encoding") from None
