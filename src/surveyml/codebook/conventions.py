"""What a file's other columns show. It is learnt from their first rows, whichever columns a study uses."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache, cached_property, lru_cache

import numpy as np

from surveyml.arrays import Floats
from surveyml.codebook.apart import MIN_ROWS, may_be_code, short_scale, standing_apart
from surveyml.codebook.order import MAX_STEPS, scale_codes
from surveyml.codebook.tally import Code, Tally, tally_of, value_labels, without_code
from surveyml.files.cells import Cells
from surveyml.files.spelling import folded, spelt_number
from surveyml.files.words import is_non_answer

SEVERAL = 3
"""The number of other columns that make a convention."""


class _Column:
    def __init__(self, cells: Cells) -> None:
        values, counts = tally_of(cells).distinct()
        apart = standing_apart(values, counts)
        self.answers, rows = values[kept := ~np.isin(values, apart)], counts[kept]
        # A tail that thins out leaves gaps by chance, so only codes far out or off a firm end are evidence.
        self.codes = [c for c in apart if len(rows) > 1 and (abs(c) > 60 or rows[-(c > 0)] >= MIN_ROWS)]


class Conventions:
    def __init__(
        self, head: Callable[[bool], Mapping[str, Cells]], labels: Mapping[str, Mapping[Code, str]]
    ) -> None:
        """`head` reads the first rows of every column, or of those that may hold words."""
        self._head, self._labels = cache(head), labels
        self._column = cache(lambda name: _Column(self._head(False)[name]))

    def has_code(self, name: str, code: float) -> bool:
        """Whether a code stands apart in several other columns."""
        return len(self._uses[_family(code)] - {name}) >= SEVERAL

    def answers_beside(self, label: str) -> set[tuple[str, ...]]:
        """The different sets of labelled answers that a label stands apart from."""
        if len(names := self._coded_labels.get(label, ())) < SEVERAL:
            return set()
        named = [(self._column(name), value_labels(self._head(False)[name])) for name in names]
        return {
            tuple(labels[code] for code in column.answers.tolist() if code in labels)
            for column, labels in named
            if label in map(labels.get, column.codes)
        }

    def siblings_end_at(self, name: str, top: float) -> bool:
        """Whether nearly all the items that are named like this one, such as q7a and q7b, end at `top`."""
        ends = [top in self._column(n).answers[-1:] for n in self._head(False) if _stem(n) == _stem(name)]
        return sum(ends) >= max(SEVERAL, 0.75 * len(ends))

    def skips_with_zero(self, name: str) -> bool:
        """Whether several other scales are 0 in just the rows where this one is, as after a filter."""
        alike = [n for n, rows in self._zeros.items() if rows and rows == self._zeros.get(name)]
        scales = (self._head(False)[n] for n in alike if short_scale(self._column(n).answers[1:]))
        return len(alike) > SEVERAL and len({_numbers(cells).tobytes() for cells in scales}) > SEVERAL

    def writes_na(self) -> bool:
        """Whether NA is the file's empty cell: it stands among numbers, or beside several sets of words."""
        marked = [tally for tally in self._worded if "NA" in tally.texts]
        sets = {frozenset(tally.texts) for tally in marked}
        return len(sets) >= SEVERAL or any(len(tally.distinct()[0]) > 1 for tally in marked)

    def battery(self, answers: tuple[str, ...]) -> tuple[str, ...]:
        """The answers of a scale in words, and after them the further steps that other items show."""
        steps = {folded(answer): answer for answer in answers}
        for other in self._answer_sets:
            new = {word: other[word] for word in sorted(other.keys() - steps.keys())}
            if new and len(other) - len(new) > 1 and (codes := scale_codes((*steps.values(), *new.values()))):
                # Items that reach both ends and all lack the same steps have a shorter scale of their own.
                whole = {min(codes), max(codes)} <= set(codes[: len(steps)])
                if not (whole and sum(each.keys() == steps.keys() for each in self._answer_sets) > 1):
                    steps |= new
        return tuple(steps.values())

    @cached_property
    def _uses(self) -> dict[str, set[str]]:
        uses = defaultdict(set)
        for name in self._head(False):
            for code in self._column(name).codes:
                uses[_family(code)].add(name)
        return uses

    @cached_property
    def _coded_labels(self) -> dict[str, list[str]]:
        """The columns that have each label on a number that may be a code."""
        columns = defaultdict(list)
        for name, labels in self._labels.items():
            for code, label in labels.items():
                if not isinstance(code, str) and (code < 0 or may_be_code(code)):
                    columns[without_code(label, code)].append(name)
        return columns

    @cached_property
    def _zeros(self) -> dict[str, bytes]:
        return {
            name: np.flatnonzero(_numbers(cells) == 0).tobytes() for name, cells in self._head(False).items()
        }

    @cached_property
    def _worded(self) -> list[Tally]:
        return list(map(tally_of, self._head(True).values()))

    @cached_property
    def _answer_sets(self) -> list[dict[str, str]]:
        """Each column's answers by their folded form, the fullest first."""
        sets = [words.values() for words in map(Tally.words, self._worded) if len(words) < MAX_STEPS]
        return sorted(({folded(w): w for w in each if not is_non_answer(w)} for each in sets), key=len)[::-1]


ALONE = Conventions(lambda words_only: {}, {})
"""For a column that has no file."""


def _numbers(cells: Cells) -> Floats:
    return (
        cells.values if cells.values.dtype.kind in "fiu" else (tally := tally_of(cells)).by_row(tally.numbers)
    )


def _family(code: float) -> str:
    """A code at any width: 88 and 8888 are one, and so are 98 and 998."""
    return re.sub(r"^(-?)(\d)\2+(?=\d)", r"\1\2", spelt_number(code))


@lru_cache(maxsize=4096)
def _stem(name: str) -> str:
    return re.sub(r"(\d+|(?<=[\d_])[a-z])$", "", name.lower())
