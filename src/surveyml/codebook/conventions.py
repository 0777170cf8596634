"""What a file's other columns show. It is learnt from their first rows, whichever columns a study uses."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surveyml.codebook.apart import standing_apart
from surveyml.codebook.order import MAX_STEPS, reads_as_scale, scale_codes
from surveyml.codebook.tally import Code, tally_of, value_labels
from surveyml.files.cells import Cells
from surveyml.files.spelling import folded, spelt_number
from surveyml.files.words import is_non_answer, plain

SEVERAL = 3
"""The number of other columns that make a convention."""


@dataclass(frozen=True)
class _Column:
    apart: Mapping[float, float]
    """The values that stand apart, each with its share of the rows."""
    top: float
    """Its highest value that does not stand apart."""
    cells: Cells
    rest: list[float]
    """Its first other values."""

    @cached_property
    def labels(self) -> dict[Code, str]:
        return value_labels(self.cells)

    @cached_property
    def is_scale(self) -> bool:
        named = tuple(self.labels[code] for code in self.rest if code in self.labels)
        return len(named) < len(self.rest) / 2 or reads_as_scale(named)


@dataclass(frozen=True)
class Conventions:
    head: Callable[[bool], Mapping[str, Cells]] = lambda words_only: {}
    """The first rows of every column, or of those that may hold words. Called only when needed."""

    def has_code(self, name: str, code: float, share: float = 0) -> bool:
        """Whether a code stands apart in several other columns, with at least this share of their rows."""
        return (
            sum(other != name and rows >= share for other, rows in self._uses[_family(code)].items())
            >= SEVERAL
        )

    def label_uses(self, label: str) -> tuple[int, int]:
        """How many different sets of answers a label stands apart from, and how many are scales."""
        uses = self._label_uses[plain(label)]
        return len(uses), sum(column.is_scale for column in uses.values())

    def siblings_end_at(self, name: str, top: float) -> bool:
        """Whether nearly all the items that are named like this one, such as q7a and q7b, end at `top`."""
        tops = self._tops[_stem(name)]
        return tops[top] >= max(SEVERAL, 0.75 * tops.total())

    def battery(self, answers: tuple[str, ...]) -> tuple[str, ...]:
        """The answers of a scale in words, and after them the further steps that other items show."""
        steps = {folded(answer): answer for answer in answers}
        for other in self._answer_sets:
            new = {word: other[word] for word in sorted(other.keys() - steps.keys())}
            codes = (
                scale_codes((*steps.values(), *new.values())) if new and len(other) - len(new) > 1 else None
            )
            # Items that reach both ends and all lack the same steps have a shorter scale of their own.
            whole = codes and {min(codes), max(codes)} <= set(codes[: len(steps)])
            if codes and not (whole and sum(each.keys() == steps.keys() for each in self._answer_sets) > 1):
                steps |= new
        return tuple(steps.values())

    @cached_property
    def _columns(self) -> dict[str, _Column]:
        columns = {}
        for name, cells in self.head(False).items():
            values, counts = tally_of(cells).distinct()
            apart = {
                code
                for code, shape in standing_apart(values, counts).items()
                if shape not in ("no gap", "tail")
            }
            rest, rows = values[kept := ~np.isin(values, list(apart))], counts[kept]
            if len(rest) < 2:
                continue
            # A tail that thins out leaves gaps by chance, so only a firm end is evidence.
            firm = {
                c for c in apart if abs(c) > 2 * max(rest[-1], 10) or (rows[-(c > 0)] >= 3 and rest[0] >= 0)
            }
            shares = {code: counts[values == code].sum() / counts.sum() for code in firm}
            columns[name] = _Column(shares, rest[-1], cells, rest[:200].tolist())
        return columns

    @cached_property
    def _uses(self) -> dict[str, dict[str, float]]:
        uses: dict[str, dict[str, float]] = defaultdict(dict)
        for name, column in self._columns.items():
            for code, share in column.apart.items():
                uses[_family(code)][name] = share
        return uses

    @cached_property
    def _label_uses(self) -> dict[str, dict[frozenset[str], _Column]]:
        uses: dict[str, dict[frozenset[str], _Column]] = defaultdict(dict)
        for column in (column for column in self._columns.values() if column.apart):
            answers = frozenset(text for code, text in column.labels.items() if code not in column.apart)
            for code in column.apart.keys() & column.labels.keys():
                uses[plain(column.labels[code])][answers] = column
        return uses

    @cached_property
    def _tops(self) -> dict[str, Counter[float]]:
        tops: dict[str, Counter[float]] = defaultdict(Counter)
        for name, column in self._columns.items():
            tops[_stem(name)][column.top] += 1
        return tops

    @cached_property
    def _answer_sets(self) -> list[dict[str, str]]:
        """Each column's answers by their folded form, the fullest first."""
        sets = [tally_of(cells).words().values() for cells in self.head(True).values()]
        folds = [
            {folded(w): w for w in words if not is_non_answer(w)} for words in sets if len(words) < MAX_STEPS
        ]
        return sorted(folds, key=len, reverse=True)


def _family(code: float) -> str:
    """A code at any width: 88 and 8888 are one, and so are 98 and 998."""
    return re.sub(r"^(-?)(\d)\2+(?=\d)", r"\1\2", spelt_number(code))


def _stem(name: str) -> str:
    return re.sub(r"(\d+|(?<=[\d_])[a-z])$", "", name.lower())
