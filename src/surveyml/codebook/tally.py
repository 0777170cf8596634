"""A column as its distinct values, so that every rule costs the same however many rows there are."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from surveyml.arrays import Flags, Floats, Ints
from surveyml.files.cells import Cells, objects
from surveyml.files.spelling import decimal_shown, is_code_list, is_empty, number_in, spelt

_EXACT_DIGITS = 15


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
    counts: Ints = field(init=False)
    live: Flags = field(init=False)
    """The values that are not missing."""

    def __post_init__(self) -> None:
        self.counts = np.bincount(self.index + 1, minlength=len(self.numbers) + 1)[1:]
        self.live = self.counts > 0

    def words(self) -> dict[int, str]:
        """The values that are neither missing nor numbers, by position."""
        return {k: self.texts[k] for k in np.flatnonzero(self.live & np.isnan(self.numbers)).tolist()}

    def distinct(self) -> tuple[Floats, Ints]:
        """The numbers that are not missing, in rising order, and their counts."""
        kept = self.live & ~np.isnan(self.numbers)
        if not self.texts:
            return self.numbers[kept], self.counts[kept]
        values, index = np.unique(self.numbers[kept], return_inverse=True)
        return values, np.bincount(index, self.counts[kept], len(values)).astype(np.intp)

    def by_row(self, values: NDArray[Any]) -> NDArray[Any]:
        """One value for each distinct value, spread over the rows, with NaN where the row is missing."""
        spread: NDArray[Any] = np.append(np.where(self.live, values, np.nan), np.nan)[self.index]
        return spread


def tally_of(cells: Cells, decimal: str | None = None) -> Tally:
    """Cells as numbers and words. Empty cells and marks such as NA are missing; no other rule applies."""
    if cells.values.dtype.kind in "fiu":
        index, numbers = pd.factorize(cells.values, sort=True)
        return Tally(index, numbers.astype(float) + 0.0, [])
    try:
        index, distinct = pd.factorize(cells.values)
    except TypeError:  # lists and other values that cannot be hashed
        index, distinct = pd.factorize(objects([spelt(cell) for cell in cells.values]))
    values = distinct.tolist()
    texts = [spelt(value) for value in values]
    numbers, unclear = _numbers(values, texts, decimal or cells.decimal)
    long = [k for k, text in enumerate(texts) if len(text) > _EXACT_DIGITS and text.isdecimal()]
    if len(set(numbers[long].tolist())) < len({texts[k] for k in long}):
        numbers[long] = np.nan  # ids, which floats would run together
    tally = Tally(index, numbers, texts, unclear)
    for k, word in tally.words().items():
        tally.live[k] = not (is_empty(word) or (word == "-" and "+" not in texts))
    return tally


def _numbers(values: list[Any], texts: list[str], decimal: str | None) -> tuple[Floats, str | None]:
    numbers, marked, pointed = np.full(len(texts), np.nan), list[int](), list[int]()
    for k, (value, text) in enumerate(zip(values, texts, strict=True)):
        if text.isdecimal() or isinstance(value, float) or (not isinstance(value, str) and _plain(text)):
            numbers[k] = float(text)
        elif text:
            (pointed if _plain(text) else marked).append(k)
    if decimal == "point" and not any("," in texts[k] for k in marked):
        numbers[pointed] = [float(texts[k]) for k in pointed]
    else:
        marked += pointed
    if _are_choices([texts[k] for k in marked if "," in texts[k]]) and decimal != "comma":
        return numbers, None
    shown = decimal_shown(texts[k] for k in marked) or (None if decimal == "either" else decimal)
    mark = shown or "point"
    other, unclear = "comma" if mark == "point" else "point", None
    for k in marked:
        number, otherwise = number_in(texts[k], mark), number_in(texts[k], other)
        if number is not None or otherwise is not None:
            numbers[k] = otherwise if number is None else number
        if (
            not shown
            and (decimal or "," in texts[k])
            and None not in (number, otherwise)
            and number != otherwise
        ):
            unclear = unclear or texts[k]
    return numbers, unclear


def _are_choices(texts: list[str]) -> bool:
    """Whether 1,3 and 2,4 are ticked boxes. Decimals would not all rise, unless all are halves."""
    return all(map(is_code_list, texts)) and len({text.partition(",")[2] for text in texts}) > 1


def _plain(text: str) -> bool:
    return text.removeprefix("-").replace(".", "", 1).isdecimal()
