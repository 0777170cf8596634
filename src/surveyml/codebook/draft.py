"""A variable while it is read: the values taken out of its tally, and what was said and asked on the way."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from surveyml.arrays import Flags
from surveyml.codebook.conventions import ALONE, Conventions
from surveyml.codebook.override import Override
from surveyml.codebook.tally import Code, Tally, in_order
from surveyml.errors import Note, Question, counted, listed
from surveyml.files.cells import Cells
from surveyml.files.spelling import folded, spelt, spelt_number
from surveyml.files.words import is_known, is_non_answer
from surveyml.stats.disclosure import MIN_ROWS_SHOWN

MAX_WORDS = 2000
"""A column with more distinct words is free text or an id, and its words are not interpreted."""


@dataclass
class Draft:
    name: str
    cells: Cells
    override: Override
    tally: Tally
    labels: dict[Code, str]
    conventions: Conventions = ALONE
    codes: list[Code] = field(default_factory=list)
    decided: list[Code] = field(default_factory=list)
    """The codes that a rule took, and neither the file nor the user."""
    doubtful: list[Code] = field(default_factory=list)
    """The codes that an open question suggests are missing."""
    stock: set[str] = field(default_factory=set)
    """Words that were understood, such as the steps of a scale, and so are nobody's own."""
    spellings: dict[str, float] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)

    @cached_property
    def answers(self) -> dict[float, str]:
        """The labelled numbers in rising order, chosen or not, less those that are known to be no answer."""
        codes = sorted(c for c in self.labels if not (isinstance(c, str) or c in self.codes))
        return {code: self.labels[code] for code in codes if not is_non_answer(self.labels[code])}

    def words(self) -> dict[Code, str]:
        """The label or text of each value that is not missing yet, unless the user lists it as an answer."""
        tally, typed, listed = self.tally, self.tally.words(), set(map(folded, self.override.levels))
        codes: list[Code] = [
            word for k, word in typed.items() if len(typed) < MAX_WORDS or tally.counts[k] > 1
        ]
        codes += filter(self.labels.__contains__, tally.numbers[tally.live].tolist() if self.labels else ())
        words = {code: self.labels.get(code, str(code)) for code in codes}
        return {code: text for code, text in words.items() if not listed or folded(text) not in listed}

    def spelling(self, k: int) -> tuple[str, str]:
        """One of the tally's values as text, and its label if it has one."""
        number = float(self.tally.numbers[k])
        text = self.tally.texts[k] if self.tally.texts else spelt_number(number)
        return text, self.labels.get(text) or self.labels.get(number, "")

    def may_show(self, code: Code) -> bool:
        """False for text that only a few rows have, which could be a respondent's own words.

        Every note, question, level and recorded code passes through here.
        """
        if not isinstance(code, str) or self.override.shows_words or code in self.stock:
            return True
        word = folded(code)
        return word not in self._rare or word in self.override.mentioned or is_known(code[:80])

    @cached_property
    def _rare(self) -> set[str]:
        rows = Counter[str]()
        for text, count in zip(self.tally.texts, self.tally.counts.tolist(), strict=False):
            rows[folded(text)] += count
        steps = self.cells.categories if self.cells.ordered is not False else ()
        declared = {folded(spelt(code)) for code in (*steps, *self.cells.value_labels, *self.cells.missing)}
        fewest = min_rows_shown(self.tally)
        return {word for word, count in rows.items() if count < fewest} - declared

    def shown(self, codes: Iterable[Code]) -> tuple[Code, ...]:
        """The codes that may be shown, in order."""
        return in_order(filter(self.may_show, codes))

    def quoted(self, codes: Sequence[Code]) -> str:
        """Codes with their labels, and words, for a sentence."""
        texts = [repr(c[:40]) if isinstance(c, str) else spelt_number(c) for c in self.shown(codes)]
        labels = [f" {self.labels[c]!r}" if c in self.labels else "" for c in self.shown(codes)]
        rare = [counted(hidden, "rare answer")] if (hidden := len(set(codes)) - len(texts)) else []
        rows = counted(int(self.tally.counts[self.matching(codes)].sum()), "row")
        return f"{listed([*map(str.__add__, texts, labels), *rare])} ({rows})"

    def note(self, code: str, text: str) -> None:
        self.notes.append(Note(code, text, self.name))

    def decide(self, codes: Sequence[Code], note: str, reason: str) -> None:
        """Make some values missing, and say why."""
        if codes and (taken := self.take(self.matching(codes))):
            self.decided += taken
            verb = "was" if len(taken) == 1 else "were"
            self.note(note, f"In {self.name}, {self.quoted(taken)} {verb} read as missing: {reason}.")

    def matching(self, codes: Iterable[Code], exact: bool = False) -> Flags:
        """Which of the tally's values are among the codes."""
        numbers, words, found = self.tally.numbers, set[str](), np.zeros(len(self.tally.numbers), bool)
        for code in codes:
            if isinstance(code, str):
                words.add(spelt(code) if exact else folded(spelt(code)))
            else:
                # Stata stores 99.9 in single precision.
                found |= (numbers == code) | (numbers == float(np.float32(code)) if code % 1 > 0 else False)
        if words and self.tally.texts:
            found |= [text in words if exact else among(text, words) for text in self.tally.texts]
        return found

    def take(self, found: Flags) -> list[Code]:
        """Make some of the tally's values missing, and return them."""
        numbers, taken = self.tally.numbers, np.flatnonzero(found & self.tally.live).tolist()
        codes = [self.tally.texts[k] if np.isnan(numbers[k]) else whole(numbers[k]) for k in taken]
        self.tally.live &= ~found
        self.codes += codes
        return list(dict.fromkeys(codes))


def min_rows_shown(tally: Tally) -> int:
    """The rows that a text needs to be shown. In a very small file a stock answer has few rows too."""
    return min(MIN_ROWS_SHOWN, len(tally.index) // 20 + 1)


def whole(number: float) -> float:
    return int(number) if np.isfinite(number) and number % 1 == 0 else float(number)


def among(text: str, words: set[str]) -> bool:
    """Whether text is one of the words. A command line splits an answer at its commas."""
    text = folded(text)
    return text in words or ("," in text and words.issuperset(part.strip() for part in text.split(",")))
