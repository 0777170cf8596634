"""Which values of one variable are missing: declared, given, worded as non-answers, or conventional codes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.codebook.off_scale import off_the_scale
from surveyml.codebook.override import Override
from surveyml.codebook.suspects import find_suspects
from surveyml.codebook.tally import Tally
from surveyml.errors import Answer, Note, Question, counted, listed
from surveyml.files.cells import Cells
from surveyml.files.non_answers import is_non_answer
from surveyml.files.spelling import folded, spelt, spelt_number
from surveyml.study import as_arguments

Code = float | str


def in_order(codes: Iterable[Code]) -> tuple[Code, ...]:
    return tuple(sorted(set(codes), key=lambda code: (isinstance(code, str), code)))


@dataclass
class Draft:
    """A variable while it is read: the values taken out of its tally, and those still in doubt."""

    name: str
    cells: Cells
    override: Override
    tally: Tally
    labels: dict[Code, str]
    codes: list[Code] = field(default_factory=list)
    decided: list[Code] = field(default_factory=list)
    """The codes that a rule took, and neither the file nor the user."""
    doubtful: list[float] = field(default_factory=list)
    """The codes that an open question suggests are missing."""
    spellings: dict[str, float] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)

    def note(self, code: str, text: str) -> None:
        self.notes.append(Note(code, text, self.name))

    def take_declared(self) -> None:
        numbers = self.tally.numbers
        # A label makes an answer of a mark such as NA.
        self.tally.live |= self._matching([c for c in self.labels if isinstance(c, str) and c], exact=True)
        found = self._matching(self.cells.missing, exact=True)
        for low, high in self.cells.missing_ranges:
            found |= (numbers >= low) & (numbers <= high)
        self._take(found)
        if not self.tally.words():
            # Stata and SAS write their extended missing values with a dot.
            self.codes = [f".{c}" if isinstance(c, str) and len(c) == 1 else c for c in self.codes]

    def take_given(self) -> None:
        """Values that the user named, by code or by label."""
        if codes := self.override.missing_codes:
            words = {folded(code) for code in codes if isinstance(code, str)}
            labelled = [code for code, label in self.labels.items() if _among(label, words)]
            self._take(self._matching([*codes, *labelled]))

    def take_non_answers(self) -> None:
        codes: list[Code] = [code for code, label in self.labels.items() if is_non_answer(label)]
        words = [word for word in self.tally.words().values() if word not in self.labels]
        # Among country codes, DK is Denmark.
        initials = sum(len(word) == 2 and word.isupper() for word in words) > max(2, len(words) / 2)
        codes += [word for word in words if not (initials and len(word) == 2) and is_non_answer(word)]
        self.decide(codes, "non_answers", "no answer")

    def take_conventional(self) -> None:
        """Take the codes that are beyond doubt, and ask about the rest."""
        values, counts = self.tally.distinct()
        answers = {c: a for c, a in self.labels.items() if not (isinstance(c, str) or is_non_answer(a))}
        suspects = find_suspects(self.name, values, counts, answers)
        self.decide(suspects.certain, "missing_codes", "a conventional code, apart from the answers")
        if spared := sorted(suspects.spared):
            remedy = as_arguments({"missing_codes": {self.name: spared}})
            text = f"In {self.name}, {self._counted(spared)} stayed as data, since its values thin out there."
            self.note("long_tail", f"{text} To make such values missing: {remedy}")
        if suspects.certain or suspects.doubtful:
            values = values[~np.isin(values, suspects.certain + suspects.doubtful)]
        if doubtful := sorted(suspects.doubtful + off_the_scale(values, answers, self.override.numeric)):
            self._ask(doubtful, values[np.isfinite(values) & ~np.isin(values, doubtful)], suspects.top_code)

    def decide(self, codes: Sequence[Code], note: str, reason: str) -> None:
        if codes and (found := self._matching(codes) & self.tally.live).any():
            rows, taken = counted(int(self.tally.counts[found].sum()), "row"), self._take(found)
            self.decided += taken
            named, verb = listed([self._named(code) for code in taken]), "was" if len(taken) == 1 else "were"
            self.note(note, f"In {self.name}, {named} ({rows}) {verb} read as missing: {reason}.")

    def _ask(self, codes: list[float], rest: Floats, top_code: bool) -> None:
        span = " to ".join(dict.fromkeys(f"{end:.7g}" for end in (rest[0], rest[-1])))
        verb, hint = "stands" if len(codes) == 1 else "stand", "; it may be a top-code" * top_code
        text = f"In {self.name}, {self._counted(codes)} {verb} apart from its other values, {span}{hint}."
        keep: dict[str, object] = {"keep_codes": [self.name]}
        if self.decided:
            keep["missing_codes"] = {self.name: list(self.decided)}
        missing = Answer("Missing-value codes", {"missing_codes": {self.name: codes}})
        real = Answer("Real answers", keep)
        answers, self.doubtful = ((real, missing), []) if top_code else ((missing, real), codes)
        self.questions.append(Question("suspected_codes", self.name, text, answers))

    def _counted(self, codes: list[float]) -> str:
        rows = [int(self.tally.counts[self.tally.numbers == code].sum()) for code in codes]
        return listed([f"{self._named(c)} ({counted(n, 'row')})" for c, n in zip(codes, rows, strict=True)])

    def _named(self, code: Code) -> str:
        shown = repr(code) if isinstance(code, str) else spelt_number(code)
        return f"{shown} {self.labels[code]!r}" if self.labels.get(code) else shown

    def _matching(self, codes: Iterable[Code], exact: bool = False) -> Flags:
        numbers, words, found = self.tally.numbers, set[str](), np.zeros(len(self.tally.numbers), bool)
        for code in codes:
            if isinstance(code, str):
                words.add(spelt(code) if exact else folded(spelt(code)))
            else:
                # Stata stores 99.9 in single precision.
                found |= (numbers == code) | (numbers == float(np.float32(code)) if code % 1 > 0 else False)
        if words and self.tally.texts:
            found |= [text in words if exact else _among(text, words) for text in self.tally.texts]
        return found

    def _take(self, found: Flags) -> list[Code]:
        numbers, taken = self.tally.numbers, np.flatnonzero(found & self.tally.live).tolist()
        codes = [self.tally.texts[k] if np.isnan(numbers[k]) else _plain(numbers[k]) for k in taken]
        codes = list(in_order(codes))
        self.tally.live &= ~found
        self.codes += codes
        return codes


def _plain(number: float) -> Code:
    return int(number) if np.isfinite(number) and number % 1 == 0 else float(number)


def _among(text: str, words: set[str]) -> bool:
    """Whether text is one of the words. A command line splits an answer at its commas."""
    text = folded(text)
    return text in words or ("," in text and words.issuperset(part.strip() for part in text.split(",")))
