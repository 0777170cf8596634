"""A column as its distinct values, so that every rule costs the same however many rows there are."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from surveyml.arrays import Flags, Floats, Ints
from surveyml.codebook.amounts import amount_in
from surveyml.files import spelling
from surveyml.files.cells import Cells, objects
from surveyml.files.spelling import is_code_list, is_empty, number_in, spelt

Code = float | str

_EXACT_DIGITS = 15
_SAS_ZERO = 16.0**-65
_CODE = r"(?P<code>[-+]?\d{1,5})"
_CODED = [
    re.compile(rf"{_CODE}(?: ?[-–—=:.)]){{1,2}} ?(?P<label>[^\W\d].*)"),
    re.compile(rf"{_CODE}(?: ?[=:]|[.)]|\. ?-| -(?= [^\W\d])) (?P<label>.+)"),
    re.compile(rf"[(\[]{_CODE}[)\]] ?(?P<label>.+)"),
    re.compile(rf"{_CODE} \((?P<label>[^\W\d].*)\)"),
    re.compile(rf"(?P<label>[^\W\d].*?) ?[(\[]{_CODE}[)\]]"),
    re.compile(rf"{_CODE} (?P<label>[^\W\d]\D*)"),
]


@dataclass
class Tally:
    index: Ints
    """Each row's distinct value; -1 for a cell that holds nothing."""
    numbers: Floats
    """Each distinct value as a number; NaN for a word."""
    texts: list[str]
    """Each distinct value as it is spelt; empty where the column is stored as numbers."""
    unclear: str | None = None
    """A number such as 1,234 that nothing in the file says how to read."""
    decimal: str | None = None
    """The decimal mark that the column or its file shows."""
    units: set[str] = field(default_factory=set)
    """The percent signs, currencies or units beside its numbers."""
    counts: Ints = field(init=False)
    live: Flags = field(init=False)
    """The values that are not missing."""

    def __post_init__(self) -> None:
        self.counts = np.bincount(self.index + 1, minlength=len(self.numbers) + 1)[1:]
        self.live = self.counts > 0

    def words(self) -> dict[int, str]:
        """The values that are neither missing nor numbers, by position."""
        places = np.flatnonzero(self.live & np.isnan(self.numbers)).tolist() if self.texts else []
        return {k: self.texts[k] for k in places}

    def distinct(self) -> tuple[Floats, Ints]:
        """The numbers that are not missing, in rising order, and their counts."""
        kept = self.live & ~np.isnan(self.numbers)
        if not self.texts:
            return self.numbers[kept], self.counts[kept]
        values, index = np.unique(self.numbers[kept], return_inverse=True)
        return values, np.bincount(index, self.counts[kept], len(values)).astype(np.intp)

    def empty_rows(self) -> Flags:
        blank = [k for k, text in enumerate(self.texts) if is_empty(text)]
        return np.isin(self.index, [-1, *blank])

    def by_row(self, values: NDArray[Any]) -> NDArray[Any]:
        """One value for each distinct value, spread over the rows, with NaN where the row is missing."""
        spread: NDArray[Any] = np.append(np.where(self.live, values, np.nan), np.nan)[self.index]
        return spread


def tally_of(cells: Cells, decimal: str | None = None) -> Tally:
    """Cells as numbers and words. Empty cells and marks such as NA are missing; no other rule applies."""
    if cells.values.dtype.kind in "fiu":
        index, found = pd.factorize(cells.values)
        numbers, places = np.unique(_with_zeros(found.astype(float)), return_inverse=True)
        return Tally(np.append(places, -1)[index], numbers, [], decimal=decimal or cells.decimal)
    try:
        index, distinct = pd.factorize(cells.values)
    except TypeError:  # lists and other values that cannot be hashed
        index, distinct = pd.factorize(objects([spelt(cell) for cell in cells.values]))
    texts = [spelt(value) for value in distinct.tolist()]
    tally = Tally(index, np.full(len(texts), np.nan), texts)
    _read_numbers(tally, distinct.tolist(), decimal, cells.decimal)
    numbers = tally.numbers = _with_zeros(tally.numbers)
    long = [k for k, text in enumerate(texts) if len(text) > _EXACT_DIGITS and text.isdecimal()]
    if len(set(numbers[long].tolist())) < len({texts[k] for k in long}):
        numbers[long] = np.nan  # ids, which floats would run together
    steps = {"-", "--", "---"} if "+" in texts or "++" in texts else set()
    tally.live[
        [k for k, word in tally.words().items() if (word == "-" or is_empty(word)) and word not in steps]
    ] = 0
    return tally


def _with_zeros(numbers: Floats) -> Floats:
    """Numbers with a plain zero for -0 and for what pandas makes of a zero in a SAS transport file."""
    return np.where(np.abs(np.abs(numbers) - _SAS_ZERO) < _SAS_ZERO / 100, 0, numbers) + 0.0


def _read_numbers(tally: Tally, values: list[Any], given: str | None, of_file: str | None) -> None:
    numbers, texts, marked, decimal = tally.numbers, tally.texts, list[int](), given or of_file
    is_point = decimal == "point" and not any("," in text for text in texts)
    for k, (value, text) in enumerate(zip(values, texts, strict=True)):
        is_plain = text.removeprefix("-").replace(".", "", 1).isdecimal()
        if (
            text.isdecimal()
            or isinstance(value, float)
            or (is_plain and (is_point or not isinstance(value, str)))
        ):
            numbers[k] = float(text)
        elif is_plain or spelling.is_number(text):
            marked.append(k)
    commas = [texts[k] for k in marked if "," in texts[k]]
    own = spelling.decimal_shown(texts[k] for k in marked)
    tally.decimal = own or (None if decimal == "either" else decimal)
    # Decimals would not all rise as the codes of ticked boxes do, unless all are halves.
    if decimal != "comma" and all(map(is_code_list, commas)) and any(text[-2:] != ",5" for text in commas):
        tally.unclear = None if given else commas[0]
        return
    mark, other = ("comma", "point") if tally.decimal == "comma" else ("point", "comma")
    for k in marked:
        number, otherwise = number_in(texts[k], mark), number_in(texts[k], other)
        numbers[k], unit = otherwise if number is None else number, spelling.unit_in(texts[k])
        tally.units |= {unit} - {""}
        # Prices seldom have three decimals, whatever the rest of the file does.
        is_price = unit not in ("", "%") and not (own or given) and mark == "point" and "." in texts[k]
        in_doubt = is_price or (not tally.decimal and (decimal or "," in texts[k]))
        if in_doubt and None not in (number, otherwise) and number != otherwise:
            tally.unclear = tally.unclear or texts[k]


def in_order(codes: Iterable[Code]) -> tuple[Code, ...]:
    """Distinct codes, numbers first."""
    return tuple(sorted(set(codes), key=lambda code: (isinstance(code, str), code)))


def value_labels(cells: Cells) -> dict[Code, str]:
    """A column's value labels, by number where the code is one, less any that only repeat the code."""
    labels: dict[Code, str] = {}
    for code, label in cells.value_labels.items():
        number = number_in(spelt(code), "point") if isinstance(code, str) else float(code)
        labels[spelt(code) if number is None else number] = without_code(label, number)
    return {code: label for code, label in labels.items() if label.strip(". ")}


@lru_cache(maxsize=8192)
def without_code(label: str, code: float | None) -> str:
    label = spelt(label)
    if code is None or not any(map(str.isdigit, label)):
        return label
    if label == spelt(code) or number_in(label.strip(".()[] "), "point") == code:
        return ""
    split = code_and_label(label)
    return split[1] if split and split[0] == code else label


def code_and_label(text: str) -> tuple[float, str] | None:
    """The two parts of "4 - Agree" or "Agree (4)". "2 hours" and "5 or more" are amounts instead."""
    for form in _CODED:
        if found := form.fullmatch(text):
            amount = amount_in(text) if form is _CODED[-1] else None
            return None if amount and amount.side != 0.5 else (float(found["code"]), found["label"])
    return None
