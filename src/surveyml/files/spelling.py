"""How cells are spelt: empty cells, numbers with either decimal mark, and dates."""

import datetime
import re
import unicodedata
from collections.abc import Collection, Iterable
from decimal import Decimal
from numbers import Real
from typing import Any

_EMPTY = re.compile(
    r"|na|n/a|n\.a\.?|nan|<na>|nat|null|\\n|\?+|\.+|\.[a-z]|[-–—]{2,}|[–—]"
    r"|#(n/a|null!|div/0!|value!|ref!|name\?|num!|nv)",
    re.IGNORECASE,
)
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\u200e\u200f\ufeff]")
_SIGNS = str.maketrans("−–－．，٫", "---.,.")
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₦]|USD|EUR|GBP|CHF|S?Fr\.?|kr\.?|zł)"
_DRESSED = re.compile(
    rf"'?(?P<open>\()?(?P<sign>[-+])? ?(?:{_CURRENCY} ?)?(?P<late_sign>-)?"
    rf"(?P<digits>[.,]?\d(?:[\d.,' ’]*\d)?[.,]?)(?P<exponent>[eE][-+]?\d{{1,3}})?"
    rf"(?P<thousands>[kK])?(?: ?(?:%|{_CURRENCY}))?(?(open)\))"
)
_UNIT = re.compile(rf"%|{_CURRENCY}")
_INFINITE = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE | re.ASCII)
_DIGITS = {
    "point": re.compile(r"\d*\.?\d*|[1-9]\d{0,2}(?:(?:[,' ’]\d{3})+|(?:,\d\d)+,\d{3})(?:\.\d*)?"),
    "comma": re.compile(r"\d*,?\d*|[1-9]\d{0,2}(?:[.' ’]\d{3})+(?:,\d*)?"),
}
_CODE_LIST = re.compile(r"[1-9]\d?(,[1-9]\d?)+")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
    rf"|\d\d?[-. ]*{_MONTH}[-, ]*\d{{2,4}}|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}"
)
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?)?(?: ?[a-z]{1,4})?(?: ?[-+]\d\d?(?::?\d\d)?)?"
_MOMENT = re.compile(rf"(?:[a-z]{{3,9}}, )?(?:{_DAY})(?:,?[ t]{_CLOCK})?|{_CLOCK}", re.IGNORECASE)


def spelt(cell: Any) -> str:
    """A cell as text, with its spacing and Unicode form evened out."""
    if isinstance(cell, bytes):
        cell = cell.decode(errors="replace")
    if isinstance(cell, str):
        if cell.isascii() and cell.isalnum():
            return cell
        if not (cell.isascii() and cell.isprintable()):
            cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
        text = " ".join(cell.split())
        # ="007" is how a CSV file makes a spreadsheet keep leading zeros.
        return text[2:-1] if text.startswith('="') and text.endswith('"') else text
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    if isinstance(cell, datetime.timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, Real | Decimal) and not isinstance(cell, int):
        return spelt_number(float(cell))
    return "" if cell is None else str(cell)


def folded(text: str) -> str:
    """Text as it is compared: in one case and width, with one apostrophe and dash, and no full stop."""
    text = text.replace("´", "'")
    text = text if text.isascii() else unicodedata.normalize("NFKC", text)
    return text.casefold().removesuffix(".").replace("’", "'").replace("`", "'").replace("–", "-")


def spelt_number(number: float) -> str:
    return str(int(number)) if abs(number) < 1e15 and number % 1 == 0 else repr(float(number))


def is_empty(text: str) -> bool:
    return bool(_EMPTY.fullmatch(text))


def is_moment(text: str) -> bool:
    """Whether text is a date, a time or both."""
    return bool(_MOMENT.fullmatch(text))


def number_in(text: str, decimal: str) -> float | None:
    """The number that text spells with this decimal mark, perhaps with thousands marks, a currency or %."""
    if _INFINITE.fullmatch(text):
        return float(text)
    if not text.isascii() or "-" in text:
        text = re.sub(r"(?<=\d)([.,])--?(?!\d)", r"\g<1>00", text.translate(_SIGNS))  # a price such as 1200,-
    found = len(text) <= 64 and _DRESSED.fullmatch(f"-{text[:-1]}" if text.endswith("-") else text)
    if not found or not _DIGITS[decimal].fullmatch(found["digits"]):
        return None
    mark = "." if decimal == "point" else ","
    digits = re.sub(rf"[^\d{mark}]", "", found["digits"]).replace(",", ".")
    negative = found["open"] or "-" in (found["sign"], found["late_sign"])
    exponent = found["exponent"] or ("e3" if found["thousands"] else "")
    return float(digits + exponent) * (-1 if negative else 1)


def unit_in(number: str) -> str:
    """The percent or currency sign beside a number; empty if there is none."""
    sign = found[0].rstrip(".") if (found := _UNIT.search(number)) else ""
    return {"EUR": "€", "GBP": "£", "USD": "$", "US$": "$"}.get(sign, sign)


def is_number(text: str) -> bool:
    return text.isdecimal() or any(number_in(text, decimal) is not None for decimal in _DIGITS)


def decimal_shown(texts: Iterable[str]) -> str | None:
    """The decimal mark of the numbers that read one way only, as 1,5 and 0.25 do and 1,234 does not."""
    votes = dict.fromkeys(_DIGITS, 0)
    for text in texts:
        if "." in text or "," in text:
            fitting = [decimal for decimal in _DIGITS if number_in(text, decimal) is not None]
            if len(fitting) == 1:
                votes[fitting[0]] += 1
    return None if votes["point"] == votes["comma"] else max(votes, key=votes.__getitem__)


def decimal_of_table(
    cells: Collection[str], may_group_with_points: bool, european: bool = False
) -> str | None:
    """The decimal mark of a table's first cells. 1,3 may be two ticked boxes, except in a `european` file."""
    numbers = [cell for cell in cells if european or not is_code_list(cell)]
    in_doubt = may_group_with_points or any("," in cell and is_number(cell) for cell in numbers)
    return decimal_shown(numbers) or ("either" if in_doubt else None)


def is_code_list(text: str) -> bool:
    """Whether text could be the rising codes of a multiple-choice answer, such as 1,3."""
    codes = list(map(int, text.split(","))) if _CODE_LIST.fullmatch(text) else []
    return bool(codes) and codes == sorted(set(codes))
