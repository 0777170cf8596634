"""Reading a new file's column the way a model's variable was read, refusing what cannot be on its scale.

A category is known by its label where both files have one, and else by its code.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from surveyml.arrays import Flags, Floats, Ints
from surveyml.codebook import apart, non_answers
from surveyml.codebook.amounts import amount_in
from surveyml.codebook.draft import Draft
from surveyml.codebook.exports import box_of
from surveyml.codebook.kinds import days_since_1970
from surveyml.codebook.names import globbed
from surveyml.codebook.override import Override
from surveyml.codebook.ranges import LARGEST_VALUE
from surveyml.codebook.survey import Variable
from surveyml.codebook.tally import Tally, tally_of, value_labels
from surveyml.codebook.typed_numbers import read_typed_codes
from surveyml.errors import InputError
from surveyml.files.cells import Cells
from surveyml.files.spelling import folded, spelt_number
from surveyml.files.words import yes_or_no
from surveyml.study import Study

MAX_BANDS = 9


@dataclass(frozen=True)
class Matched:
    """A column in a model's terms."""

    values: Floats
    """NaN where a cell is missing or refused."""
    refusals: Mapping[str, Ints]
    """Each reason why cells that hold something cannot be used, with their rows."""

    @property
    def missing(self) -> Flags:
        missing = np.isnan(self.values)
        for rows in self.refusals.values():
            missing[rows] = False
        return missing

    def refusing(self, wrong: Flags, reasons: str | list[str]) -> Self:
        """With the `wrong` rows refused, for one reason or each for its own."""
        rows = np.flatnonzero(wrong)
        groups = pd.Series(rows).groupby(np.broadcast_to(reasons, len(rows))).indices if len(rows) else {}
        refusals = {**self.refusals, **{str(reason): rows[at] for reason, at in groups.items()}}
        return replace(self, values=np.where(wrong, np.nan, self.values), refusals=refusals)

    def within(self, known: Floats, name: str, labels: Mapping[float, str]) -> Self:
        """With every value but the known ones refused as an unseen category."""
        unknown = ~np.isin(self.values, known) & ~np.isnan(self.values)
        texts = [labels.get(value) or spelt_number(value) for value in self.values[unknown].tolist()]
        return self.refusing(unknown, [f"{name} has the unseen category {_quoted(text)}" for text in texts])


@dataclass(frozen=True)
class Matcher:
    variable: Variable
    study: Study
    """The study that the model came from."""

    @property
    def column(self) -> str:
        """The name of the column to read."""
        return self.variable.ticked_in[0] if self.variable.ticked_in else self.variable.name

    def codes(self, cells: Cells, decimal: str | None = None) -> Matched:
        """A column as the variable's numbers or codes."""
        variable = self.variable
        cells = box_of(cells, *variable.ticked_in[1:]) if variable.ticked_in else cells.dated()
        tally = self._tally(cells, decimal)
        given = [codes for word, codes in self.study.missing_codes.items() if self._is_named([word])]
        override = Override(missing_codes=sum(given, variable.missing_codes), shows_words=True)
        draft = Draft(variable.name, cells, override, tally, value_labels(cells))
        tally.live |= draft.matching([level.label for level in variable.levels if variable.text], exact=True)
        non_answers.take_declared(draft)
        known = self._by_label(draft)
        tally.live[list(known)] = False
        # What was missing when the model was fitted, and what this file words as no answer.
        non_answers.take_declared(
            replace(draft, cells=replace(cells, missing_ranges=variable.missing_ranges))
        )
        non_answers.take_given(draft)
        if not self._is_named(self.study.keep_codes):
            non_answers.take_non_answers(draft)
        values, reasons = self._by_number(draft)
        values[list(known)], tally.live[list(known)] = list(known.values()), True
        rows, wrong = tally.by_row(values), np.isin(tally.index, list(reasons))
        if "" in variable.spellings:  # a tick box
            rows[tally.empty_rows()] = 0
        return Matched(rows, {}).refusing(wrong, [reasons[k] for k in tally.index[wrong].tolist()])

    def _tally(self, cells: Cells, decimal: str | None) -> Tally:
        if cells.values.dtype.kind in "fiu" and not (self.variable.levels or cells.value_labels):
            # Sorting out the distinct values of a measurement would take longer than all the rest.
            numbers = cells.values.astype(float, copy=False)
            return Tally(np.where(np.isnan(numbers), -1, np.arange(len(numbers))), numbers, [])
        # A file too short to show its decimal mark is taken to have that of the training file.
        trained = self.study.decimal or self.variable.decimal
        tally = tally_of(cells, decimal or (None if cells.decimal in ("point", "comma") else trained))
        if tally.unclear and not (trained or self.variable.text):
            text = f"In {self.variable.name}, {tally.unclear} can be read in two ways."
            raise InputError(f"{text} Give --decimal point or --decimal comma.", "decimal")
        return tally_of(cells, trained) if tally.unclear else tally

    def _by_label(self, draft: Draft) -> dict[int, float]:
        """The distinct values that words identify. They are answers, whatever their codes once meant."""
        variable, tally, words, known = self.variable, draft.tally, draft.tally.words(), dict[int, float]()
        read_typed_codes(draft)
        # A bare number is a code, unless the column is seen to hold labels.
        worded = variable.text or any(folded(word) in self._labelled for word in words.values())
        for k in np.flatnonzero(tally.live).tolist() if variable.levels else words:
            text, label = draft.spelling(k)
            if tally.numbers[k] in variable.missing_codes and [*draft.labels.values()].count(label) > 1:
                continue
            keys = [f"{label} ({text})", label] if label else []
            keys += [text] if k in words or (worded and not label) else []
            if found := [self._labelled[key] for key in map(folded, keys) if key in self._labelled]:
                known[k] = found[0]
            elif "" in variable.spellings and (is_ticked := yes_or_no(text)) is not None:
                known[k] = float(is_ticked)
        return known

    def _by_number(self, draft: Draft) -> tuple[Floats, dict[int, str]]:
        """The values that no word identifies, and the reason for each one that is refused."""
        variable, name, tally, reasons = self.variable, self.variable.name, draft.tally, dict[int, str]()
        values, uses = tally.numbers.copy(), Counter(draft.labels.values())
        if self._is_named(self.study.numeric) and (words := tally.words()):
            values[list(words)] = days_since_1970(list(words.values()))
        renumbered = any(
            self._labelled.get(folded(t), c) != c for c, t in draft.labels.items() if uses[t] == 1
        )
        low, high = variable.span or (-LARGEST_VALUE, LARGEST_VALUE)
        is_plain = (values >= low) & (values <= high) & (not variable.levels and not draft.labels)
        for k in np.flatnonzero(tally.live & ~is_plain).tolist():
            text, label = draft.spelling(k)
            shown = _quoted(label or text)
            if variable.levels:
                values[k] = np.nan if variable.text or renumbered else self._level(values[k], label)
                reasons |= {k: f"{name} has the unseen category {shown}"} if np.isnan(values[k]) else {}
            elif not abs(values[k]) <= LARGEST_VALUE:
                reasons[k] = f"{name} holds {shown}, not a usable number"
            elif variable.span and self._is_off_scale(values[k], label):
                reasons[k] = f"{name} holds {shown}, which is off its scale of {low:.15g} to {high:.15g}"
        if not variable.levels and (reason := self._other_unit(tally)):
            return values, dict.fromkeys(
                np.flatnonzero(tally.live & (values != 0)).tolist(), reason
            ) | reasons
        return values, reasons

    def _level(self, number: float, label: str) -> float:
        """The code of a level or a step; NaN if there is none, or if the files label it differently."""
        for level in self.variable.levels:
            if number in (level.code, float(np.float32(level.code)) if level.code % 1 else None):
                return np.nan if label and level.label != spelt_number(level.code) else level.code
        steps = self.variable.ends or self.variable.levels
        is_step = self.variable.kind == "ordered" and steps[0].code <= number <= steps[-1].code
        return number if is_step else np.nan

    def _is_off_scale(self, number: float, label: str) -> bool:
        """Whether a number would have stood apart among the training rows, or is the code of a band."""
        low, high = [end.code for end in self.variable.ends] or self.variable.span
        is_new = bool(label) and folded(label) not in self._labelled
        if low <= number <= high:
            return bool(is_new and (band := amount_in(label)) and band.side == 0.5 and band.size > number)
        if self.variable.ends or is_new:
            return True
        if self.variable.whole and -apart.SHORT_SCALE <= low <= 2 and high <= apart.SHORT_SCALE:
            is_code = number < 0 <= low or (high + 1 < number and apart.may_be_code(number))
            return is_code or apart.lengths_away(number, low, high) >= 5
        far = max(low - number, number - high) / (high - low or 1)
        is_code = (apart.is_usual(number) or apart.is_aside(number)) and (number < 0 <= low or far > 0.5)
        return bool(is_code or far > (2 if number == 0 else 100))

    def _other_unit(self, tally: Tally) -> str | None:
        """Why none of a column's numbers can be used, as when a workbook gives 0.86 for 86%."""
        name, unit, numbers = self.variable.name, self.variable.unit, tally.numbers[tally.live]
        low, high = self.variable.span or (np.nan, np.nan)
        if unit == "%" and not tally.units and high > 2 and not (numbers > 1).any():
            return f"{name} holds fractions, but the model was fitted on percentages"
        if high > low > MAX_BANDS and np.isin(numbers, range(1, MAX_BANDS + 1)).all():
            return f"{name} holds codes, perhaps of bands, but the model was fitted on larger amounts"
        if (other := min(tally.units - {unit}, default="")) and (unit or other.islower() or high <= 2):
            return f"{name} is in {other}, but the model was fitted on {unit or 'plain numbers'}"
        return None

    @cached_property
    def _labelled(self) -> dict[str, float]:
        """The code that each word stands for."""
        variable = self.variable
        pairs = [*variable.spellings.items(), *((level.label, level.code) for level in variable.levels)]
        return {folded(word): code for word, code in pairs if variable.text or word != spelt_number(code)}

    def _is_named(self, words: Collection[str]) -> bool:
        name = self.variable.name
        return any(word.casefold() == name.casefold() or globbed(word, [name]) for word in words)


def _quoted(text: str) -> str:
    return f"'{text[:40]}{'…' if text[40:] else ''}'"
