"""Bytes to text."""

import codecs
import re

from surveyml.errors import InputError

# Left to choose from all that it knows, chardet often reads Western text as one of its rarer code pages.
_COMMON = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1250 cp1251 cp1253 cp1254 cp1255"
_COMMON += " cp1256 cp874 iso8859-2 koi8-r cp932 euc-jp gb18030 big5 cp949 mac_roman cp850"
_CELL = re.compile(rb"[^\r\n\t,;]*(?:\r\n|[\r\n\t,;])?")
_BLANKED = b"\0" + b"\n" * 255
"""Turns text into empty lines, in UTF-16 too."""


def detected_encoding(sample: bytes, title: str) -> str:
    """chardet's answer. It judges by language, so numbers and repeated cells are blanked for it."""
    import chardet

    cells = _CELL.findall(sample)
    worded = {cell: cell for cell in cells if cell.strip(b"-.0123456789\r\n\t,;")}
    words = b"".join(worded.pop(cell, None) or cell.translate(_BLANKED) for cell in cells)
    encoding = chardet.detect(words, include_encodings=_COMMON.split())["encoding"]
    if encoding is None:
        raise InputError(
            f"{title} is not a kind of file that surveyml reads. Save it as CSV, Excel, SPSS, Stata or SAS."
        )
    return str(encoding)


def iconv_name(encoding: str) -> str:
    """The name by which the readers of SPSS, Stata and SAS files know an encoding."""
    name = codecs.lookup(encoding).name.replace("_", "-")
    return {"ascii": "cp1252", "mac-roman": "macintosh", "utf-8-sig": "utf-8"}.get(name, name)


def check_encoding(name: str) -> None:
    try:
        "".encode(name).decode(name)
        b"a   ".decode(name, errors="replace")
    except (LookupError, ValueError):
        raise InputError(
            f"There is no text encoding {name!r}. Common ones are utf-8, utf-16, cp1252 and cp1250.",
            "encoding",
        ) from None
